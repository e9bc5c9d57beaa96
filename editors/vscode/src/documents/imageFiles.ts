/**
 * What the two file systems share: files whose text lives in the image.
 *
 * An open document follows the image until the user edits it, and a save is judged against the
 * content that the edit began from. When its connection or its subject is gone, it keeps its text.
 */
import * as vscode from "vscode";
import type { Client } from "../client";
import type { Reporter } from "../report";
import { describe } from "../support/errors";
import { sameInEditor, withoutLinks } from "../support/text";
import { Refusal } from "../wire/connection";
import type { Image } from "../wire/image";
import type { Notice, NoticeSource } from "./notices";
import { openDocument, tabsOf } from "./tabs";

export interface Content {
  readonly text: string;
  readonly writable: boolean;
  /** What a compare-and-swap save expects, for files that have one. */
  readonly sourceId?: string;
  /** Why it is not writable. */
  readonly notice?: Notice;
}

interface Entry {
  latest: Content;
  /** A counter for the editor, which reloads a file when this has risen. */
  mtime: number;
  /** Only a refresh announces a change. If reads did, each reload could set off the next. */
  unannounced?: boolean;
  /** What the editor last read. It may be for a comparison, and so prove nothing about a buffer. */
  served?: Content;
  /** What the buffer held when it last had no edits. */
  base?: Content;
}

export type Loss = "disconnected" | "removed";

/** Remembers each file's last text and the text that an edit began from, and announces changes. */
export abstract class ImageFiles implements vscode.FileSystemProvider, NoticeSource {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  private readonly entries = new Map<string, Entry>();
  private readonly registrations: vscode.Disposable[];
  private clock = Date.now();

