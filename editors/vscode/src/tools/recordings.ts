/** Opening a `.runa` file debugs it. */
import * as vscode from "vscode";
import type { Reporter } from "../report";
import { recordingLaunch, WITHOUT_SAVING } from "./launching";

/** The file's tab closes once the session has started, so a restored window starts none again. */
export function openRecordings(report: Reporter): vscode.Disposable {
  const debug = async (uri: vscode.Uri) => {
    if (uri.scheme !== "file") throw new Error("Save it as a file first.");
    const folder = vscode.workspace.getWorkspaceFolder(uri);
    await vscode.debug.startDebugging(folder, recordingLaunch(uri.fsPath), WITHOUT_SAVING);
  };
  const provider: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
    resolveCustomEditor({ uri }, panel) {
      panel.webview.html = `<!DOCTYPE html>
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'">
        <p>Opening the recording in the debugger…</p>`;
      void debug(uri)
        .catch((error: unknown) => report.failure("Opening the recording", error))
        .finally(() => void panel.dispose());
    },
  };
  return vscode.window.registerCustomEditorProvider("runa.recording", provider);
}
