/** The two snapshots that the Rivumi agent reads, cut down to what its loader accepts. */

export interface Position {
  readonly line: number;
  readonly character: number;
}

export interface Range {
  readonly start: Position;
  readonly end: Position;
}

/** Paths are relative to the project, with forward slashes. */
export interface Diagnostic {
  readonly path: string;
  readonly range: Range;
  readonly severity: number;
  readonly message: string;
  readonly source?: string;
  readonly code?: string | number | null;
}

export interface OpenFile {
  readonly path: string;
  readonly active: boolean;
  readonly cursor?: Position;
  readonly selection?: Range;
}

const SEVERITIES = ["error", "warning", "information", "hint"] as const;

/** A source that had diagnostics for a file has checked its saved text again, and found none. */
export interface Check {
  readonly path: string;
  readonly source: string;
  readonly at: number;
}

export interface DiagnosticsSnapshot {
  readonly diagnostics: readonly Diagnostic[];
  /** When each diagnostic was reported, in milliseconds since the epoch. */
  readonly checked_at: readonly number[];
  /** How many did not fit. */
  readonly omitted: Partial<Record<(typeof SEVERITIES)[number], number>>;
  readonly checked?: readonly Check[];
}

export interface OpenFilesSnapshot {
  readonly files: readonly OpenFile[];
}

export const LIMITS = {
  diagnostics: 200,
  diagnosticsBytes: 256 * 1024,
  openFiles: 32,
  path: 512,
  message: 2000,
  label: 128,
} as const;

/** Room for the snapshot's own keys and the names of its writers. */
const ENVELOPE_BYTES = 10 * 1024;

/** Merges reports into one snapshot: errors first, in a fixed order, each diagnostic once. */
export function diagnosticsSnapshot(reports: readonly DiagnosticsSnapshot[]): DiagnosticsSnapshot {
  const distinct = new Map<string, Dated>();
  const omitted = { error: 0, warning: 0, information: 0, hint: 0 };
  for (const report of reports) {
    for (const name of SEVERITIES) omitted[name] += whole(report.omitted[name] ?? 0);
    report.diagnostics.forEach((reported, index) => {
      if (!isAcceptedPath(reported.path)) return;
      const item = cleanDiagnostic(reported);
      const key = JSON.stringify(item);
      const time = Math.max(report.checked_at[index] ?? 0, distinct.get(key)?.time ?? 0);
      distinct.set(key, { key, item, time: Math.trunc(time) || 0 });
    });
  }

  const kept: Dated[] = [];
  let room = LIMITS.diagnosticsBytes - ENVELOPE_BYTES;
  for (const dated of [...distinct.values()].sort(byUrgency)) {
    room -= Buffer.byteLength(`${dated.key},${dated.time},`);
    if (room >= 0 && kept.length < LIMITS.diagnostics) kept.push(dated);
    else omitted[SEVERITIES[dated.item.severity - 1] ?? "error"]++;
  }
  const checked = reports
    .flatMap((report) => report.checked ?? [])
    .map(({ path, source, at }) => ({ path, source: label(source) || "lsp", at }))
    .sort((a, b) => b.at - a.at)
    .slice(0, LIMITS.diagnostics)
    .filter((check) => (room -= Buffer.byteLength(`${JSON.stringify(check)},`)) >= 0);
  return {
    diagnostics: kept.map(({ item }) => item),
    checked_at: kept.map(({ time }) => time),
    omitted,
    checked,
  };
}

interface Dated {
  readonly key: string;
  readonly item: Diagnostic;
  readonly time: number;
}

/** One entry for each file, the active one first. Thirty-two paths always fit the size limit. */
export function openFilesSnapshot(open: readonly OpenFile[]): OpenFilesSnapshot {
  const files = new Map<string, OpenFile>();
  const ordered = open.toSorted((a, b) => +b.active - +a.active || compare(a.path, b.path));
  for (const { path, active, cursor, selection } of ordered) {
    if (!isAcceptedPath(path) || files.has(path)) continue;
    files.set(path, {
      path,
      active,
      ...(cursor && { cursor: cleanPosition(cursor) }),
      ...(selection && { selection: cleanRange(selection) }),
    });
  }
  return { files: [...files.values()].slice(0, LIMITS.openFiles) };
}

function isAcceptedPath(path: string): boolean {
  return (
    path === clip(path, LIMITS.path) &&
    !/[\p{Cc}\\]/u.test(path) &&
    path.split("/").every((part) => !["", ".", ".."].includes(part))
  );
}

function cleanDiagnostic({ path, range, severity, message, source, code }: Diagnostic): Diagnostic {
  return {
    path,
    range: cleanRange(range),
    severity: [1, 2, 3, 4].includes(severity) ? severity : 1,
    message: clip(message, LIMITS.message) || "(no message)",
    source: label(source ?? "") || "lsp",
    code: Number.isSafeInteger(code) ? code : label(String(code ?? "")) || null,
  };
}

function cleanRange(range: Range): Range {
  const [start, end] = [cleanPosition(range.start), cleanPosition(range.end)];
  return comparePositions(start, end) <= 0 ? { start, end } : { start: end, end: start };
}

function cleanPosition({ line, character }: Position): Position {
  return { line: whole(line), character: whole(character) };
}

/** Extensions mark "to the end of the line" with numbers such as `Number.MAX_VALUE`. */
function whole(value: number): number {
  return Math.min(Math.max(Math.trunc(value) || 0, 0), 2 ** 31 - 1);
}

function label(text: string): string {
  return clip(text.replace(/\p{Cc}/gu, " "), LIMITS.label);
}

/** At most `limit` code points, without NUL, half of a surrogate pair or space at either end. */
function clip(text: string, limit: number): string {
  const head = text
    .replaceAll("\0", " ")
    .trim()
    .slice(0, 2 * limit);
  return Array.from(head.toWellFormed()).slice(0, limit).join("").trim();
}

function byUrgency({ key: keyA, item: a }: Dated, { key: keyB, item: b }: Dated): number {
  return (
    a.severity - b.severity ||
    compare(a.path, b.path) ||
    comparePositions(a.range.start, b.range.start) ||
    compare(keyA, keyB)
  );
}

function comparePositions(a: Position, b: Position): number {
  return a.line - b.line || a.character - b.character;
}

function compare(a: string, b: string): number {
  return a < b ? -1 : +(a > b);
}