  constructor(
    private readonly scheme: string,
    protected readonly client: Client,
    protected readonly report: Reporter,
  ) {
    const { workspace } = vscode;
    this.registrations = [
      workspace.registerFileSystemProvider(scheme, this, { isCaseSensitive: true }),
      workspace.onDidOpenTextDocument((document) => this.noteBase(document)),
      workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document.uri.scheme !== scheme) return;
        this.noteBase(document);
        if (document.isDirty)
          this.edited?.(document.uri, this.entries.get(document.uri.toString())?.base);
        else if (contentChanges.length === 0) this.catchUp(document);
      }),
      workspace.onDidSaveTextDocument((document) => this.catchUp(document)),
    ];
    client.follow(() => this.refreshOpenDocuments());
  }

  protected abstract isFile(uri: vscode.Uri): boolean;

  /** The entries of a directory, or undefined if there is none. */
  protected abstract list(
    image: Image,
    uri: vscode.Uri,
  ): Promise<[string, vscode.FileType][] | undefined>;

  protected abstract fetch(image: Image, uri: vscode.Uri): Promise<Content>;

  /** Gives the content as saved. There is no `base` for a new file. */
  protected abstract store(
    image: Image,
    uri: vscode.Uri,
    text: string,
    base: Content | undefined,
  ): Promise<Content>;

  /** The text to keep showing once it can no longer be fetched; undefined if the file is gone. */
  protected abstract remains(uri: vscode.Uri, last: string, cause: Loss): string | undefined;

  /** The text for a tab that was restored from an earlier window, until its image is back. */
  protected abstract placeholder(uri: vscode.Uri): string;

  /** Why a file no longer follows its image, and what can be done about it. */
  protected abstract lossNotice(uri: vscode.Uri, cause: Loss): Notice;

  /** A buffer has edits. There is no `base` if they were restored from an earlier window. */
  protected edited?(uri: vscode.Uri, base: Content | undefined): void;

  /** A buffer has no edits any more. */
  protected settled?(uri: vscode.Uri): void;

  abstract rename(from: vscode.Uri, to: vscode.Uri): Promise<void>;
  abstract delete(uri: vscode.Uri): Promise<void>;

  get schemes(): string[] {
    return [this.scheme];
  }

  async noticeFor(uri: vscode.Uri): Promise<Notice | undefined> {
    return (await this.load(uri)).latest.notice;
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from(); // every open document is followed already
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    // A constant size turns off the editor's own test for a conflicting save. That one misses
    // changes of equal length and offers to overwrite, and the image's test does neither.
    const stat = { ctime: 0, mtime: 0, size: 0 };
    if (!this.isFile(uri)) {
      await this.readDirectory(uri);
      return { ...stat, type: vscode.FileType.Directory };
    }
    const { latest, mtime } = await this.load(uri);
    const permissions = latest.writable ? undefined : vscode.FilePermission.Readonly;
    return { ...stat, type: vscode.FileType.File, mtime, permissions };
  }

  async readDirectory(uri: vscode.Uri): Promise<[string, vscode.FileType][]> {
    const entries = await this.list(this.imageOf(uri), uri).catch((error: unknown) => {
      if (!isMissing(error)) throw error;
    });
    if (!entries) throw vscode.FileSystemError.FileNotFound(uri);
    return entries;
  }

  createDirectory(): void {
    // A directory is only a part of the paths below it.
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    if (!this.isFile(uri)) throw vscode.FileSystemError.FileNotFound(uri);
    const entry = await this.load(uri);
    entry.served = entry.latest;
    if (!openDocument(uri)) entry.base = entry.latest;
    return Buffer.from(entry.latest.text);
  }

  async writeFile(uri: vscode.Uri, bytes: Uint8Array): Promise<void> {
    await this.change(`Saving ${uri.path}`, async () => {
      const text = decode(bytes);
      const entry = this.entries.get(uri.toString());
      const base = entry?.base ?? (openDocument(uri) ? undefined : entry?.latest);
      const saved = await this.store(this.imageOf(uri), uri, text, base);
      this.record(uri, saved).base = saved;
    });
  }

  dispose(): void {
    for (const registration of this.registrations) registration.dispose();
  }

  /** Runs a change for the editor, which shows the error if there is one. */
  protected async change(action: string, perform: () => Promise<void>): Promise<void> {
    try {
      await perform();
    } catch (error) {
      this.report.log.error(`${action}: ${describe(error)}`);
      throw new Error(withoutLinks(describe(error)));
    } finally {
      void this.client.refresh();
    }
  }

  protected imageOf(uri: vscode.Uri): Image {
    const image = this.client.imageOf(uri);
    if (image) return image;
    throw vscode.FileSystemError.Unavailable("Not connected to the image that this file is from.");
  }

  private async load(uri: vscode.Uri): Promise<Entry> {
    const image = this.client.imageOf(uri);
    let cause: Loss = "disconnected";
    if (image) {
      try {
        return this.record(uri, await this.fetch(image, uri));
      } catch (error) {
        if (isMissing(error)) cause = "removed";
        else if (image.isConnected) throw error;
      }
    }
    const last = this.entries.get(uri.toString())?.latest;
    const isRestored = !last && cause === "disconnected" && tabsOf(uri).length > 0;
    const text = isRestored ? this.placeholder(uri) : last && this.remains(uri, last.text, cause);
    if (text !== undefined) {
      const notice = { ...this.lossNotice(uri, cause), isOutdated: true };
      return this.record(uri, { ...last, text, writable: false, notice });
    }
    if (cause === "disconnected") this.imageOf(uri);
    if (!openDocument(uri)) this.entries.delete(uri.toString());
    throw vscode.FileSystemError.FileNotFound(uri);
  }

  private record(uri: vscode.Uri, latest: Content): Entry {
    const entry = this.entries.get(uri.toString()) ?? { latest, mtime: ++this.clock };
    this.entries.set(uri.toString(), entry);
    const differs = entry.latest.text !== latest.text || entry.latest.writable !== latest.writable;
    entry.latest = latest;
    if (differs) Object.assign(entry, { mtime: ++this.clock, unannounced: true });
    return entry;
  }

  private announce(uri: vscode.Uri, entry: Entry): void {
    entry.mtime = ++this.clock;
    entry.unannounced = false;
    this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
  }

  private async refreshOpenDocuments(): Promise<void> {
    const open = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === this.scheme);
    await Promise.all(open.map(({ uri }) => this.refresh(uri)));
  }

  private async refresh(uri: vscode.Uri): Promise<void> {
    try {
      const entry = await this.load(uri);
      if (entry.unannounced) this.announce(uri, entry);
    } catch (error) {
      if (!(error instanceof vscode.FileSystemError)) throw error;
      if (error.code !== "FileNotFound") return;
      const entry = this.entries.get(uri.toString());
      if (entry) entry.unannounced = true; // it may come back with the text that it had
      this.changed.fire([{ type: vscode.FileChangeType.Deleted, uri }]);
    }
  }

  private noteBase(document: vscode.TextDocument): void {
    const entry = this.entries.get(document.uri.toString());
    if (entry?.served && !document.isDirty && sameInEditor(document.getText(), entry.served.text)) {
      entry.base = entry.served;
      this.settled?.(document.uri);
    }
  }

  /** The editor ignores changes while a buffer has edits, so it is told again when they are gone. */
  private catchUp(document: vscode.TextDocument): void {
    if (document.isDirty) return;
    this.settled?.(document.uri);
    const entry = this.entries.get(document.uri.toString());
    if (entry) this.announce(document.uri, entry);
  }
}

function isMissing(error: unknown): boolean {
  const codes = ["unknown_actor", "unknown_source", "invalid_path"];
  return error instanceof Refusal && codes.includes(error.code);
}

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error("The image takes only UTF-8. Save the file with that encoding.");
  }
}
