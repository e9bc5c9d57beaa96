/** The tests that the Testing view lists: one item for each file, with its tests below it. */
import { existsSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Reporter } from "../report";
import { Coalescer, Delay } from "../support/coalesce";
import { describe } from "../support/errors";
import { relativeInside } from "../support/paths";
import { withoutIcons } from "../support/text";
import { findTool } from "../tools/find";
import { type ListedTest, runaTest } from "./command";

const QUIET_MS = 300;
const RUNE_FILES = "**/*.rn";

/** Only a test that takes an image has orders to explore. */
export const TAKES_IMAGE = new vscode.TestTag("image");

/** A test's item, with what `runa test` and the debugger call it. */
export interface Test {
  readonly item: vscode.TestItem;
  readonly folder: vscode.WorkspaceFolder;
  readonly file: string;
  readonly name: string;
}

/** Lists a file's tests when it is opened or changed, and all of them when the view is opened. */
export class TestTree {
  private readonly tests = new WeakMap<vscode.TestItem, Test>();
  /** Files and workspace folders that are to be listed, by their paths. */
  private readonly stale = new Map<string, vscode.Uri>();
  private readonly listings = new Coalescer(() => this.listStale());
  private readonly quiet = new Delay(QUIET_MS, () => void this.listings.run());
  private readonly listeners: vscode.Disposable[];
  private isComplete = false;

  constructor(
    private readonly controller: vscode.TestController,
    private readonly report: Reporter,
  ) {
    const { workspace } = vscode;
    const watcher = workspace.createFileSystemWatcher(RUNE_FILES);
    const changed = (uri: vscode.Uri) => {
      if (this.isComplete || controller.items.get(uri.fsPath)) this.note(uri);
    };
    const opened = (document: vscode.TextDocument) => {
      if (document.languageId === "rune" && document.getText().includes("#[test]")) {
        this.note(document.uri);
      }
    };
    const startAgain = () => {
      workspace.textDocuments.forEach(opened);
      if (this.isComplete) void this.listAll();
    };
    // The editor reports only the folder when a whole one goes.
    const removals = workspace.createFileSystemWatcher("**", true, true, false);
    this.listeners = [
      watcher,
      removals,
      watcher.onDidCreate(changed),
      watcher.onDidChange(changed),
      removals.onDidDelete((uri) => this.forgetAllIn(uri.fsPath)),
      workspace.onDidOpenTextDocument(opened),
      workspace.onDidSaveTextDocument(opened),
      workspace.onDidGrantWorkspaceTrust(startAgain),
      workspace.onDidChangeWorkspaceFolders(({ removed }) => {
        for (const { uri } of removed) this.forgetAllIn(uri.fsPath);
        startAgain();
      }),
    ];
    controller.resolveHandler = controller.refreshHandler = () => this.listAll();
    startAgain();
  }

  /** The tests that a request means, once the edits that have been saved are listed. */
  async chosen({ include, exclude = [], profile }: vscode.TestRunRequest): Promise<Test[]> {
    await (include || this.isComplete ? this.listings.run() : this.listAll());
    const below = (item: vscode.TestItem): Test[] =>
      exclude.includes(item)
        ? []
        : [this.tests.get(item) ?? each(item.children).flatMap(below)].flat();
    const tests = new Set((include ?? each(this.controller.items)).flatMap(below));
    return [...tests].filter(({ item }) => !profile?.tag || item.tags.includes(profile.tag));
  }

  dispose(): void {
    this.quiet.cancel();
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private async listAll(): Promise<void> {
    this.isComplete = true;
    for (const folder of vscode.workspace.workspaceFolders ?? []) {
      const pattern = new vscode.RelativePattern(folder, RUNE_FILES);
      if ((await vscode.workspace.findFiles(pattern, null, 1)).length > 0) this.note(folder.uri);
    }
    await this.listings.run();
  }

  private note(uri: vscode.Uri): void {
    if (uri.scheme !== "file" || !vscode.workspace.isTrusted) return;
    this.stale.set(uri.fsPath, uri);
    this.quiet.restart();
  }

  private async listStale(): Promise<void> {
    const stale = [...this.stale.values()];
    this.stale.clear();
    for (const folder of vscode.workspace.workspaceFolders ?? []) {
      const own = stale.filter((uri) => vscode.workspace.getWorkspaceFolder(uri) === folder);
      const paths = own.map(({ fsPath }) => fsPath).filter(existsSync);
      if (paths.length === 0) continue;
      await this.list(folder, paths).catch((error: unknown) =>
        this.report.log.warn(`The tests of ${folder.name} cannot be listed: ${describe(error)}`),
      );
    }
  }

  private async list(folder: vscode.WorkspaceFolder, paths: string[]): Promise<void> {
    const cwd = folder.uri.fsPath;
    const args = ["--list", ...paths.map((place) => argumentFor(cwd, place))];
    const { tests } = await runaTest<ListedTest>(findTool("runa", folder), cwd, args);
    const byFile = new Map<string, vscode.TestItem[]>();
    for (const listed of tests) {
      const file = path.resolve(cwd, listed.file);
      byFile.set(file, [...(byFile.get(file) ?? []), this.itemFor(folder, file, listed)]);
    }
    for (const place of paths) this.forgetAllIn(place, byFile);
    for (const [file, items] of byFile) {
      const uri = vscode.Uri.file(file);
      const label = withoutIcons(vscode.workspace.asRelativePath(uri));
      const parent =
        this.controller.items.get(file) ?? this.controller.createTestItem(file, label, uri);
      parent.tags = items.some(({ tags }) => tags.length > 0) ? [TAKES_IMAGE] : [];
      parent.children.replace(items);
      this.controller.items.add(parent);
    }
  }

  private itemFor(folder: vscode.WorkspaceFolder, file: string, listed: ListedTest) {
    const { name, line, takes_image } = listed;
    const item =
      this.controller.items.get(file)?.children.get(name) ??
      this.controller.createTestItem(name, name, vscode.Uri.file(file));
    item.range = new vscode.Range(line - 1, 0, line - 1, 0);
    item.tags = takes_image ? [TAKES_IMAGE] : [];
    this.tests.set(item, { item, folder, file, name });
    return item;
  }

  private forgetAllIn(place: string, kept?: ReadonlyMap<string, unknown>): void {
    for (const { id } of each(this.controller.items)) {
      const isInside = id === place || relativeInside(place, id) !== undefined;
      if (isInside && !kept?.has(id)) this.controller.items.delete(id);
    }
  }
}

/** A path as an argument that cannot be taken for an option. */
export function argumentFor(cwd: string, file: string): string {
  return `.${path.sep}${path.relative(cwd, file)}`;
}

function each(items: vscode.TestItemCollection): vscode.TestItem[] {
  return Array.from(items, ([, item]) => item);
}
