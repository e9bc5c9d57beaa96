/** Reads the LCOV file that `runa test --coverage` writes. */

export interface CoveredFile {
  readonly file: string;
  readonly lines: { readonly line: number; readonly hits: number }[];
  readonly functions: { readonly name: string; readonly line: number; hits: number }[];
}

export function parseLcov(text: string): CoveredFile[] {
  const files: CoveredFile[] = [];
  let counted = 0;
  for (const record of text.split("\n")) {
    if (record.startsWith("SF:")) {
      files.push({ file: record.slice("SF:".length), lines: [], functions: [] });
      counted = 0;
    }
    const [, kind, number, rest = ""] = /^(DA|FN|FNDA):(\d+),(.*)$/.exec(record) ?? [];
    const file = files.at(-1);
    if (kind === "DA") file?.lines.push({ line: Number(number), hits: Number(rest) });
    if (kind === "FN") file?.functions.push({ name: rest, line: Number(number), hits: 0 });
    // The counts come in the order of the functions, whose names may repeat.
    if (kind === "FNDA") Object.assign(file?.functions[counted++] ?? {}, { hits: Number(number) });
  }
  return files;
}
