/** Finds the image that serves a project, by the rules that the `runa` commands follow. */
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import * as path from "node:path";
import { describe } from "../support/errors";
import { parseAddress } from "./address";

const MAX_ADVERTISEMENT_BYTES = 512;

/** What a server writes in its project's `.runa/server.json`. One that was killed leaves it behind. */
export interface Advertisement {
  readonly address: string;
  readonly imageId: string;
}

/** The real path of the nearest project at or above `start`. */
export function findProject(start: string): string | undefined {
  for (let folder = realPath(start); ; folder = path.dirname(folder)) {
    const marked = [".runa", "runa.toml"].some((name) => existsSync(path.join(folder, name)));
    if (marked || holdsRune(path.join(folder, "source"), 2)) return folder;
    if (folder === path.dirname(folder)) return undefined;
  }
}

/** Undefined if no server has advertised itself. Throws if the file cannot be trusted or read. */
export function readAdvertisement(project: string): Advertisement | undefined {
  const file = path.join(project, ".runa", "server.json");
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (stats.uid !== (process.getuid?.() ?? stats.uid)) throw new Error("another user owns it");
    if (!stats.isFile() || stats.size > MAX_ADVERTISEMENT_BYTES) {
      throw new Error("runa serve did not write it");
    }
    const fields = JSON.parse(readFileSync(file, "utf8")) as Record<string, unknown>;
    return { address: parseAddress(String(fields.address)), imageId: String(fields.image_id) };
  } catch (error) {
    throw new Error(`${file} is ignored: ${describe(error)}`);
  }
}

export function realPath(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    return file;
  }
}

function holdsRune(folder: string, levels: number): boolean {
  try {
    return readdirSync(folder).some(
      (name) => name.endsWith(".rn") || (levels > 1 && holdsRune(path.join(folder, name), 1)),
    );
  } catch {
    return false; // it is a file, or cannot be listed
  }
}
