/** Keeps the numbers of a launch configuration exact, though the editor reads them into doubles. */
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { Decimal } from "./decimal";

/** The named configuration in the text of a `launch.json` or of a workspace file. */
export function findConfiguration(text: string, name: string): Node | undefined {
  const root = parseTree(text);
  const at = (...path: string[]) => root && findNodeAtLocation(root, path);
  return (at("configurations") ?? at("launch", "configurations"))?.children?.find(
    (configuration) => findNodeAtLocation(configuration, ["name"])?.value === name,
  );
}

/**
 * Gives `value` with a `$float` marker around each number that `text` writes as a decimal, so that
 * `1.0` stays a float. `node` is where the value stands in that text, if it came from a file.
 */
export function withExactNumbers(value: unknown, text: string, node: Node | undefined): unknown {
  const part = (item: unknown, step: string | number) =>
    withExactNumbers(item, text, node && findNodeAtLocation(node, [step]));
  if (Array.isArray(value)) return value.map(part);
  if (typeof value === "object" && value !== null) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, part(item, key)]));
  }
  if (typeof value !== "number") return value;
  const written = node?.value === value ? text.slice(node.offset, node.offset + node.length) : "";
  if (Decimal.PATTERN.test(written)) return { $float: written };
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    throw new Error(
      "launch.json cannot hold an integer beyond 2^53 exactly. " +
        "Give it with :send or :spawn in the Debug Console.",
    );
  }
  return value;
}
