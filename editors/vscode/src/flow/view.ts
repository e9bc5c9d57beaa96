/** The Message Flow view: the end of the journal, as a live sequence diagram. */
import * as vscode from "vscode";
import { onActor } from "../commands/actors";
import type { Commands, Context } from "../commands/context";
import type { ActorTarget } from "../commands/targets";
import { Coalescer } from "../support/coalesce";
import { describe } from "../support/errors";
import { abridged } from "../support/text";
import { changesBetween } from "../values/changes";
import { printJson } from "../values/json";
import { actorName } from "../values/labels";
import { REFERENCE } from "../values/reference";
import { isRefusal } from "../wire/connection";
import type { Image } from "../wire/image";
import { layOut, NOT_CONNECTED } from "./diagram";
import type { Drawing, Gesture, News, TurnDetails } from "./exchange";
import { Lanes } from "./lanes";

const MESSAGES_SHOWN = 200;
const MAX_MESSAGE_CHARACTERS = 20_000;
const MAX_NAMES = 100;
const ACTOR_MARKER = new RegExp(String.raw`\{\s*"\$actor": ?"(${REFERENCE})"\s*\}`, "g");

/** Fetches what the page draws, while it is in sight, and carries out what the user does there. */
export class MessageFlow implements vscode.WebviewViewProvider {
  /** The page is kept, so that a look at the Debug Console does not lose the selection. */
  private readonly registration = vscode.window.registerWebviewViewProvider("runa.flow", this, {
    webviewOptions: { retainContextWhenHidden: true },
  });
  private readonly describing = new Coalescer(() => this.describeSelected());
  private view: vscode.WebviewView | undefined;
  private image: Image | undefined;
  private lanes = new Lanes();
  /** A filter has lanes of its own, so that the others are as they were when it is cleared. */
  private filter: { readonly actor: ActorTarget; readonly lanes: Lanes } | undefined;
  private selected = 0;

  constructor(
    private readonly context: Context,
    private readonly home: vscode.Uri,
  ) {
    context.client.follow(async ({ actors }) => {
      if (actors && this.view?.visible) this.tell({ drawing: await this.drawing() });
    });
  }

  commands(): Commands {
    return onActor(this.context, {
      "runa.filterFlow": async (actor) => {
        this.filter = { actor, lanes: new Lanes() };
        await vscode.commands.executeCommand("runa.flow.focus");
      },
    });
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    const url = (path: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.home, path));
    const allowed = webview.cspSource;
    this.view = view;
    view.onDidDispose(() => (this.view = undefined));
    view.onDidChangeVisibility(() => void this.act({ act: "ready" }));
    webview.onDidReceiveMessage((gesture: Gesture) => {
      this.act(gesture).catch((error: unknown) =>
        this.context.report.failure("Message Flow", error),
      );
    });
    webview.options = { enableScripts: true, localResourceRoots: [this.home] };
    webview.html = `<!DOCTYPE html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy"
            content="default-src 'none'; style-src ${allowed}; script-src ${allowed}">
          <link rel="stylesheet" href="${url("media/flow.css").toString()}">
        </head>
        <body><script src="${url("dist/flow.js").toString()}"></script></body>
      </html>`;
  }

  dispose(): void {
    this.registration.dispose();
  }

  private tell(news: News): void {
    void this.view?.webview.postMessage(news);
  }

  private async drawing(): Promise<Drawing> {
    const image = this.context.client.image;
    if (image !== this.image) [this.image, this.lanes] = [image, new Lanes()];
    if (this.filter?.actor.image !== image) this.filter = undefined;
    if (!image) return { ...NOT_CONNECTED, subject: "none" };
    const { actor, lanes = this.lanes } = this.filter ?? {};
    const actor_ref = actor?.actor_ref;
    const subject = `${image.id} ${actor_ref ?? ""}`;
    try {
      const trace = await image.read("get_trace", { limit: MESSAGES_SHOWN, actor_ref });
      return { ...layOut(trace, lanes), subject, filter: actor && actorName(actor) };
    } catch (error) {
      if (!actor || !isRefusal(error, "unknown_actor")) throw error;
      this.filter = undefined; // its actor has been removed
      return this.drawing();
    }
  }

  private async act(gesture: Gesture): Promise<void> {
    const [{ client, versions }, image] = [this.context, this.image];
    switch (gesture.act) {
      case "showAll":
        this.filter = undefined;
        return client.refresh({ actors: true, sources: false });
      case "ready":
        return client.refresh({ actors: true, sources: false });
      case "inspect":
        return vscode.commands.executeCommand("runa.inspect", { image, actor_ref: gesture.actor });
      case "debug":
        return vscode.commands.executeCommand("runa.debugMessage", {
          image,
          turn: gesture.turn,
        });
      case "select":
        this.selected = gesture.turn;
        return this.describing.run();
      case "open":
        if (image) await versions.showLocation(image, gesture.place, [], { preserveFocus: true });
    }
  }

  private async describeSelected(): Promise<void> {
    if (this.image) this.tell({ details: await describeTurn(this.image, this.selected) });
  }
}

async function describeTurn(image: Image, id: number): Promise<TurnDetails> {
  try {
    const { message, before, after } = await image.turn(id);
    const text = abridged(printJson(message, "  "), MAX_MESSAGE_CHARACTERS);
    const { parts, omitted } = changesBetween(before, after);
    const named = await namer(image, [text, ...parts.flatMap((part) => [part.before, part.after])]);
    const changed = parts.map(({ path, before, after }) => ({
      path,
      before: before && named(before),
      after: after && named(after),
    }));
    return { id, message: named(text), state: { parts: changed, omitted } };
  } catch (error) {
    return { id, unavailable: `No more is known: ${describe(error)}` };
  }
}

/** Writes `@name` for each reference in these JSON texts whose actor has a name. */
async function namer(image: Image, texts: (string | undefined)[]) {
  const refs = new Set(Array.from(texts.join().matchAll(ACTOR_MARKER), ([, ref = ""]) => ref));
  const asked = [...refs].slice(0, MAX_NAMES);
  const names = await Promise.all(asked.map((ref) => image.nameOf(ref)));
  return (text: string) =>
    text.replace(ACTOR_MARKER, (marker, ref: string) => {
      const name = names[asked.indexOf(ref)];
      return name === undefined ? marker : `@${name}`;
    });
}
