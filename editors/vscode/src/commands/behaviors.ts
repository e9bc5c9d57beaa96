/** Commands for the code that one actor runs. */
import * as vscode from "vscode";
import { actorUri } from "../documents/uris";
import { workingUri } from "../documents/working";
import { parseSourcePath } from "../values/input";
import { actorName } from "../values/labels";
import type { Behavior } from "../wire/protocol";
import { onActor, showActorFile } from "./actors";
import type { Commands, Context } from "./context";
import { confirm, insist } from "./prompts";
import { type ActorTarget, documentsOf, pickSource } from "./targets";

export function behaviorCommands(context: Context): Commands {
  /** For each temporary behavior, the shared text that it was last copied to. */
  const copied = new Map<string, string>();
  const keyOf = ({ actor_ref }: ActorTarget, { base_source_id }: Behavior) =>
    `${actor_ref} ${base_source_id}`;

  return onActor(context, {
    "runa.editBehavior": (target) => showActorFile(context, target, "behavior"),

    async "runa.reload"(target) {
      await confirmDropping(target, "Reload");
      await target.image.call("reload_actor", { actor_ref: target.actor_ref });
    },

    async "runa.become"(target, given) {
      const { image, actor_ref } = target;
      const path =
        typeof given === "string" ? parseSourcePath(given) : await pickSource(image, "Become");
      await confirmDropping(target, "Become");
      await image.call("become_actor", { actor_ref, path });
    },

    async "runa.goToBehavior"({ image, actor_ref }) {
      const { behavior_path: path } = await image.call("inspect_actor", { actor_ref });
      await image.call("read_source", { path }); // a failed actor can outlive its source
      return (await vscode.window.showTextDocument(await workingUri(image, path))).document.uri;
    },

    async "runa.updateBehavior"(target) {
      const { image, actor_ref } = target;
      const behavior = await image.call("get_behavior", { actor_ref });
      const { path, source_id, base_source_id } = behavior;
      if (!behavior.temporary) throw new Error("The actor has no saved temporary behavior.");
      if ((await documentsOf({ image, path })).some(({ isDirty }) => isDirty)) {
        throw new Error(`${path} has unsaved edits. Save or revert them first.`);
      }
      const working = (await image.call("read_source", { path })).source_id;
      if (![base_source_id, source_id, copied.get(keyOf(target, behavior))].includes(working)) {
        return offerToCompare(target, path);
      }
      await insist(
        `Replace the working source of ${path} with this actor's behavior?`,
        "Update Source",
        "Only saved text is copied. Nothing is committed, and no other actor is reloaded.",
      );
      await image.call("promote_behavior", {
        actor_ref,
        expected_path: path,
        expected_behavior_id: source_id,
        expected_source_id: working,
      });
      copied.set(keyOf(target, behavior), source_id);
      context.report.info(`Updated ${path}.`);
    },
  });
}

async function offerToCompare(target: ActorTarget, path: string): Promise<void> {
  const name = actorName(target);
  const question = `${path} has been edited since ${name} loaded it, so it is not replaced.`;
  const detail = "Compare the two, and bring the behavior's changes over by hand.";
  if (!(await confirm(question, "Compare", detail))) return;
  await vscode.commands.executeCommand(
    "vscode.diff",
    actorUri(target.image, target, "behavior"),
    await workingUri(target.image, path),
    `${name}'s behavior ↔ ${path}.rn`,
  );
}

/** A temporary behavior is kept nowhere else, unless it has been copied to the shared source. */
async function confirmDropping(target: ActorTarget, action: string): Promise<void> {
  const { image, actor_ref, isPicked } = target;
  if (!isPicked) return;
  const { temporary, path, source_id } = await image.call("get_behavior", { actor_ref });
  if (!temporary || (await image.call("read_source", { path })).source_id === source_id) return;
  const detail = '"Update Behavior..." would copy it to the shared source first.';
  await insist(`Drop the temporary behavior of ${actorName(target)}?`, action, detail);
}
