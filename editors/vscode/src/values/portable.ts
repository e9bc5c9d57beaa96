/**
 * Translates portable values between natural JSON, which users read and type, and the wire's
 * tagged JSON. What JSON lacks is `{"$TAG": content}` in one and `{"type": TAG, "value": content}`
 * in the other. The image has the last word on what a content may hold, such as a valid name.
 */
import { describe } from "../support/errors";
import { abridged } from "../support/text";
import { Decimal } from "./decimal";
import { type Json, type JsonObject, parseJson, pathStep } from "./json";
import { REFERENCE } from "./reference";

/** A portable value, in natural JSON. */
export type Value = Json;

/** The same as the image's. */
const MAX_DEPTH = 64;
const MAX_STRING_BYTES = 256 * 1024;

/** Translates a part of a value. The steps lead to it from its parent. */
type Part = (json: Json, ...steps: (string | number)[]) => Json;

interface Kind {
  readonly expected: string;
  /** Gives the content with each of its parts translated, or undefined if its shape is wrong. */
  readonly translate: (content: Json, part: Part) => Json | undefined;
}

const text = (expected: string, pattern = /^/): Kind => ({
  expected,
  translate: (content) =>
    typeof content === "string" && pattern.test(content) ? content : undefined,
});

const WRAPPER: Kind = { expected: "a value", translate: (content, part) => part(content, 0) };

const ITEMS: Kind = {
  expected: "an array",
  translate: (content, part) =>
    Array.isArray(content) ? content.map((item, index) => part(item, index)) : undefined,
};

const FIELDS: Kind = {
  expected: "an object",
  translate: (content, part) => mapFields(content, (item, key) => part(item, key)),
};

const PAIRS: Kind = {
  expected: "an array of [key, value] pairs",
  translate: (content, part) =>
    Array.isArray(content) && content.every(isPair)
      ? content.map((pair, index) => pair.map((item, side) => part(item, index, side)))
      : undefined,
};

const RANGE: Kind = {
  expected: 'an object that may have "start", "end" and "inclusive"',
  translate: (content, part) =>
    mapFields(content, (item, key) => (key === "start" || key === "end" ? part(item, key) : item)),
};

const INSTANCE: Kind = {
  expected: 'an object with a "name", and perhaps a "source" and "fields"',
  translate: (content, part) =>
    mapFields(content, (item, key) =>
      key === "fields"
        ? (ITEMS.translate(item, part) ?? FIELDS.translate(item, part) ?? item)
        : item,
    ),
};

/** The types that natural JSON writes with a marker, by tag. */
const MARKED = new Map<string, Kind>([
  ["actor", text("@ and 21 characters", new RegExp(`^${REFERENCE}$`))],
  ["float", text('decimal text, "NaN", "inf" or "-inf"')],
  ["u64", { expected: "decimal text", translate: (n) => (typeof n === "bigint" ? `${n}` : n) }],
  ["char", text("a string of one character", /^.$/su)],
  ["bytes", text("base64 text")],
  ["tuple", ITEMS],
  ["deque", ITEMS],
  ["hashset", ITEMS],
  ["hashmap", PAIRS],
  ["some", WRAPPER],
  ["none", { expected: "null", translate: (content) => (content === null ? null : undefined) }],
  ["ok", WRAPPER],
  ["err", WRAPPER],
  ["range", RANGE],
  ["struct", INSTANCE],
  ["variant", INSTANCE],
  ["record", FIELDS],
]);

const TAGGED = new Map<string, Kind>([
  ["null", { expected: "nothing", translate: (content) => (content === null ? null : undefined) }],
  [
    "bool",
    { expected: "true or false", translate: (b) => (typeof b === "boolean" ? b : undefined) },
  ],
  ["integer", text("decimal digits in a string", /^-?\d{1,40}$/)],
  ["string", text("a string")],
  ["array", ITEMS],
  ...MARKED,
]);

export function parseNatural(source: string): Value {
  return checked(parseJson(source));
}

/** Gives the value back, unless it is not portable. `root` is what an error calls all of it. */
export function checked(json: Json, root = "$"): Value {
  walk(json, root, tag);
  return json;
}

