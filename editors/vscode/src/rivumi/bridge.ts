/** Tells the Rivumi coding agent which diagnostics exist and where the user is looking. */
import { realpath } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";
import type { Client } from "../client";
import { SOURCE_SCHEME } from "../documents/uris";
import { Coalescer, Delay } from "../support/coalesce";
import { describe } from "../support/errors";
import { Checks } from "./checks";
import { hasAgentFolder, projectPath, withdrawSnapshots, writeSnapshots } from "./files";
import { AgentLink, attachUrl, type IdeContext } from "./link";
import {
  type Check,
  type Diagnostic,
  type DiagnosticsSnapshot,
  diagnosticsSnapshot,
  type OpenFile,
  type OpenFilesSnapshot,
  openFilesSnapshot,
} from "./snapshots";

const SECTION = "rivumi.ideContext";
const QUIET_MS = 250;
const RETRY_MS = 10_000;

export class RivumiBridge {
  private readonly pushes = new Coalescer(() => this.push());
  private readonly quiet = new Delay(QUIET_MS, () => this.pushInBackground());
  private readonly retry = new Delay(RETRY_MS, () => this.pushInBackground());
  private readonly checks = new Checks();
  private readonly listeners: vscode.Disposable[];
  private link: AgentLink | undefined;
  private writtenRoot: string | undefined;
  private lastProblem: string | undefined;
  private forced = false;
  private closed = false;

  constructor(
    private readonly client: Client,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const changed = () => this.quiet.restart();
    this.listeners = [
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        for (const uri of uris) this.checks.diagnosed(uri);
        changed();
      }),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        this.checks.saved(uri);
        changed();
      }),
      client.onDidChangeImages(changed),
      vscode.window.onDidChangeVisibleTextEditors((editors) => {
        for (const { document } of editors) this.checks.opened(document);
        changed();
      }),
      vscode.window.onDidChangeActiveTextEditor(changed),
      vscode.window.onDidChangeTextEditorSelection(changed),
      // Of two windows on one folder, the one in front says where the user is looking.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && changed()),
      vscode.workspace.onDidChangeWorkspaceFolders(changed),
      vscode.workspace.onDidGrantWorkspaceTrust(changed),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration(SECTION)) changed();
      }),
    ];
    changed();
  }

  /** Resolves once the files are written and the agent, if there is one, has acknowledged. */
  async pushNow(): Promise<void> {
    if ((await enabledRoot()) === undefined) {
      throw new Error(
        "Rivumi context is off. It needs a trusted workspace whose first folder has .rivumi/ " +
          `or .looplane/, or ${SECTION}.enabled set to true.`,
      );
    }
    this.forced = true;
    await this.pushes.run();
  }

  /** Withdraws what this editor reported: once it is gone, nobody keeps that true. */
  async close(): Promise<void> {
    this.closed = true;
    for (const listener of this.listeners) listener.dispose();
    this.quiet.cancel();
    await this.pushes.run().catch((error: unknown) => this.log.warn(describe(error)));
    this.retry.cancel();
  }

  private pushInBackground(): void {
    this.pushes.run().then(
      () => (this.lastProblem = undefined),
      (error: unknown) => {
        const problem = describe(error);
        if (problem !== this.lastProblem) this.log.warn(`Rivumi context: ${problem}`);
        this.lastProblem = problem;
        if (!this.closed) this.retry.start(); // the agent may start later than the editor
      },
    );
  }

  private async push(): Promise<void> {
    const force = this.forced;
    this.forced = false;
    const root = this.closed ? undefined : await enabledRoot();
    if (root !== this.writtenRoot) await this.withdraw();
    if (root === undefined) return;
    this.writtenRoot = root;
    const openFiles = await this.collectOpenFiles(root);
    const diagnostics = await writeSnapshots(root, await this.collectDiagnostics(root), openFiles);
    await this.send({ diagnostics, open_files: openFiles }, force);
  }

  private async withdraw(): Promise<void> {
    const root = this.writtenRoot;
    this.writtenRoot = undefined;
    this.dropLink();
    if (root !== undefined) await withdrawSnapshots(root);
  }

  private async send(context: IdeContext, force: boolean): Promise<void> {
    const setting = vscode.workspace.getConfiguration(SECTION).get("webSocketUrl", "").trim();
    const url = setting && attachUrl(setting);
    if (url !== this.link?.url) this.dropLink();
    if (url) await (this.link ??= new AgentLink(url)).push(context, force);
  }

  private dropLink(): void {
    this.link?.close();
    this.link = undefined;
  }

  private async collectDiagnostics(root: string): Promise<DiagnosticsSnapshot> {
    const diagnostics: Diagnostic[] = [];
    const times: number[] = [];
    for (const [uri, items] of vscode.languages.getDiagnostics()) {
      const path = items.length > 0 ? await this.pathOf(root, uri) : undefined;
      if (path === undefined) continue;
      for (const { range, severity, message, source, code } of items) {
        const plainCode = typeof code === "object" ? (code as typeof code | null)?.value : code;
        diagnostics.push({ path, range, severity: severity + 1, message, source, code: plainCode });
        times.push(this.checks.timeOf(uri));
      }
    }
    const checked: Check[] = [];
    for (const { uri, source, at } of this.checks.cleared()) {
      const path = await this.pathOf(root, uri);
      if (path !== undefined) checked.push({ path, source, at });
    }
    return diagnosticsSnapshot([{ diagnostics, checked_at: times, omitted: {}, checked }]);
  }

  private async collectOpenFiles(root: string): Promise<OpenFilesSnapshot> {
    const files: OpenFile[] = [];
    for (const editor of vscode.window.visibleTextEditors) {
      const path = await this.pathOf(root, editor.document.uri);
      if (path === undefined) continue;
      const { selection } = editor;
      files.push({
        path,
        active: editor === vscode.window.activeTextEditor,
        cursor: selection.active,
        selection: selection.isEmpty ? undefined : selection,
      });
    }
    return openFilesSnapshot(files);
  }

  /** The project's file behind a document, which may have been opened from Image Sources. */
  private async pathOf(root: string, uri: vscode.Uri): Promise<string | undefined> {
    const image = uri.scheme === SOURCE_SCHEME ? this.client.imageOf(uri) : undefined;
    if (image) {
      const served = (await image.info().catch(() => undefined))?.root;
      return served ? projectPath(await realpath(root), join(served, uri.path)) : undefined;
    }
    const path = uri.scheme === "file" ? await projectPath(root, uri.fsPath) : undefined;
    // Reporting on the bridge's own files would change them, without end.
    return /^\.(rivumi|looplane\/ide)\//.test(path ?? "") ? undefined : path;
  }
}

/** The first workspace folder, if context may be written there. */
async function enabledRoot(): Promise<string | undefined> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  if (!vscode.workspace.isTrusted || folder?.scheme !== "file") return undefined;
  const enabled = vscode.workspace.getConfiguration(SECTION).get<boolean | null>("enabled");
  return (enabled ?? (await hasAgentFolder(folder.fsPath))) ? folder.fsPath : undefined;
}
