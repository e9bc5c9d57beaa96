/** The small things that users type into prompts. */

export const MAX_BREAKPOINTS = 128;
export const MAX_TICKS = 1_000_000_000;
const MAX_LINE = 2 ** 31 - 1;

export function parseTickCount(text: string): number {
  const count = positive(text, MAX_TICKS);
  if (count === undefined) throw new Error("Give a whole number from 1 to 1,000,000,000.");
  return count;
}

export function parseLines(text: string): number[] {
  const lines = new Set<number>();
  for (const part of text.trim() === "" ? [] : text.split(",")) {
    const line = positive(part, MAX_LINE);
    if (line === undefined) throw new Error("Give line numbers from 1, separated by commas.");
    lines.add(line);
  }
  if (lines.size > MAX_BREAKPOINTS) throw new Error(`Give at most ${MAX_BREAKPOINTS} lines.`);
  return [...lines];
}

/** A source's path, with or without `.rn`. The image has the last word on what it may hold. */
export function parseSourcePath(text: string): string {
  const path = text.trim().replace(/\.rn$/, "");
  if (path.split("/").every((part) => part !== "" && !part.startsWith("."))) return path;
  throw new Error("Give a relative path such as actors/counter. No part may start with a dot.");
}

/** The path of a new source. The tree shows it under `source/`, so people type that too. */
export function parseNewSourcePath(text: string, folder = ""): string {
  const path = parseSourcePath(text);
  return path.startsWith("source/") ? path.slice("source/".length) : folder + path;
}

function positive(text: string, most: number): number | undefined {
  const number = /^\d+$/.test(text.trim()) ? Number(text) : 0;
  return number >= 1 && number <= most ? number : undefined;
}
