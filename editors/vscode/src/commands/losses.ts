/** Commands for stored failures, recordings and dead letters. */
import { randomUUID } from "node:crypto";
import { mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { debugToTheEnd, recordingLaunch } from "../tools/launching";
import { actorName, failureLabels, letterLabels } from "../values/labels";
import type { Image } from "../wire/image";
import { type FailureRow, failureRows, type LetterRow, letterRows } from "../views/losses";
import type { Commands, Context } from "./context";
import { pick } from "./prompts";
import { actorChoices, actorTarget } from "./targets";

export function lossCommands({ client, report, versions }: Context): Commands {
  const failureOf = async (given: unknown): Promise<FailureRow> => {
    if (has(given, "failure")) return given as FailureRow;
    const rows = await failureRows(client.requireImage());
    if (rows.length === 0) throw new Error("The image has kept no failure.");
    return pick(
      rows.map((value) => ({ ...failureLabels(value.failure), value })),
      "Choose a failure",
    );
  };

  const letterOf = async (given: unknown): Promise<LetterRow> => {
    if (has(given, "letter")) return given as LetterRow;
    const rows = await letterRows(client.requireImage());
    if (rows.length === 0) throw new Error("The image has no dead letters.");
    return pick(
      rows.map((value) => ({ ...letterLabels(value.letter), value })),
      "Choose a dead letter",
    );
  };

  return {
    async "runa.debugFailure"(given) {
      const { image, failure } = await failureOf(given);
      const data = await record(image, failure.id);
      const folder = await mkdtemp(join(tmpdir(), "runa-failure-"));
      const file = join(folder, `failure-${failure.id}.runa`);
      await writeFile(file, data);
      const name = `Failure of ${actorName(failure)}`;
      const cwd = await image.sourceFolder(); // so that its frames open the project's own files
      void debugToTheEnd(undefined, { ...recordingLaunch(file), name, cwd }).finally(() =>
        rm(folder, { recursive: true }),
      );
    },

    async "runa.saveRecording"(given) {
      const { image, failure } = has(given, "failure") ? (given as FailureRow) : {};
      const actor = image && failure ? { ...failure, image } : await actorTarget(client, given);
      const data = await record(actor.image, failure?.id ?? actor.actor_ref);
      const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
      const name = `${actorName(actor).replace(/[^\p{L}\p{N}_-]/gu, "_")}.runa`;
      const defaultUri = vscode.Uri.joinPath(folder, name);
      const uri = await vscode.window.showSaveDialog({
        title: "Save Recording",
        defaultUri,
        filters: { Recordings: ["runa"] },
      });
      if (!uri) return undefined;
      if (uri.scheme !== "file") throw new Error("Choose a file on the machine that Runa runs on.");
      await writePrivately(uri.fsPath, data);
      report.info(`Saved ${uri.fsPath}. It holds the actors' real data.`);
      return uri;
    },

    async "runa.openDeadLetter"(given) {
      const row = await letterOf(given);
      const uri = versions.deadLetter(row.image, row.letter);
      return (await vscode.window.showTextDocument(uri)).document.uri;
    },

    async "runa.resendDeadLetter"(given) {
      const { image, letter } = await letterOf(given);
      // Its receiver has often gone, and another may have taken over the name.
      const isReceiver = ({ value, label }: { value: string; label: string }) =>
        value === letter.to || label === letter.name;
      const choices = (await actorChoices(image)).sort((a, b) => +isReceiver(b) - +isReceiver(a));
      if (choices.length === 0) throw new Error("The image has no actors. Spawn one first.");
      const actor_ref = await pick(choices, "Resend To");
      await image.call("resend_dead_letter", { message_id: letter.message_id, actor_ref });
    },
  };
}

function has(given: unknown, key: string): boolean {
  return typeof given === "object" && given !== null && key in given;
}

async function record(image: Image, subject: string): Promise<Buffer> {
  return Buffer.from((await image.call("record", { subject })).data, "base64");
}

/** Replaces a file whole, with one that only its owner can read. */
async function writePrivately(file: string, data: Buffer): Promise<void> {
  const draft = `${file}.${randomUUID()}`;
  try {
    await writeFile(draft, data, { mode: 0o600, flag: "wx" });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}
