/** The Image Sources view. */
import * as vscode from "vscode";
import type { Client } from "../client";
import { sourceUri } from "../documents/uris";
import { treeUri } from "../documents/working";
import { folderEntries } from "../support/paths";
import { PARENT } from "../values/labels";
import type { Image } from "../wire/image";

interface Row {
  readonly image: Image;
  readonly uri: vscode.Uri;
  /** Below `source/`. */
  readonly path: string;
  readonly isFolder: boolean;
}

/** Shows the image's source paths as folders and files. */
export class SourcesView implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("runa.sources", { treeDataProvider: this });
  private files: string[] = [];
  private image: Image | undefined;

  constructor(client: Client) {
    client.follow(async ({ sources }) => {
      if (!sources) return;
      const image = client.image;
      const files = (await image?.sourcePaths())?.map((path) => `${path}.rn`) ?? [];
      if (image === this.image && files.join() === this.files.join()) return;
      [this.image, this.files] = [image, files];
      this.view.description = image?.name;
      this.changed.fire(undefined);
    });
  }

  getChildren(parent?: Row): Row[] {
    const image = this.image;
    if (!image) return [];
    const root = sourceUri(image, "").with({ path: "/source" });
    return folderEntries(this.files, parent?.path ?? "").map(({ name, isFolder }) => {
      const path = parent ? `${parent.path}/${name}` : name;
      return { image, uri: vscode.Uri.joinPath(root, path), path, isFolder };
    });
  }

  async getTreeItem({ image, uri, path, isFolder }: Row): Promise<vscode.TreeItem> {
    const opened = isFolder ? undefined : await treeUri(image, path.replace(/\.rn$/, ""));
    const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
    const folderState = this.files.length <= SHOWN_AT_ONCE ? Expanded : Collapsed;
    return Object.assign(new vscode.TreeItem(uri, isFolder ? folderState : None), {
      id: uri.toString(),
      label: path.split("/").at(-1) === PARENT ? ".." : undefined,
      tooltip: `source/${path}`,
      contextValue: isFolder ? "sourceFolder" : "sourceFile",
      command: opened && { command: "vscode.open", title: "Open", arguments: [opened] },
    });
  }

  dispose(): void {
    this.view.dispose();
  }
}

/** Up to this many files, folders start open. */
const SHOWN_AT_ONCE = 12;
