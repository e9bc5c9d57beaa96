/** Shows an actor's name beside its reference, in documents that must keep the reference. */
import * as vscode from "vscode";
import type { Client } from "../client";
import { REFERENCE } from "../values/reference";
import { ACTOR_SCHEME } from "./uris";

const QUOTED_REFERENCE = new RegExp(`"(${REFERENCE})"`, "g");
const MAX_HINTS = 200;

export function showActorNames(client: Client): vscode.Disposable {
  return vscode.languages.registerInlayHintsProvider(
    { scheme: ACTOR_SCHEME, language: "json" },
    {
      async provideInlayHints(document, range) {
        const image = client.imageOf(document.uri);
        const start = document.offsetAt(range.start);
        const found = [...document.getText(range).matchAll(QUOTED_REFERENCE)].slice(0, MAX_HINTS);
        const hints = found.map(async ({ 0: quoted, 1: ref = "", index }) => {
          const name = await image?.nameOf(ref);
          const end = document.positionAt(start + index + quoted.length);
          return name ? Object.assign(new vscode.InlayHint(end, name), { paddingLeft: true }) : [];
        });
        return (await Promise.all(hints)).flat();
      },
    },
  );
}
