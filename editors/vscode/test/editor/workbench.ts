/** The editor as a user meets it: rows, menus, prompts and notifications. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Locator, Page } from "playwright-core";
import * as vscode from "vscode";

const PATIENCE_MS = 20_000;
const RETRY_MS = 3000;
const REPAINT_MS = 700;
const THEMES = [
  ["Default Light Modern", "vs", "-light"],
  ["Default Dark Modern", "vs-dark", ""],
] as const;

/** Retries a check until it passes. The editor has no event for most of what it draws. */
export async function eventually<T>(
  check: () => T | PromiseLike<T>,
  patienceMs = PATIENCE_MS,
): Promise<T> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}

/** Waits until a document's text is, or matches, what is expected. */
export function shows(document: vscode.TextDocument, expected: string | RegExp): Promise<void> {
  return eventually(() => {
    if (typeof expected === "string") assert.equal(document.getText(), expected);
    else assert.match(document.getText(), expected);
  });
}

/** Waits until the active editor's URI matches. */
export function activeEditor(uri: RegExp): Promise<vscode.TextEditor> {
  return eventually(() => {
    const editor = vscode.window.activeTextEditor;
    assert.ok(editor);
    assert.match(editor.document.uri.toString(true), uri);
    return editor;
  });
}

/** Waits until the active tab compares two documents. */
export function activeComparison(): Promise<vscode.TabInputTextDiff> {
  return eventually(() => {
    const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
    assert.ok(input instanceof vscode.TabInputTextDiff);
    return input;
  });
}

export async function cursorIsOn(uri: RegExp, line: number): Promise<vscode.TextDocument> {
  const editor = await activeEditor(uri);
  await eventually(() => assert.equal(editor.selection.active.line + 1, line));
  return editor.document;
}

export function sessionEnds(): Promise<void> {
  return eventually(() => assert.equal(vscode.debug.activeDebugSession, undefined));
}

export async function open(uri: vscode.Uri): Promise<vscode.TextDocument> {
  return (await vscode.window.showTextDocument(uri, { preview: false })).document;
}

/** Replaces a part of a document, once the editor lets it be edited. */
export async function edit(document: vscode.TextDocument, from: string | RegExp, to: string) {
  await becomesWritable(document, true);
  const editor = await vscode.window.showTextDocument(document, { preview: false });
  // An editor that has not yet heard that it may write drops the edit without a word.
  await eventually(async () => {
    const text = document.getText().replace(from, () => to);
    const everything = new vscode.Range(0, 0, document.lineCount, 0);
    assert.ok(await editor.edit((builder) => builder.replace(everything, text)));
    assert.equal(document.getText(), text);
  });
}

export function becomesWritable(document: vscode.TextDocument, writable: boolean): Promise<void> {
  return eventually(async () => {
    const { permissions } = await vscode.workspace.fs.stat(document.uri);
    assert.equal(!permissions, writable, `${document.uri.path} writable`);
  });
}

export function breakAt(uri: vscode.Uri, line: number): vscode.Breakpoint {
  const place = new vscode.Location(uri, new vscode.Position(line - 1, 0));
  const breakpoint = new vscode.SourceBreakpoint(place);
  vscode.debug.addBreakpoints([breakpoint]);
  return breakpoint;
}

/** Waits until the editor marks that line as the one about to run. */
export async function stopsAt(ui: Workbench, line: number): Promise<void> {
  await eventually(async () => {
    assert.equal(vscode.window.activeTextEditor?.selection.active.line, line - 1);
    assert.ok(vscode.debug.activeStackItem instanceof vscode.DebugStackFrame);
    assert.ok(await ui.page.locator(".debug-top-stack-frame-line").count());
  });
}

export class Workbench {
  private readonly unused: Map<string, string>;

  constructor(
    readonly page: Page,
    private readonly takesPictures: boolean,
  ) {
    page.setDefaultTimeout(PATIENCE_MS);
    const { contributes } = vscode.extensions.getExtension("runa.runa")?.packageJSON as {
      contributes: { commands: { command: string; title: string }[] };
    };
    this.unused = new Map(contributes.commands.map(({ command, title }) => [command, title]));
  }

  commandsNeverRun(): string[] {
    return [...this.unused.keys()];
  }

  async run<T = unknown>(command: string, ...args: unknown[]): Promise<T> {
    this.unused.delete(command);
    const stuck = sleep(2 * PATIENCE_MS).then(() => assert.fail(`${command} did not finish`));
    return Promise.race([vscode.commands.executeCommand<T>(command, ...args), stuck]);
  }

