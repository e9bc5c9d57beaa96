/** Relates an image's sources to the files on disk that they are. */
import { existsSync } from "node:fs";
import { join, relative, sep } from "node:path";
import * as vscode from "vscode";
import { relativeInside } from "../support/paths";
import { PARENT, relativePath } from "../values/labels";
import type { Image } from "../wire/image";
import { realPath } from "../wire/served";
import { belongsTo, SOURCE_SCHEME, sourcePathOf, sourceUri } from "./uris";

/** The document in which the user edits a source: the workspace's file, or else the image's own. */
export async function workingUri(image: Image, path: string): Promise<vscode.Uri> {
  const folder = await image.sourceFolder();
  if (folder === undefined) return sourceUri(image, path);
  const file = `${join(folder, relativePath(path))}.rn`;
  // A session spells its folder as the user does.
  if (image.address === undefined && existsSync(file)) return vscode.Uri.file(file);
  if (image.address === undefined) return sourceUri(image, path);
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const inside = uri.scheme === "file" && relativeInside(realPath(uri.fsPath), file);
    if (inside) return vscode.Uri.joinPath(uri, inside);
  }
  return sourceUri(image, path);
}

/** The document that Image Sources opens. A session's image does not last, so its files are used. */
export async function treeUri(image: Image, path: string): Promise<vscode.Uri> {
  return image.address === undefined ? workingUri(image, path) : sourceUri(image, path);
}

/** The source path that a document has in the image, if it is one of its sources. */
export async function pathInImage(image: Image, uri: vscode.Uri): Promise<string | undefined> {
  if (uri.scheme === SOURCE_SCHEME) return belongsTo(uri, image) ? sourcePathOf(uri) : undefined;
  if (uri.scheme !== "file" || !uri.path.endsWith(".rn")) return undefined;
  const folder = await image.sourceFolder();
  if (folder === undefined) return undefined;
  const parts = relative(realPath(folder), realPath(uri.fsPath)).replace(/\.rn$/, "").split(sep);
  const path = parts.map((part) => (part === ".." ? PARENT : part)).join("/");
  return parts[0] !== ".." || (await image.sourcePaths()).includes(path) ? path : undefined;
}
