/**
 * The extension's URIs. CONNECTION is new with each connection, so a document of one can never
 * show another's data. NAME is only there to be seen in tabs. A debug session's image has no
 * address, so CONNECTION stands in for it.
 *
 *     runa-image://ADDRESS/source/PATH.rn
 *     runa-actor://CONNECTION/REF/NAME/FILE   and REF/NAME.json, the whole snapshot
 *     runa-source://CONNECTION/REVISION/PATH.rn   and MESSAGE_ID/dead letter.json
 *     runa-execution://CONNECTION/SOURCE_ID/PATH.rn
 */
import { Uri } from "vscode";
import { actorName, type Named } from "../values/labels";
import type { Image } from "../wire/image";

export const SOURCE_SCHEME = "runa-image";
export const ACTOR_SCHEME = "runa-actor";
export const REVISION_SCHEME = "runa-source";
export const LOADED_SCHEME = "runa-execution";

export const ACTOR_FILES = [
  "meta.json",
  "config.json",
  "state.json",
  "mailbox.json",
  "actor.log",
  "behavior",
] as const;
export type ActorFile = (typeof ACTOR_FILES)[number] | "snapshot";

export function sourceUri(image: Image, path: string): Uri {
  const authority = image.address ?? image.id;
  return Uri.from({ scheme: SOURCE_SCHEME, authority, path: `/source/${path}.rn` });
}

export function sourcePathOf(uri: Uri): string | undefined {
  return uri.scheme === SOURCE_SCHEME ? /^\/source\/(.+)\.rn$/.exec(uri.path)?.[1] : undefined;
}

export function actorFolder(actor: Named): string {
  return actorName(actor).replaceAll("/", "∕");
}

export function actorUri(image: Image, actor: Named, file: ActorFile): Uri {
  const folder = `/${actor.actor_ref}/${actorFolder(actor)}`;
  const path = file === "snapshot" ? `${folder}.json` : `${folder}/${file}`;
  return Uri.from({ scheme: ACTOR_SCHEME, authority: image.id, path });
}

export function actorFileOf(uri: Uri): { ref: string; file: ActorFile } | undefined {
  const [, ref, name] = /^\/(@[^/]+)\/[^/]+(?:\.json|\/([^/]+))$/.exec(uri.path) ?? [];
  const file = name === undefined ? "snapshot" : ACTOR_FILES.find((known) => known === name);
  return uri.scheme === ACTOR_SCHEME && ref && file ? { ref, file } : undefined;
}

export function versionUri(scheme: string, image: Image, version: string, path: string): Uri {
  return Uri.from({ scheme, authority: image.id, path: `/${version}/${path}.rn` });
}

/** Whether a URI of the extension's names something in this image. */
export function belongsTo(uri: Uri, image: Image): boolean {
  return uri.authority === (uri.scheme === SOURCE_SCHEME ? (image.address ?? image.id) : image.id);
}
