/** The Failures and Dead Letters view: what went wrong in the image, newest first. */
import * as vscode from "vscode";
import type { Client } from "../client";
import { failureLabels, letterLabels } from "../values/labels";
import type { DeadLetter, Image } from "../wire/image";
import type { KeptFailure } from "../wire/protocol";

export interface FailureRow {
  readonly image: Image;
  readonly failure: KeptFailure;
}

export interface LetterRow {
  readonly image: Image;
  readonly letter: DeadLetter;
}

interface Group {
  readonly title: string;
  readonly rows: (image: Image) => Promise<(FailureRow | LetterRow)[]>;
  total: number;
  /** Differs whenever its rows do. */
  version: string;
}

type Row = Group | FailureRow | LetterRow;

const MAX_SHOWN = 100;

export async function failureRows(image: Image): Promise<FailureRow[]> {
  const { failures } = await image.read("list_failures", {});
  return failures.slice(0, MAX_SHOWN).map((failure) => ({ image, failure }));
}

export async function letterRows(image: Image): Promise<LetterRow[]> {
  return (await image.newestDeadLetters(MAX_SHOWN)).map((letter) => ({ image, letter }));
}

/** Redraws a group only when it has changed, and asks for nothing while out of sight. */
export class LossesView implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("runa.losses", { treeDataProvider: this });
  private readonly failures: Group = {
    title: "Failures",
    rows: failureRows,
    total: 0,
    version: "",
  };
  private readonly letters: Group = {
    title: "Dead Letters",
    rows: letterRows,
    total: 0,
    version: "",
  };

  constructor(private readonly client: Client) {
    client.follow(async () => {
      if (this.view.visible) await this.update();
    });
    this.view.onDidChangeVisibility(() => void client.refresh({ actors: true, sources: false }));
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    const { image } = this.client;
    if (!parent) return [this.failures, this.letters].filter(({ total }) => total > 0);
    try {
      return image && "rows" in parent ? await parent.rows(image) : [];
    } catch (error) {
      if (image?.isConnected) throw error;
      return [];
    }
  }

  getTreeItem(row: Row): vscode.TreeItem {
    if ("rows" in row) {
      const total = row.total.toLocaleString("en-US");
      const item = new vscode.TreeItem(row.title, vscode.TreeItemCollapsibleState.Expanded);
      const description = row.total > MAX_SHOWN ? `the last ${MAX_SHOWN} of ${total}` : total;
      return Object.assign(item, { id: row.title, description });
    }
    if ("failure" in row) {
      const color = row.failure.still_failed ? new vscode.ThemeColor("errorForeground") : undefined;
      const { label, description, detail } = failureLabels(row.failure);
      const iconPath = new vscode.ThemeIcon("error", color);
      const item = { id: row.failure.id, description, tooltip: detail, iconPath };
      return Object.assign(new vscode.TreeItem(label), item, { contextValue: "failure" });
    }
    const { label, description, detail } = letterLabels(row.letter);
    const command = { command: "runa.openDeadLetter", title: "Open", arguments: [row] };
    const iconPath = new vscode.ThemeIcon("mail");
    const item = { description, tooltip: detail, iconPath, command };
    return Object.assign(new vscode.TreeItem(label), item, { contextValue: "letter" });
  }

  dispose(): void {
    this.view.dispose();
  }

  private async update(): Promise<void> {
    const { image } = this.client;
    const failures = (await image?.read("list_failures", {}))?.failures ?? [];
    const letters = await image?.read("list_dead_letters", { offset: 0, limit: 0 });
    const before = this.failures.version + this.letters.version;
    this.failures.total = failures.length;
    this.failures.version = JSON.stringify([
      image?.id,
      failures.map((f) => [f.id, f.still_failed]),
    ]);
    this.letters.total = letters?.total ?? 0;
    this.letters.version = JSON.stringify(letters ?? null);
    if (before !== this.failures.version + this.letters.version) this.changed.fire(undefined);
  }
}
