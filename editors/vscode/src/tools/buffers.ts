/** Tells the adapter what the editor's buffers hold, which it cannot read from any file. */
import * as vscode from "vscode";
import { confirm } from "../commands/prompts";
import type { Reporter } from "../report";
import { Delay } from "../support/coalesce";

const QUIET_MS = 100;

interface Request {
  command?: string;
  arguments?: { source?: { path?: string; sourceReference?: number; runaText?: string } };
}

/** The adapter has refused a console command that would have run the saved text of these files. */
interface Unsaved {
  readonly paths: string[];
  readonly command: string;
}

/**
 * Watches one session. The adapter hears of each Rune document that has breakpoints or unsaved
 * edits, so that it binds no breakpoint to the wrong line and retries nothing on old text.
 */
export class BufferTracker implements vscode.DebugAdapterTracker {
  /** The paths that the adapter has been told of, as it spells them. */
  private readonly paths = new Set<string>();
  private readonly edited = new Set<string>();
  private readonly quiet = new Delay(QUIET_MS, () => void this.tellAdapter());
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly session: vscode.DebugSession,
    private readonly report: Reporter,
  ) {
    const note = (document: vscode.TextDocument) => this.note(document);
    this.listeners = [
      vscode.workspace.onDidChangeTextDocument(({ document }) => note(document)),
      vscode.workspace.onDidOpenTextDocument(note),
      vscode.workspace.onDidSaveTextDocument(note),
      vscode.workspace.onDidCloseTextDocument(note),
    ];
  }

  onWillReceiveMessage({ command, arguments: given }: Request): void {
    const source = given?.source;
    if (command !== "setBreakpoints" && command !== "breakpointLocations") return;
    if (source?.path === undefined || source.sourceReference) return;
    this.paths.add(source.path);
    source.runaText = documentAt(source.path)?.getText();
  }

  onDidSendMessage({ event, body }: { event?: string; body?: unknown }): void {
    if (event === "initialized") {
      for (const document of vscode.workspace.textDocuments) this.note(document);
    } else if (event === "runa/unsaved") {
      this.offerToSave(body as Unsaved).catch((error: unknown) =>
        this.report.failure("Debug Console", error),
      );
    }
  }

  onWillStopSession(): void {
    this.quiet.cancel();
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private note({ uri, isDirty, isUntitled }: vscode.TextDocument): void {
    const path = adapterPath(uri);
    if (isDirty && !isUntitled && path.endsWith(".rn")) this.paths.add(path);
    if (!this.paths.has(path)) return;
    this.edited.add(path);
    this.quiet.start();
  }

  private async tellAdapter(): Promise<void> {
    const sent = [...this.edited].map((path) => {
      const text = documentAt(path)?.getText() ?? null;
      return this.session.customRequest("runa/bufferChanged", { path, text });
    });
    this.edited.clear();
    await Promise.allSettled(sent); // the session may be ending
  }

  private async offerToSave({ paths, command }: Unsaved): Promise<void> {
    const documents = paths.flatMap((path) => documentAt(path) ?? []);
    if (documents.length === 0) return;
    const names = documents.map(({ uri }) => uri.path.split("/").at(-1)).join(", ");
    const detail = `${command} runs the saved text.`;
    if (!(await confirm(`Save your edits to ${names} first?`, "Save and Run", detail))) return;
    for (const document of documents) {
      if (document.isDirty && !(await document.save())) return; // the editor has said why
    }
    await this.tellAdapter();
    const request = { expression: command, context: "repl" };
    const { result } = (await this.session.customRequest("evaluate", request)) as {
      result: string;
    };
    vscode.debug.activeDebugConsole.appendLine(result);
  }
}

function adapterPath(uri: vscode.Uri): string {
  return uri.scheme === "file" ? uri.fsPath : uri.toString();
}

function documentAt(path: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(({ uri }) => adapterPath(uri) === path);
}
