/** Each actor as a directory of files, in the file system `runa-actor:`. */
import * as vscode from "vscode";
import type { Client } from "../client";
import type { Reporter } from "../report";
import {
  logLine,
  markSnapshot,
  naturalMailbox,
  parseConfig,
  parseMailbox,
  snapshotEdit,
  snapshotText,
  snapshotValues,
} from "../values/actorText";
import { printDocument } from "../values/json";
import { actorName } from "../values/labels";
import { parseNatural } from "../values/portable";
import { type Image, refuseNewerState } from "../wire/image";
import type { ActorDetails, ActorSummary } from "../wire/protocol";
import { SaveReasons } from "./autoSave";
import { type Content, ImageFiles, type Loss } from "./imageFiles";
import type { Notice } from "./notices";
import { ACTOR_FILES, ACTOR_SCHEME, actorFileOf, actorFolder } from "./uris";

export function filesOf(actor: ActorSummary) {
  return ACTOR_FILES.filter((file) => file !== "behavior" || actor.temporary_behavior);
}

/** A save changes a live actor, so it must be deliberate, and must overwrite no newer change. */
export class ActorFiles extends ImageFiles {
  private readonly saveReasons = new SaveReasons(ACTOR_SCHEME);

  constructor(client: Client, report: Reporter) {
    super(ACTOR_SCHEME, client, report);
  }

  override dispose(): void {
    super.dispose();
    this.saveReasons.dispose();
  }

  rename(): never {
    throw vscode.FileSystemError.NoPermissions("An actor's files cannot be renamed.");
  }

  delete(): never {
    throw vscode.FileSystemError.NoPermissions("An actor's files go when it is stopped or killed.");
  }

  protected isFile(uri: vscode.Uri): boolean {
    return actorFileOf(uri) !== undefined;
  }

  protected async list(image: Image, uri: vscode.Uri) {
    const entries = (names: string[], type: vscode.FileType) =>
      names.map((name): [string, vscode.FileType] => [name, type]);
    if (uri.path === "/") {
      const refs = (await image.allActors()).map(({ actor_ref }) => actor_ref);
      return entries(refs, vscode.FileType.Directory);
    }
    const [, ref, folder] = /^\/(@[^/]+)(\/[^/]+)?\/?$/.exec(uri.path) ?? [];
    if (ref === undefined) return undefined;
    const { details } = await image.actor(ref);
    return folder === undefined
      ? entries([actorFolder(details)], vscode.FileType.Directory)
      : entries(filesOf(details), vscode.FileType.File);
  }

  protected async fetch(image: Image, uri: vscode.Uri): Promise<Content> {
    const { ref, file } = target(uri);
    if (file === "behavior") {
      const { text, source_id } = await image.read("get_behavior", { actor_ref: ref });
      return { text, writable: true, sourceId: source_id };
    }
    if (file === "actor.log") {
      const { entries } = await image.read("get_logs", { actor_refs: [ref] });
      const notice = {
        reason: `Read-only: ${entries.length > 0 ? "only the actor writes its log" : "nothing has been logged yet"}`,
      };
      return { text: entries.map(logLine).join(""), writable: false, notice };
    }
    const actor = await image.actor(ref);
    const access = { writable: actor.details.editable, notice: whyNotEditable(actor.details, uri) };
    switch (file) {
      case "meta.json":
        return { text: printDocument(actor.details), writable: false, notice: META_NOTICE };
      case "config.json": {
        const text = printDocument({ log_level: actor.details.log_level });
        return actor.details.read_only ? { text, ...access } : { text, writable: true };
      }
      case "state.json":
        return { text: printDocument(actor.state), ...access };
      case "mailbox.json":
        return { text: printDocument(naturalMailbox(actor)), ...access };
      case "snapshot":
        return { text: snapshotText(image, actor), ...access };
    }
  }

  protected async store(image: Image, uri: vscode.Uri, text: string, base: Content | undefined) {
    const { ref: actor_ref, file } = target(uri);
    if (this.saveReasons.isAutomatic(uri)) {
      throw new Error("Auto Save never changes an actor. Save it yourself when it is ready.");
    }
    if (!base) throw new Error('Use "File: Revert File" to load this file before you edit it.');
    switch (file) {
      case "behavior":
        await image.call("save_behavior", {
          actor_ref,
          text,
          expected_source_id: base.sourceId ?? "",
        });
        break;
      case "config.json":
        await image.call("set_log_level", { actor_ref, level: parseConfig(text) });
        break;
      case "state.json":
        await image.editState(actor_ref, parseNatural(base.text), parseNatural(text));
        break;
      case "mailbox.json":
        await image.editMailbox(actor_ref, parseMailbox(base.text), parseMailbox(text));
        break;
      case "snapshot":
        await this.storeSnapshot(image, actor_ref, base.text, text);
        break;
      default:
        throw new Error(`${file} is read-only.`);
    }
    return this.fetch(image, uri);
  }

  protected remains(uri: vscode.Uri, last: string, cause: Loss): string {
    if (target(uri).file !== "snapshot" || last === this.placeholder(uri)) return last;
    return cause === "removed"
      ? markSnapshot(last, "removed", true)
      : markSnapshot(last, "connected", false);
  }

  protected placeholder(uri: vscode.Uri): string {
    const note = "This text was kept only until the window closed.";
    return uri.path.endsWith(".json") ? printDocument(note) : `// ${note}\n`;
  }

  protected lossNotice(uri: vscode.Uri, cause: Loss): Notice {
    if (cause === "removed") return { reason: "Not live: the actor has been removed" };
    const remedy = { title: "Open the Live File", command: "runa.reopen", arguments: [uri] };
    return { reason: "Not live: its connection has ended", remedy };
  }

  private async storeSnapshot(image: Image, actor_ref: string, before: string, after: string) {
    const { state, reserved, queued, logLevel, discarded } = snapshotEdit(before, after);
    const seen = snapshotValues(before);
    const now = await image.editableActor(actor_ref);
    if (state !== undefined) refuseNewerState(now, seen.state);
    // The mailbox goes first: it alone can be refused for what it holds, by being too full.
    if (reserved ?? queued) await image.editMailbox(actor_ref, seen, { reserved, queued });
    if (state !== undefined) await image.editState(actor_ref, seen.state, state);
    if (logLevel) await image.call("set_log_level", { actor_ref, level: logLevel });
    if (discarded.length > 0) {
      this.report.warn(`Changes to protected fields were discarded: ${discarded.join(", ")}.`);
    }
  }
}

const META_NOTICE = { reason: "Read-only: this describes the actor, and its commands change it" };

function whyNotEditable(actor: ActorDetails, uri: vscode.Uri): Notice | undefined {
  if (actor.editable) return undefined;
  if (actor.read_only) return { reason: `Read-only: ${actor.read_only}` };
  const offer = (title: string, command: string) => ({ title, command, arguments: [uri] });
  return actor.status === "paused"
    ? {
        reason: `Read-only while ${actorName(actor)} is in the middle of a handler`,
        remedy: offer("Step Out of It", "runa.stepOut"),
      }
    : {
        reason: `Read-only while ${actorName(actor)} can take messages`,
        remedy: offer("Pause It to Edit", "runa.pause"),
      };
}

function target(uri: vscode.Uri) {
  const found = actorFileOf(uri);
  if (!found) throw new Error("An actor has no such file.");
  return found;
}
