/** Where two states differ, as short lines for people. */
import { abridged } from "../support/text";
import { type Json, pathStep, printJson } from "./json";
import { markerOf } from "./portable";

const MAX_CHANGES = 50;
const MAX_CHARACTERS = 200;

/** A part that was added has no `before`, and one that was removed no `after`. */
export interface ChangedPart {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

export interface Changes {
  readonly parts: readonly ChangedPart[];
  /** How many more there are. */
  readonly omitted: number;
}

export function changesBetween(before: Json, after: Json): Changes {
  const found = [...differences("state", before, after)];
  const text = (json?: Json) =>
    json === undefined ? undefined : abridged(printJson(json), MAX_CHARACTERS);
  const parts = found
    .slice(0, MAX_CHANGES)
    .map(([path, old, now]) => ({ path, before: text(old), after: text(now) }));
  return { parts, omitted: found.length - parts.length };
}

type Difference = [path: string, before: Json | undefined, after: Json | undefined];

/** A value's type, and its parts by their steps or in their order. */
interface Opened {
  readonly type: string;
  readonly parts: Map<string, Json> | Json[];
}

/** Sees through markers, so that a path reads as it would in Rune. */
function opened(json: Json | undefined): Opened | undefined {
  const [type, content = null] = markerOf(json) ?? ["", json];
  if (["some", "ok", "err"].includes(type)) return { type, parts: new Map([[".0", content]]) };
  if (type === "hashmap") {
    const pairs = content as [Json, Json][];
    return { type, parts: new Map(pairs.map(([key, item]) => [`[${printJson(key)}]`, item])) };
  }
  if (Array.isArray(content)) return { type, parts: content };
  if (!(content instanceof Map)) return undefined;
  const isNamed = type === "struct" || type === "variant";
  const fields = isNamed ? (content.get("fields") ?? []) : content;
  const parts =
    fields instanceof Map
      ? new Map(Array.from(fields, ([key, item]) => [pathStep(key), item]))
      : (fields as Json[]);
  return { type: isNamed ? printJson(content.get("name")) : type, parts };
}

function* differences(path: string, whole?: Json, changed?: Json): Generator<Difference> {
  const [first, second] = [opened(whole), opened(changed)];
  const [before, after] = first?.type === second?.type ? [first?.parts, second?.parts] : [];
  if (before instanceof Map && after instanceof Map) {
    for (const step of new Set([...before.keys(), ...after.keys()])) {
      yield* differences(path + step, before.get(step), after.get(step));
    }
  } else if (Array.isArray(before) && Array.isArray(after)) {
    // Equal ends are set aside, so that taking from a queue's front is one change and not all.
    const [old, now] = [before, after].map((items) => items.map((item) => printJson(item)));
    const shorter = Math.min(before.length, after.length);
    let [start, end] = [0, 0];
    while (start < shorter && old?.[start] === now?.[start]) start++;
    while (start + end < shorter && old?.at(-1 - end) === now?.at(-1 - end)) end++;
    const item = (items: Json[], index: number) =>
      index < items.length - end ? items[index] : undefined;
    for (let index = start; index < Math.max(before.length, after.length) - end; index++) {
      yield* differences(path + pathStep(index), item(before, index), item(after, index));
    }
  } else if (printJson(whole) !== printJson(changed)) {
    yield [path, whole, changed];
  }
}
