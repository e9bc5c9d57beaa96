/** Commands for the image's sources: spawning from them, changing them, and their history. */
import * as vscode from "vscode";
import { renameSource } from "../documents/sourceFiles";
import { tabsOf } from "../documents/tabs";
import { treeUri, workingUri } from "../documents/working";
import { plural } from "../support/text";
import { actorName, revisionSummary } from "../values/labels";
import { parseNewSourcePath, parseSourcePath } from "../values/input";
import { parseNatural } from "../values/portable";
import { JSON_HINT } from "./actors";
import type { Commands, Context } from "./context";
import { ask, insist, pick } from "./prompts";
import { documentsOf, pickSource, type SourceTarget, sourceTarget, uriOf } from "./targets";

const NEW_SOURCE = "pub fn handle(ctx, msg) {\n    ctx.state = msg;\n}\n";

export function sourceCommands({ client, report, versions }: Context): Commands {
  const spawn = async (target: SourceTarget, stateText: unknown) => {
    const options = { title: `Spawn ${target.path} with State`, prompt: JSON_HINT, value: "null" };
    const state = await ask(stateText, options, parseNatural);
    await saveFirst(target, "Spawn");
    const actor_ref = await target.image.spawn(target.path, state);
    report.info(`Spawned ${actorName({ actor_ref, name: null })} from ${target.path}.`);
    return actor_ref;
  };

  return {
    async "runa.spawn"(argument) {
      const image = client.requireImage();
      const { path, state } = (argument ?? {}) as { path?: unknown; state?: unknown };
      if (typeof path !== "string") {
        return spawn({ image, path: await pickSource(image, "Spawn Actor") }, state);
      }
      if (state !== undefined && typeof state !== "string") {
        throw new Error("Give the state as JSON text, which keeps integers exact.");
      }
      return spawn({ image, path: parseSourcePath(path) }, state);
    },
    "runa.spawnSource": async (uri) => spawn(await sourceTarget(client, uri), "null"),
    "runa.spawnSourceWithState": async (uri, state) =>
      spawn(await sourceTarget(client, uri), state),

    async "runa.reloadSource"(uri) {
      const target = await sourceTarget(client, uri);
      await saveFirst(target, "Reload");
      const { actor_refs } = await target.image.call("reload_actors", { path: target.path });
      report.info(`Reloading ${plural(actor_refs.length, "actor")} on ${target.path}.`);
    },

    async "runa.newSource"(directory, given) {
      const image = client.requireImage();
      const uri = uriOf(directory);
      const folder = uri && /^\/source\/(.+)(?<!\.rn)$/.exec(uri.path)?.[1];
      const prefix = folder === undefined ? "" : `${folder}/`;
      const options = {
        title: "New Source File",
        prompt: `A path below source/, such as ${prefix || "actors/"}greeter`,
        value: prefix,
        valueSelection: [prefix.length, prefix.length] as [number, number],
      };
      // The prompt shows the whole path, but automation gives one below the folder.
      const start = typeof given === "string" ? prefix : "";
      const path = await ask(given, options, (text) => parseNewSourcePath(text, start));
      await image.call("write_source", { path, text: NEW_SOURCE });
      return (await vscode.window.showTextDocument(await treeUri(image, path))).document.uri;
    },

    async "runa.renameSource"(uri, given) {
      const target = await sourceTarget(client, uri);
      const { image, path } = target;
      const options = {
        title: "Rename or Move Source",
        prompt: "Its history moves too.",
        value: path,
      };
      const parse = path.startsWith("source/") ? parseSourcePath : parseNewSourcePath;
      const newPath = await ask(given, options, parse);
      if (newPath === path) return undefined;
      await saveFirst(target, "Rename");
      if (!(await renameSource(image, path, newPath))) return undefined;
      const [from, to] = [await treeUri(image, path), await treeUri(image, newPath)];
      if (tabsOf(from).length > 0) await vscode.window.showTextDocument(to, { preview: false });
      await vscode.window.tabGroups.close(tabsOf(from), true);
      return to;
    },

    async "runa.deleteSource"(uri) {
      const { image, path } = await sourceTarget(client, uri);
      await insist(`Delete ${path} and its history?`, "Delete", "This cannot be undone.");
      await image.call("delete_source", { path });
      const unedited = tabsOf(await treeUri(image, path)).filter((tab) => !tab.isDirty);
      await vscode.window.tabGroups.close(unedited, true);
    },

    async "runa.commitSource"(uri) {
      const target = await sourceTarget(client, uri);
      await saveFirst(target, "Commit");
      const { revision } = await target.image.call("commit_source", { path: target.path });
      report.info(`Committed ${target.path} as revision ${revision}.`);
      return revision;
    },

    async "runa.sourceHistory"(uri, given) {
      const target = await sourceTarget(client, uri);
      const revision = await chooseRevision(target, given, `History of ${target.path}`);
      const { image, path } = target;
      const past = await versions.revision(image, path, revision);
      if (typeof given === "string") await vscode.window.showTextDocument(past);
      else {
        const title = `${path}.rn: revision ${revision} ↔ working source`;
        await vscode.commands.executeCommand(
          "vscode.diff",
          past,
          await workingUri(image, path),
          title,
        );
      }
      return past;
    },

    async "runa.rollbackSource"(uri, given) {
      const target = await sourceTarget(client, uri);
      const { image, path } = target;
      const revision = await chooseRevision(target, given, `Roll Back ${path}`);
      const expected_source_id = (await image.call("read_source", { path })).source_id;
      const edited = (await documentsOf(target)).filter(({ isDirty }) => isDirty);
      const [action, loss] =
        edited.length > 0
          ? [
              "Discard Edits and Roll Back",
              "Your unsaved edits are lost, as is what was not committed.",
            ]
          : ["Roll Back", "What was not committed is lost."];
      await insist(
        `Replace the working source of ${path} with revision ${revision}?`,
        action,
        `${loss} Actors keep their code until they are reloaded.`,
      );
      const saved = await image.call("rollback_source", { path, revision, expected_source_id });
      for (const document of edited) {
        await vscode.window.showTextDocument(document);
        await vscode.commands.executeCommand("workbench.action.files.revert");
      }
      return saved.source_id;
    },
  };
}

/** The image acts on saved text, so unsaved text is saved first, or the action is called off. */
async function saveFirst(target: SourceTarget, action: string): Promise<void> {
  const edited = (await documentsOf(target)).filter((document) => document.isDirty);
  if (edited.length === 0) return;
  await insist(`${target.path} has unsaved changes.`, `Save and ${action}`);
  // The file might belong to a new connection to the same address by now; this fails if so.
  await target.image.call("describe_image", {});
  for (const document of edited) {
    if (!(await document.save())) throw new Error(`${target.path} could not be saved.`);
  }
}

async function chooseRevision({ image, path }: SourceTarget, given: unknown, title: string) {
  if (typeof given === "string") return given;
  const { revisions } = await image.call("source_history", { path });
  if (revisions.length === 0) throw new Error(`${path} has no revisions. Commit it first.`);
  const working = await image.call("read_source", { path });
  const choices = revisions.toReversed().map((past) => ({
    label: `Revision ${past.revision}`,
    ...revisionSummary(past, past.source_id === working.source_id),
    value: past.revision,
  }));
  return pick(choices, title, "Newest first");
}
