/**
 * Writes the snapshots under `.rivumi/ide`, and under `.looplane/ide` where `.looplane` exists.
 *
 * Several programs may report diagnostics for one project. Each keeps a ledger of its own in
 * `writers/`, and `diagnostics.json` is the merge of them all, so that none erases another's.
 * Each window is a writer, named after its extension host's process.
 */
import { randomUUID } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { relativeInside } from "../support/paths";
import {
  type Diagnostic,
  type DiagnosticsSnapshot,
  diagnosticsSnapshot,
  LIMITS,
  type OpenFilesSnapshot,
} from "./snapshots";

const MAX_LEDGERS = 32;
const LOCK_POLL_MS = 10;
const LOCK_ABANDONED_MS = 5000;

type Ledger = DiagnosticsSnapshot & { readonly writers?: readonly string[] };

/** The path of `file` within the project, unless it lies outside or a link leads outside. */
export async function projectPath(root: string, file: string): Promise<string | undefined> {
  const relative = relativeInside(root, file);
  if (relative === undefined) return undefined;
  try {
    const inside = relativeInside(await fs.realpath(root), await fs.realpath(file));
    return inside === undefined ? undefined : relative;
  } catch {
    return undefined; // the file is gone, so there is nothing for an agent to look at
  }
}

export async function hasAgentFolder(root: string): Promise<boolean> {
  return (await hasFolder(root, ".rivumi")) || hasFolder(root, ".looplane");
}

async function hasFolder(root: string, name: string): Promise<boolean> {
  const status = await fs.lstat(path.join(root, name)).catch(() => undefined);
  return status?.isDirectory() ?? false;
}

/** Replaces both snapshots, and gives the merged diagnostics. */
export function writeSnapshots(
  root: string,
  diagnostics: DiagnosticsSnapshot,
  openFiles: OpenFilesSnapshot,
  pid = process.pid,
): Promise<DiagnosticsSnapshot> {
  return update(root, pid, { diagnostics, openFiles });
}

/** Takes back what this window wrote, and nothing else. */
export async function withdrawSnapshots(root: string, pid = process.pid): Promise<void> {
  if (await hasFolder(root, ".rivumi")) await update(root, pid);
}

async function update(
  root: string,
  pid: number,
  own?: { diagnostics: DiagnosticsSnapshot; openFiles: OpenFilesSnapshot },
): Promise<DiagnosticsSnapshot> {
  const ide = await realFolder(await realFolder(root, ".rivumi"), "ide");
  const writers = await realFolder(ide, "writers");
  // Where agents read, each by the ledger that keeps what other tools wrote there.
  const outlets = new Map([["external", ide]]);
  if (await hasFolder(root, ".looplane")) {
    outlets.set("external-looplane", await realFolder(path.join(root, ".looplane"), "ide"));
  }
  const writer = `vscode-${pid}`;
  const ownLedger = path.join(writers, `${writer}.json`);

  const lock = path.join(ide, "diagnostics.lock");
  await acquire(lock);
  try {
    for (const [ledger, folder] of outlets) {
      const openFiles = path.join(folder, "open-files.json");
      if (own) await replace(openFiles, { ...own.openFiles, writer });
      else if ((await writerOf(openFiles)) === writer) await replace(openFiles, { files: [] });

      const before = await readLedger(root, path.join(folder, "diagnostics.json"));
      const fromToolWithoutLedgers = before && !before.writers;
      if (fromToolWithoutLedgers) await replace(path.join(writers, `${ledger}.json`), before);
    }
    await (own ? replace(ownLedger, own.diagnostics) : fs.rm(ownLedger, { force: true }));
    await removeOrphans(writers);
    const merged = await mergeLedgers(root, writers);
    for (const folder of outlets.values()) {
      await replace(path.join(folder, "diagnostics.json"), merged);
    }
    return merged;
  } finally {
    await fs.rm(lock, { recursive: true, force: true });
  }
}

