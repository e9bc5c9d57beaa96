/** Says above a read-only document why it is so, and offers the way to a writable one. */
import * as vscode from "vscode";
import type { Client } from "../client";
import { withoutIcons } from "../support/text";
import { uriOfTab } from "./tabs";

export interface Notice {
  readonly reason: string;
  readonly remedy?: vscode.Command;
  /** The document no longer follows an image. */
  readonly isOutdated?: boolean;
}

export interface NoticeSource {
  readonly schemes: readonly string[];
  noticeFor(uri: vscode.Uri): Notice | undefined | Promise<Notice | undefined>;
}

/** A notice is a lens on the first line. The tab of an outdated document is also greyed and marked. */
export class Notices implements vscode.CodeLensProvider, vscode.FileDecorationProvider {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeCodeLenses = this.changed.event;
  readonly onDidChangeFileDecorations = this.changed.event;
  private readonly registrations: vscode.Disposable[];
  private shown = "[]";

  constructor(
    client: Client,
    private readonly sources: readonly NoticeSource[],
  ) {
    const selector = sources.flatMap(({ schemes }) => schemes.map((scheme) => ({ scheme })));
    this.registrations = [
      vscode.languages.registerCodeLensProvider(selector, this),
      vscode.window.registerFileDecorationProvider(this),
    ];
    client.follow(() => this.update());
  }

  async provideCodeLenses({ uri }: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const notice = await this.noticeFor(uri);
    if (!notice) return [];
    const icon = notice.isOutdated ? "$(debug-disconnect)" : "$(lock)";
    const reason = { title: `${icon} ${withoutIcons(notice.reason)}`, command: "" };
    const top = new vscode.Range(0, 0, 0, 0);
    return [reason, notice.remedy ?? []].flat().map((command) => new vscode.CodeLens(top, command));
  }

  async provideFileDecoration(uri: vscode.Uri): Promise<vscode.FileDecoration | undefined> {
    if (!openTabs().some((tab) => tab.toString() === uri.toString())) return undefined;
    const notice = await this.noticeFor(uri);
    if (!notice?.isOutdated) return undefined;
    const color = new vscode.ThemeColor("disabledForeground");
    return new vscode.FileDecoration("⊘", notice.reason, color);
  }

  dispose(): void {
    vscode.Disposable.from(...this.registrations).dispose();
  }

  private async noticeFor(uri: vscode.Uri): Promise<Notice | undefined> {
    try {
      return await this.sources.find(({ schemes }) => schemes.includes(uri.scheme))?.noticeFor(uri);
    } catch {
      return undefined; // the document itself cannot be read, and shows why
    }
  }

  /** Redraws only after a change, since lenses that are asked for again and again never settle. */
  private async update(): Promise<void> {
    const notices = await Promise.all(openTabs().map((uri) => this.noticeFor(uri)));
    const shown = JSON.stringify(notices.flatMap((notice) => notice?.reason ?? []));
    if (shown !== this.shown) this.changed.fire(undefined);
    this.shown = shown;
  }
}

function openTabs(): vscode.Uri[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) =>
    tabs.flatMap((tab) => uriOfTab(tab) ?? []),
  );
}
