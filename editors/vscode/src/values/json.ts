/** JSON in which numbers and the order of keys stay exact, as they do not with `JSON.parse`. */
import { printParseErrorCode, visit } from "jsonc-parser";
import { Decimal } from "./decimal";

export type Json = null | boolean | bigint | Decimal | string | Json[] | JsonObject;
export type JsonObject = Map<string, Json>;

/** Enough for the deepest portable value in its tagged form, and far from the end of the stack. */
const MAX_NESTING = 512;
/** Longer integers are out of range anyway, and converting them takes quadratic time. */
const MAX_DIGITS = 40;

export function parseJson(source: string): Json {
  const text = source.replace(/^\uFEFF/, "");
  const open: (Json[] | JsonObject)[] = [];
  let root: Json = null;
  let key = "";

  const refuse = (reason: string, line: number, column: number): never => {
    throw new Error(`Invalid JSON at line ${line + 1}, column ${column + 1}: ${reason}.`);
  };
  const add = (value: Json) => {
    const parent = open.at(-1);
    if (parent === undefined) root = value;
    else if (Array.isArray(parent)) parent.push(value);
    else parent.set(key, value);
  };
  const begin = (container: Json[] | JsonObject, line: number, column: number) => {
    if (open.length === MAX_NESTING) refuse("nested too deeply", line, column);
    add(container);
    open.push(container);
  };

  visit(
    text,
    {
      onArrayBegin: (_offset, _length, line, column) => begin([], line, column),
      onObjectBegin: (_offset, _length, line, column) => begin(new Map(), line, column),
      onArrayEnd: () => void open.pop(),
      onObjectEnd: () => void open.pop(),
      onObjectProperty(name, _offset, _length, line, column) {
        const parent = open.at(-1);
        if (parent instanceof Map && parent.has(name)) {
          refuse(`duplicate key ${JSON.stringify(name)}`, line, column);
        }
        key = name;
      },
      onLiteralValue(value: null | boolean | number | string, offset, length, line, column) {
        const digits = text.slice(offset, offset + length);
        if (typeof value !== "number") add(value);
        else if (!/^-?\d+$/.test(digits)) add(new Decimal(digits));
        else if (length > MAX_DIGITS) refuse("the integer does not fit 64 bits", line, column);
        else add(BigInt(digits));
      },
      onError(code, _offset, _length, line, column) {
        const words = printParseErrorCode(code).replace(/(?<=[a-z])(?=[A-Z])/g, " ");
        refuse(words.toLowerCase(), line, column);
      },
    },
    { disallowComments: true },
  );
  return root;
}

/** Like `JSON.stringify`, but a `bigint` or a `Decimal` is a number and a `Map` is an object. */
export function printJson(value: unknown, indent = ""): string {
  const colon = indent ? ": " : ":";
  const print = (item: unknown, margin: string): string => {
    if (typeof item === "bigint") return item.toString();
    if (item instanceof Decimal) return item.text;
    if (typeof item !== "object" || item === null) return JSON.stringify(item);
    const inner = margin + indent;
    const block = (parts: string[]) =>
      parts.length === 0 ? "" : inner + parts.join(`,${inner}`) + margin;
    if (Array.isArray(item)) return `[${block(item.map((part) => print(part, inner)))}]`;
    const entries =
      item instanceof Map ? [...(item as Map<string, unknown>)] : Object.entries(item);
    const fields = entries
      .filter(([, part]) => part !== undefined)
      .map(([name, part]) => JSON.stringify(name) + colon + print(part, inner));
    return `{${block(fields)}}`;
  };
  return print(value, indent ? "\n" : "");
}

/** The text of a JSON document as the editor shows it. */
export function printDocument(value: unknown): string {
  return `${printJson(value, "  ")}\n`;
}

/** One step of a path into a value, as `.field`, `["odd key"]` or `[3]`. */
export function pathStep(step: string | number): string {
  if (typeof step === "number") return `[${step}]`;
  return /^[a-z_$]\w{0,40}$/i.test(step) ? `.${step}` : `[${JSON.stringify(step.slice(0, 40))}]`;
}
