/** Tells a save that the user asked for from one that Auto Save made. */
import * as vscode from "vscode";
import { openDocument } from "./tabs";

export class SaveReasons {
  private readonly reasons = new Map<string, vscode.TextDocumentSaveReason>();
  private readonly listener: vscode.Disposable;

  constructor(scheme: string) {
    this.listener = vscode.workspace.onWillSaveTextDocument(({ document: { uri }, reason }) => {
      if (uri.scheme === scheme) this.reasons.set(uri.toString(), reason);
    });
  }

  /** Call it once for each write. */
  isAutomatic(uri: vscode.Uri): boolean {
    const reason = this.reasons.get(uri.toString());
    this.reasons.delete(uri.toString());
    if (reason !== undefined) return reason !== vscode.TextDocumentSaveReason.Manual;
    // The saves that Auto Save makes as the window closes are not announced.
    const document = openDocument(uri);
    const setting = vscode.workspace.getConfiguration("files", document).get("autoSave");
    return document?.isDirty === true && setting !== "off";
  }

  dispose(): void {
    this.listener.dispose();
  }
}
