/**
 * Which text each unsaved source began from.
 *
 * The editor restores unsaved edits after a reload or a restart without reading their file, so
 * this is kept as long as they are: in the workspace's storage.
 */
import type * as vscode from "vscode";

const PREFIX = "origin:";

export class Origins {
  constructor(private readonly storage: vscode.Memento) {}

  sourceIdOf(uri: vscode.Uri): string | undefined {
    return this.storage.get<string>(PREFIX + uri.toString());
  }

  /** With no `sourceId`, it forgets. */
  keep(uri: vscode.Uri, sourceId: string | undefined): void {
    if (sourceId !== this.sourceIdOf(uri))
      void this.storage.update(PREFIX + uri.toString(), sourceId);
  }
}
