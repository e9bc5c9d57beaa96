/** Commands for an actor's messages, lifecycle, state and files. */
import * as vscode from "vscode";
import { openDocument, tabsOf } from "../documents/tabs";
import { type ActorFile, actorFileOf, actorUri } from "../documents/uris";
import { naturalMailbox, parseMailbox, readLogLevel } from "../values/actorText";
import { printJson } from "../values/json";
import { actorName } from "../values/labels";
import { parseNatural, toTagged } from "../values/portable";
import { LOG_LEVELS } from "../wire/protocol";
import { connect } from "./connecting";
import type { Commands, Context } from "./context";
import { ask, insist, pick } from "./prompts";
import { type ActorTarget, actorTarget } from "./targets";

export const JSON_HINT =
  'JSON, with markers for what it lacks: {"$actor": "@..."}, {"$some": 1}, {"$tuple": [1, 2]}.';

const SYSTEM_MESSAGES = {
  "runa.pause": "pause_actor",
  "runa.resume": "resume_actor",
  "runa.restart": "restart_actor",
  "runa.skip": "skip_message",
} as const;

export type ActorCommand = (target: ActorTarget, given: unknown) => Promise<unknown>;

/** Turns commands that take an actor into commands that first find it. */
export function onActor({ client }: Context, commands: Record<string, ActorCommand>): Commands {
  return Object.fromEntries(
    Object.entries(commands).map(([id, run]) => [
      id,
      async (argument: unknown, given: unknown) => run(await actorTarget(client, argument), given),
    ]),
  );
}

export async function showActorFile({ client }: Context, target: ActorTarget, file: ActorFile) {
  const { image, actor_ref } = target;
  const uri = actorUri(image, target, file);
  await image.call("inspect_actor", { actor_ref }); // a document would outlast a removed actor
  if (openDocument(uri)) await client.refresh();
  await vscode.window.showTextDocument(uri);
  return uri;
}

/** Replaces the tab of an actor's file from an ended connection with that of the live file. */
async function reopen(context: Context, given: unknown): Promise<vscode.Uri> {
  const old = given instanceof vscode.Uri ? given : vscode.window.activeTextEditor?.document.uri;
  const found = old && actorFileOf(old);
  if (!found) throw new Error("Open a file of an actor first.");
  if (!context.client.image) await connect(context);
  const target = await actorTarget(context.client, { actor_ref: found.ref });
  const uri = await showActorFile(context, target, found.file);
  const replaced = tabsOf(old).filter((tab) => !tab.isDirty && old.authority !== uri.authority);
  await vscode.window.tabGroups.close(replaced, true);
  return uri;
}

export function actorCommands(context: Context): Commands {
  const { report } = context;

  const remove = (op: "stop_actor" | "kill_actor", verb: string, detail: string): ActorCommand => {
    return async (target) => {
      if (target.isPicked) await insist(`${verb} ${actorName(target)}?`, verb, detail);
      await target.image.call(op, { actor_ref: target.actor_ref });
    };
  };

  const systemMessages = Object.entries(SYSTEM_MESSAGES).map(([id, op]): [string, ActorCommand] => [
    id,
    async ({ image, actor_ref }) => {
      await image.call(op, { actor_ref });
    },
  ]);

  const commands = onActor(context, {
    ...Object.fromEntries(systemMessages),
    "runa.stop": remove(
      "stop_actor",
      "Stop",
      "It shuts down, and then its state is gone for good.",
    ),
    "runa.kill": remove("kill_actor", "Kill", "It ends at once, and its state is gone for good."),
    "runa.inspect": (target) => showActorFile(context, target, "snapshot"),
    "runa.openLog": (target) => showActorFile(context, target, "actor.log"),
    "runa.copyActorReference": async ({ actor_ref }) => vscode.env.clipboard.writeText(actor_ref),

    async "runa.send"(target, given) {
      const { image, actor_ref } = target;
      const options = {
        title: `Send Message to ${actorName(target)}`,
        prompt: JSON_HINT,
        placeHolder: '{"op": "inc"}',
      };
      const message = toTagged(await ask(given, options, parseNatural));
      await image.call("send_message", { actor_ref, message });
      report.log.info(`Queued a message for ${actorName(target)}.`);
    },

    async "runa.editState"({ image, actor_ref }, given) {
      const { state } = await image.editableActor(actor_ref);
      const value = printJson(state);
      const options = { title: "Edit Actor State", prompt: JSON_HINT, value };
      await image.editState(actor_ref, state, await ask(given, options, parseNatural));
    },

    async "runa.editMailbox"({ image, actor_ref }, given) {
      const seen = await image.editableActor(actor_ref);
      const options = {
        title: "Edit Reserved and Queued Messages",
        prompt: "A restart retries the reserved message. Empty that list to drop it.",
        value: printJson(naturalMailbox(seen)),
      };
      await image.editMailbox(actor_ref, seen, await ask(given, options, parseMailbox));
    },

    async "runa.setLogLevel"({ image, actor_ref }, given) {
      const { log_level } = await image.call("inspect_actor", { actor_ref });
      const choices = LOG_LEVELS.map((value) => ({
        value,
        label: value,
        description: value === log_level ? "current" : undefined,
      }));
      const level =
        typeof given === "string"
          ? readLogLevel(given)
          : await pick(choices, "Set Actor Log Level");
      await image.call("set_log_level", { actor_ref, level });
    },
  });
  return { ...commands, "runa.reopen": (uri) => reopen(context, uri) };
}