  pane(title: string): Locator {
    return this.page.locator(".pane", { has: this.page.locator(`h3.title:text-is("${title}")`) });
  }

  row(pane: string, text: string | RegExp): Locator {
    return this.pane(pane).locator(".monaco-list-row", { hasText: text }).first();
  }

  async menu(row: Locator, title: string): Promise<void> {
    await row.click({ button: "right", position: { x: 60, y: 10 } });
    await this.page.getByRole("menuitem", { name: title, exact: true }).hover();
    await this.page.keyboard.press("Enter");
    this.used(title);
  }

  /** Clicks a button of a toolbar or a welcome view. */
  async press(pane: string, title: string): Promise<void> {
    await this.pane(pane).hover();
    await this.pane(pane).getByRole("button", { name: title, exact: true }).first().click();
    this.used(title);
  }

  async clickStatus(text: string): Promise<void> {
    await this.page.locator(".statusbar-item[id^='runa.runa']", { hasText: text }).click();
  }

  /** The input field of the prompt with that title. */
  prompt(title: string | RegExp): Locator {
    const has = this.page.locator(".quick-input-title", { hasText: title });
    return this.page
      .locator(".quick-input-widget:visible", { has })
      .locator(".quick-input-box input");
  }

  async answer(title: string | RegExp, text: string): Promise<void> {
    await this.prompt(title).fill(text);
    await this.prompt(title).press("Enter");
  }

  /** The rows of the open picker that hold this text. */
  offered(text: string | RegExp): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row:visible", { hasText: text });
  }

  async choose(text: string | RegExp): Promise<void> {
    await this.offered(text).first().click();
  }

  async dialog(question: RegExp, button: string): Promise<void> {
    const box = this.page.locator(".monaco-dialog-box", { hasText: question });
    await box.getByRole("button", { name: button, exact: true }).click();
  }

  /** Waits for a notification, and clears them all. Toasts may be held back, but not the list. */
  async notified(text: RegExp): Promise<void> {
    await this.run("notifications.showList");
    await this.page
      .locator(".notifications-center .monaco-list-row", { hasText: text })
      .first()
      .waitFor();
    await this.run("notifications.clearAll");
    await this.run("notifications.hideList");
  }

  lens(text: string): Locator {
    return this.page.locator(".codelens-decoration:visible > *", { hasText: text });
  }

  /**
   * Clicks a lens until `checkEffect` passes. Whenever a provider of lenses comes or goes, the editor
   * hides them all and redraws them as dead text, so neither a click nor a lens's absence is proof.
   */
  async followLens(text: string, checkEffect: () => unknown): Promise<void> {
    const link = this.lens(text).and(this.page.locator("a"));
    await eventually(async () => {
      if (await link.count()) await link.click({ timeout: RETRY_MS });
      await eventually(checkEffect, RETRY_MS);
    });
  }

  /** Waits for a line of the Debug Console. */
  async consoleSays(text: RegExp): Promise<void> {
    await this.run("workbench.panel.repl.view.focus");
    await this.page.locator(".repl").getByText(text).first().waitFor();
  }

  /** Types a line into the Debug Console. */
  async enter(line: string): Promise<void> {
    await this.run("workbench.panel.repl.view.focus");
    await this.page.locator(".repl-input-wrapper .monaco-editor.focused").waitFor();
    await this.page.keyboard.insertText(line);
    await this.page.locator(".repl-input-wrapper .view-line", { hasText: /\S/ }).waitFor();
    await this.run("repl.action.acceptInput");
  }

  /** The contents of the Message Flow view, which lie two frames deep. */
  flow(selector: string): Locator {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame").locator(selector);
  }

  async screenshot(name: string): Promise<string> {
    const path = `${__dirname}/${name}.png`;
    await this.page.screenshot({ path });
    return path;
  }

  /** Takes the window in a dark and a light theme, if pictures were asked for. */
  async screenshots(name: string): Promise<void> {
    if (!this.takesPictures) return;
    const settings = vscode.workspace.getConfiguration("workbench");
    for (const [theme, marker, suffix] of THEMES) {
      await settings.update("colorTheme", theme, vscode.ConfigurationTarget.Global);
      await this.page.locator(`.monaco-workbench.${marker}`).waitFor();
      await sleep(REPAINT_MS);
      await this.screenshot(name + suffix);
    }
  }

  /** Notes that the command with that title has been run. */
  used(title: string): void {
    for (const [command, known] of this.unused) if (known === title) this.unused.delete(command);
  }
}