export function toTagged(value: Value): Json {
  return walk(value, "$", tag);
}

export function fromTagged(json: Json, root = "$"): Value {
  return walk(json, root, untag);
}

/** The tag and the content of a value that is written with a marker. */
export function markerOf(json: Json | undefined): [tag: string, content: Json] | undefined {
  const [only] = json instanceof Map && json.size === 1 ? json : [];
  const isMarked = only?.[0].startsWith("$") && MARKED.has(only[0].slice(1));
  return only && isMarked ? [only[0].slice(1), only[1]] : undefined;
}

function tag(value: Value, part: Part): Json {
  const [type, given] = markerOf(value) ?? plainTag(value);
  const content = translate(type, given, part);
  const tagged = new Map<string, Json>([["type", type]]);
  return content === null ? tagged : tagged.set("value", content);
}

function plainTag(value: Value): [tag: string, content: Json] {
  if (value === null) return ["null", null];
  if (typeof value === "boolean") return ["bool", value];
  if (typeof value === "bigint") return ["integer", `${signed(value)}`];
  if (typeof value === "string") return ["string", wellFormed(value)];
  if (value instanceof Decimal) return ["float", exact(value).text];
  return [Array.isArray(value) ? "array" : "record", value];
}

function untag(json: Json, part: Part): Value {
  const type = json instanceof Map ? json.get("type") : undefined;
  if (!(json instanceof Map) || typeof type !== "string") {
    throw new Error('a tagged value is an object with a "type"');
  }
  if (json.size > (json.has("value") ? 2 : 1)) {
    throw new Error('a tagged value has a "type" and a "value", and no more');
  }
  const content = translate(type, json.get("value") ?? null, part);
  if (typeof content === "string") {
    if (type === "integer") return signed(BigInt(content));
    if (type === "string") return wellFormed(content);
    if (type === "float" && Decimal.PATTERN.test(content)) return exact(new Decimal(content));
  }
  const needsMarker = type === "record" ? markerOf(content) !== undefined : MARKED.has(type);
  return needsMarker ? new Map([[`$${type}`, content]]) : content;
}

function translate(type: string, given: Json, part: Part): Json {
  const kind = TAGGED.get(type);
  if (!kind) throw new Error(`the "type" must be one of ${[...TAGGED.keys()].join(", ")}`);
  const content = kind.translate(given, part);
  if (content === undefined) throw new Error(`the type ${type} takes ${kind.expected}`);
  return content;
}

/** Applies `step` to a value and, through it, to each part. An error names the path to its part. */
function walk(whole: Json, root: string, step: (json: Json, part: Part) => Json): Json {
  const path: (string | number)[][] = [];
  const part: Part = (json, ...steps) => {
    if (path.length === MAX_DEPTH) throw new Error(`a value may nest at most ${MAX_DEPTH} deep`);
    path.push(steps);
    const translated = step(json, part);
    path.pop();
    return translated;
  };
  try {
    return step(whole, part);
  } catch (error) {
    throw new Error(`At ${root}${path.flat().map(pathStep).join("")}: ${describe(error)}.`);
  }
}

function mapFields(json: Json, convert: (item: Json, key: string) => Json): JsonObject | undefined {
  if (!(json instanceof Map)) return undefined;
  return new Map(Array.from(json, ([key, item]) => [wellFormed(key), convert(item, key)]));
}

function isPair(json: Json): json is Json[] {
  return Array.isArray(json) && json.length === 2;
}

function signed(number: bigint): bigint {
  if (BigInt.asIntN(64, number) === number) return number;
  throw new Error("an integer must fit in signed 64 bits");
}

function exact(decimal: Decimal): Decimal {
  if (decimal.isFloat()) return decimal;
  const nearest = Number(decimal.text);
  const hint = Number.isFinite(nearest) ? `; the nearest is ${nearest}` : "";
  throw new Error(`no float equals ${abridged(decimal.text, 40)}${hint}`);
}

function wellFormed(string: string): string {
  if (!string.isWellFormed()) throw new Error("a string may not hold a lone surrogate");
  if (Buffer.byteLength(string) > MAX_STRING_BYTES) {
    throw new Error("a string may hold at most 256 KiB");
  }
  return string;
}
