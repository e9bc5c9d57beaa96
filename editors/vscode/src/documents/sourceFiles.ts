/** The image's working sources, as the file system `runa-image:`. */
import * as vscode from "vscode";
import type { Client } from "../client";
import { confirm } from "../commands/prompts";
import type { Reporter } from "../report";
import { folderEntries } from "../support/paths";
import { isRefusal } from "../wire/connection";
import type { Image } from "../wire/image";
import { type Content, ImageFiles, type Loss } from "./imageFiles";
import type { Notice } from "./notices";
import type { Origins } from "./origins";
import { openDocument } from "./tabs";
import { SOURCE_SCHEME, sourcePathOf } from "./uris";

/** A save is a compare-and-swap against the text that the edit began from. */
export class SourceFiles extends ImageFiles {
  constructor(
    client: Client,
    report: Reporter,
    private readonly origins: Origins,
  ) {
    super(SOURCE_SCHEME, client, report);
  }

  rename(from: vscode.Uri, to: vscode.Uri): Promise<void> {
    return this.change(`Renaming ${from.path}`, async () => {
      if (from.authority !== to.authority)
        throw new Error("A source cannot move to another image.");
      const moved = await renameSource(this.imageOf(from), pathOf(from), pathOf(to));
      if (!moved) throw new Error("Renaming was cancelled.");
    });
  }

  delete(uri: vscode.Uri): Promise<void> {
    return this.change(`Deleting ${uri.path}`, async () => {
      await this.imageOf(uri).call("delete_source", { path: pathOf(uri) });
    });
  }

  protected isFile(uri: vscode.Uri): boolean {
    return sourcePathOf(uri) !== undefined;
  }

  protected async list(image: Image, uri: vscode.Uri) {
    const { Directory, File } = vscode.FileType;
    const folder = uri.path.replace(/^\/|\/$/g, "");
    const files = (await image.sourcePaths()).map((path) => `source/${path}.rn`);
    const entries = folderEntries(["source/", ...files], folder);
    return entries.length > 0 || folder === "source"
      ? entries.map(({ name, isFolder }): [string, vscode.FileType] => [
          name,
          isFolder ? Directory : File,
        ])
      : undefined;
  }

  protected async fetch(image: Image, uri: vscode.Uri): Promise<Content> {
    const { text, source_id } = await image.read("read_source", { path: pathOf(uri) });
    return { text, writable: true, sourceId: source_id };
  }

  protected async store(image: Image, uri: vscode.Uri, text: string, base: Content | undefined) {
    const origin = openDocument(uri)?.isDirty ? this.origins.sourceIdOf(uri) : undefined;
    const saved = await this.replace(image, uri, text, origin ?? base?.sourceId);
    if (origin) this.origins.keep(uri, saved.sourceId); // typing may have gone on during the save
    return saved;
  }

  protected override edited(uri: vscode.Uri, base: Content | undefined): void {
    this.origins.keep(uri, this.origins.sourceIdOf(uri) ?? base?.sourceId);
  }

  protected override settled(uri: vscode.Uri): void {
    this.origins.keep(uri, undefined);
  }

  private async replace(
    image: Image,
    uri: vscode.Uri,
    text: string,
    expected: string | undefined,
  ): Promise<Content> {
    const params = { path: pathOf(uri), text, expected_source_id: expected };
    try {
      const { source_id } = await image.call("write_source", params);
      return { text, writable: true, sourceId: source_id };
    } catch (error) {
      const conflicts = ["source_conflict", "source_exists", "unknown_source"];
      if (!conflicts.some((code) => isRefusal(error, code))) throw error;
      if (!(await image.sourcePaths()).includes(params.path)) {
        throw new Error(
          "The source has been deleted or renamed in the image since you opened it. " +
            'Copy your edits into a "New Source File..." to keep them.',
        );
      }
      // An earlier save may have arrived although its connection ended before the answer.
      const current = await this.fetch(image, uri);
      if (current.text === text) return current;
      throw new Error(
        "The source has changed in the image since you opened it. " +
          'Copy your edits, then use "File: Revert File" to load the new text.',
      );
    }
  }

  protected remains(_uri: vscode.Uri, last: string, cause: Loss): string | undefined {
    return cause === "disconnected" ? last : undefined;
  }

  protected placeholder(): string {
    return "// This source is shown once its image is connected.\n";
  }

  protected lossNotice({ authority }: vscode.Uri): Notice {
    if (!authority.includes(":")) return { reason: "Read-only: its debug session has ended" };
    const remedy = { title: "Connect", command: "runa.connect", arguments: [authority] };
    return { reason: `Read-only: not connected to ${authority}`, remedy };
  }
}

/** Asks before it moves the paths of actors too. False if the user declines. */
export async function renameSource(image: Image, path: string, new_path: string): Promise<boolean> {
  try {
    await image.call("rename_source", { path, new_path, update_actors: false });
  } catch (error) {
    if (!isRefusal(error, "source_in_use")) throw error;
    const detail = `Their loaded code stays as it is, and a reload will read ${new_path}.`;
    if (!(await confirm(`Actors use ${path}. Update their path?`, "Update Actors", detail))) {
      return false;
    }
    await image.call("rename_source", { path, new_path, update_actors: true });
  }
  return true;
}

function pathOf(uri: vscode.Uri): string {
  const path = sourcePathOf(uri);
  if (path !== undefined) return path;
  throw new Error("Only single .rn files under source/ can be saved, renamed or deleted.");
}
