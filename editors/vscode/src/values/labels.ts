/** How actors and their executions are named in trees, pickers and messages. */
import { abridged, plural } from "../support/text";
import type {
  ActorSummary,
  Envelope,
  Execution,
  KeptFailure,
  PastRevision,
} from "../wire/protocol";
import { type Json, printJson } from "./json";

const MAX_LINE_CHARACTERS = 200;

/** In a launched image, a file outside `source/` has a path in which this stands for `..`. */
export const PARENT = "^";

/** A source path as the way to its file from `source/`. */
export function relativePath(path: string): string {
  const parts = path.split("/");
  return parts.map((part) => (part === PARENT ? ".." : part)).join("/");
}

/** Enough of a reference to tell it from others, and to leave room in a narrow view. */
export function shortRef(ref: string): string {
  return ref.slice(0, 7);
}

export type Named = Pick<ActorSummary, "actor_ref" | "name">;

export function actorName(actor: Named): string {
  return actor.name ?? shortRef(actor.actor_ref);
}

export function actorStatus(actor: ActorSummary): string {
  return [
    actor.waiting_for ? `${actor.status}, waiting for ${actor.waiting_for}` : actor.status,
    `${actor.queued_count} queued, ${actor.reserved_count} reserved`,
    relativePath(actor.behavior_path),
    actor.name === null && actor.actor_ref,
  ]
    .filter(Boolean)
    .join(" · ");
}

export function actorTooltip(actor: ActorSummary): string {
  return [
    actorStatus(actor),
    actor.name !== null && `Reference: ${actor.actor_ref}`,
    `Implementation: ${actor.implementation_id}`,
    `Incarnation: ${actor.incarnation}`,
    actor.temporary_behavior && "Has a temporary behavior",
    actor.stale && "The working source differs from the loaded code",
    actor.pending_path !== null && `Pending: ${actor.pending_path}`,
    actor.failure !== null && `Failure: ${actor.failure}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** When a revision was committed, and the first line that it changed. */
export function revisionSummary({ committed_at, first_change }: PastRevision, isWorking: boolean) {
  const time = committed_at ? new Date(committed_at).toLocaleString() : undefined;
  return {
    description: [time, isWorking && "same as the working source"].filter(Boolean).join(" · "),
    detail: first_change ? `line ${first_change.line}: ${first_change.text}` : "no change",
  };
}

export function failureLabels(failure: KeptFailure) {
  const { error, location, time, still_failed } = failure;
  const facts = [new Date(time).toLocaleString(), location, still_failed && "still failed"];
  const description = firstLine(error);
  const detail = [description, ...facts].filter(Boolean).join(" · ");
  return { label: actorName(failure), description, detail };
}

export function letterLabels({ to, name, time, reason, message }: Envelope & { message: Json }) {
  return {
    label: `to ${actorName({ actor_ref: to, name })}`,
    description: firstLine(printJson(message)),
    detail: `${firstLine(reason)} · ${new Date(time).toLocaleString()}`,
  };
}

export function firstLine(text: string): string {
  return abridged(text.replace(/\n.*/s, ""), MAX_LINE_CHARACTERS);
}

export function executionSummary(execution: Execution): string {
  return [
    `Incarnation ${execution.incarnation}`,
    `${plural(execution.steps, "step")} completed`,
    execution.stop_reason ? `stop reason: ${execution.stop_reason}` : execution.status,
    execution.awaiting && "at a pending await",
    execution.truncated && `truncated to the innermost ${execution.frames.length} frames`,
  ]
    .filter(Boolean)
    .join(" · ");
}