async function writerOf(file: string): Promise<unknown> {
  return ((await readJson(file).catch(() => undefined))?.json as { writer?: unknown } | undefined)
    ?.writer;
}

/** A window that crashed could not withdraw its ledger. */
async function removeOrphans(writers: string): Promise<void> {
  for (const name of await fs.readdir(writers)) {
    const pid = /^vscode-(\d+)\.json$/.exec(name)?.[1];
    if (pid && !isRunning(Number(pid))) await fs.rm(path.join(writers, name), { force: true });
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0); // only asks
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** False if something has that name already. */
async function makeFolder(folder: string): Promise<boolean> {
  try {
    await fs.mkdir(folder);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

async function realFolder(parent: string, name: string): Promise<string> {
  const folder = path.join(parent, name);
  if (!(await makeFolder(folder)) && !(await fs.lstat(folder)).isDirectory()) {
    throw new Error(`${folder} must be a folder, not a file or a link.`);
  }
  return folder;
}

async function acquire(lock: string): Promise<void> {
  while (!(await makeFolder(lock))) {
    const status = await fs.lstat(lock).catch(() => undefined);
    if (status && Math.abs(Date.now() - status.mtimeMs) > LOCK_ABANDONED_MS) {
      await fs.rm(lock, { recursive: true, force: true });
    } else {
      await sleep(LOCK_POLL_MS);
    }
  }
}

async function replace(file: string, content: object): Promise<void> {
  const temporary = `${file}.${randomUUID()}.tmp`;
  try {
    await fs.writeFile(temporary, JSON.stringify(content), { flag: "wx" });
    await fs.rename(temporary, file);
  } finally {
    await fs.rm(temporary, { force: true });
  }
}

async function mergeLedgers(root: string, folder: string): Promise<Ledger> {
  const names = (await fs.readdir(folder)).filter((name) => name.endsWith(".json")).sort();
  const ledgers = new Map<string, Ledger>();
  for (const name of names.slice(0, MAX_LEDGERS)) {
    const ledger = await readLedger(root, path.join(folder, name));
    if (ledger) ledgers.set(path.basename(name, ".json"), ledger);
  }
  return { ...diagnosticsSnapshot([...ledgers.values()]), writers: [...ledgers.keys()] };
}

/** Any of the shapes that the agent's loader reads. */
type Stored = Omit<Partial<Ledger>, "diagnostics"> & {
  uri?: string;
  diagnostics?: (Omit<Diagnostic, "path"> & { path?: string; uri?: string })[];
};

/** A damaged file is left out: it must not spoil the snapshot for the other writers. */
async function readLedger(root: string, file: string): Promise<Ledger | undefined> {
  try {
    const { json, modifiedAt } = await readJson(file);
    const stored = (Array.isArray(json) ? { diagnostics: json } : json) as Stored;
    const diagnostics = await Promise.all(
      (stored.diagnostics ?? []).map(async (item) => {
        const place = item.path ?? item.uri ?? stored.uri ?? "";
        const absolute = place.startsWith("file:")
          ? fileURLToPath(place)
          : path.resolve(root, place);
        return { ...item, path: (await projectPath(root, absolute)) ?? "" };
      }),
    );
    const times = diagnostics.map((_, index) => stored.checked_at?.[index] ?? modifiedAt);
    const checked = Array.isArray(stored.checked) ? stored.checked : [];
    const report = { diagnostics, checked_at: times, omitted: stored.omitted ?? {}, checked };
    return { ...diagnosticsSnapshot([report]), writers: stored.writers };
  } catch {
    return undefined;
  }
}

async function readJson(file: string): Promise<{ json: unknown; modifiedAt: number }> {
  const status = await fs.lstat(file);
  if (!status.isFile() || status.size > LIMITS.diagnosticsBytes) {
    throw new Error(`${file} is not a snapshot.`);
  }
  const text = new TextDecoder().decode(await fs.readFile(file));
  return { json: JSON.parse(text), modifiedAt: status.mtimeMs };
}
