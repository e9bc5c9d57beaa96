/** The text of an actor's files, and what an edit of one means. */
import type { Actor, Mailbox } from "../wire/image";
import { LOG_LEVELS, type LogEntry, type LogLevel } from "../wire/protocol";
import { type Json, type JsonObject, parseJson, printDocument, printJson } from "./json";
import { checked, fromTagged, toTagged, type Value } from "./portable";

const SYSLOG_LOCAL0 = 16 * 8;
const SYSLOG_SEVERITY = { trace: 7, debug: 7, info: 6, warn: 4, error: 3, fatal: 2 };

/** In the style of RFC 5424, in which `-` stands for an unknown time or host. */
export function logLine({ level, time, actor_ref, name, sequence, message }: LogEntry): string {
  const priority = SYSLOG_LOCAL0 + SYSLOG_SEVERITY[level];
  const text = message.replaceAll("\r", "\\r").replaceAll("\n", "\\n");
  const header = `<${priority}>1 ${time ?? "-"} - runa ${name?.replace(/\s/g, "_") ?? actor_ref}`;
  return `${header} ${sequence} - [${level.toUpperCase()}] ${text}\n`;
}

export function naturalMailbox({ reserved, queued }: Mailbox): object {
  return { reserved, queued };
}

export function parseMailbox(text: string): Mailbox {
  return readMailbox(parseFields(text, ["reserved", "queued"]), checked, "");
}

export function parseConfig(text: string): LogLevel {
  return readLogLevel(parseFields(text, ["log_level"]).get("log_level"));
}

export function readLogLevel(json: Json | undefined): LogLevel {
  const level = LOG_LEVELS.find((name) => name === json);
  if (level === undefined) throw new Error(`log_level must be one of ${LOG_LEVELS.join(", ")}.`);
  return level;
}

export function snapshotText(connection: { id: string; address?: string }, actor: Actor): string {
  return printDocument({
    connection: { id: connection.id, address: connection.address ?? null },
    connected: true,
    removed: false,
    received_at: actor.receivedAt.toISOString(),
    actor: {
      ...actor.details,
      state: toTagged(actor.state),
      reserved: actor.reserved.map(toTagged),
      queued: actor.queued.map(toTagged),
    },
  });
}

export function markSnapshot(text: string, mark: "connected" | "removed", value: boolean): string {
  return printDocument((parseJson(text) as JsonObject).set(mark, value));
}

/** What a save of the snapshot asks for. Fields that the user left alone are absent. */
export interface SnapshotEdit {
  readonly state?: Value;
  readonly reserved?: Value[];
  readonly queued?: Value[];
  readonly logLevel?: LogLevel;
  /** The protected fields that were changed. */
  readonly discarded: string[];
}

const WRITABLE = ["actor.state", "actor.reserved", "actor.queued", "actor.log_level"];

export function snapshotEdit(before: string, after: string): SnapshotEdit {
  const [old, edited] = [snapshotFields(before), snapshotFields(after)];
  const missing = WRITABLE.find((name) => !edited.has(name));
  if (missing) throw new Error(`${missing} is missing.`);
  const changed = [...new Set([...old.keys(), ...edited.keys()])].filter(
    (name) => printJson(old.get(name)) !== printJson(edited.get(name)),
  );
  const { state, reserved, queued } = readValues(edited);
  const logLevel = readLogLevel(edited.get("actor.log_level"));
  return {
    ...(changed.includes("actor.state") && { state }),
    ...(changed.includes("actor.reserved") && { reserved }),
    ...(changed.includes("actor.queued") && { queued }),
    ...(changed.includes("actor.log_level") && { logLevel }),
    discarded: changed.filter((name) => !WRITABLE.includes(name)),
  };
}

/** The state and the mailbox that a snapshot shows. */
export function snapshotValues(text: string): Mailbox & { readonly state: Value } {
  return readValues(snapshotFields(text));
}

function readValues(fields: JsonObject) {
  const state = fromTagged(fields.get("actor.state") ?? null, "actor.state");
  return { state, ...readMailbox(fields, fromTagged, "actor.") };
}

/** The top-level fields, with those of `actor` spelt out as `actor.NAME`. */
function snapshotFields(text: string): JsonObject {
  const fields = parseJson(text);
  const actor = fields instanceof Map ? fields.get("actor") : undefined;
  if (!(fields instanceof Map && actor instanceof Map)) {
    throw new Error('A snapshot is an object with an "actor" object in it.');
  }
  fields.delete("actor");
  for (const [name, value] of actor) fields.set(`actor.${name}`, value);
  return fields;
}

function parseFields(text: string, names: string[]): JsonObject {
  const json = parseJson(text);
  if (json instanceof Map && json.size === names.length && names.every((name) => json.has(name))) {
    return json;
  }
  throw new Error(`Expected an object with ${names.map((n) => `"${n}"`).join(" and ")} alone.`);
}

function readMailbox(fields: JsonObject, read: typeof checked, prefix: string): Mailbox {
  const messages = (name: string) => {
    const list = fields.get(name);
    if (!Array.isArray(list)) throw new Error(`${name} must be an array of messages.`);
    return list.map((message, index) => read(message, `${name}[${index}]`));
  };
  const reserved = messages(`${prefix}reserved`);
  if (reserved.length > 1) throw new Error(`${prefix}reserved may hold at most one message.`);
  return { reserved, queued: messages(`${prefix}queued`) };
}
