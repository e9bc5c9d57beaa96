/**
 * Checks the image's open documents with the image's own compiler.
 *
 * The language server sees the same documents. What it finds comes through here too, so that a
 * problem shows once, and only while its document's connection lasts.
 */
import * as vscode from "vscode";
import type { Client } from "../client";
import type { Reporter } from "../report";
import { Coalescer, Delay } from "../support/coalesce";
import { describe } from "../support/errors";
import type { Image } from "../wire/image";
import type { Problem } from "../wire/protocol";
import { openDocument, tabsOf, uriOfTab } from "./tabs";
import { actorFileOf, sourcePathOf } from "./uris";

const DEBOUNCE_MS = 300;

interface Watched {
  readonly document: vscode.TextDocument;
  readonly image: Image;
  readonly debounce: Delay;
  fromImage: vscode.Diagnostic[];
  fromLanguageServer: vscode.Diagnostic[];
  failure?: string;
}

/** Asks the image about each open source or behavior a moment after it changes. */
export class ImageDiagnostics {
  private readonly collection = vscode.languages.createDiagnosticCollection("runa-image");
  private readonly watched = new Map<string, Watched>();
  private readonly waiting = new Set<Watched>();
  private readonly checks = new Coalescer(() => this.checkWaiting());
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly client: Client,
    private readonly report: Reporter,
  ) {
    const { workspace } = vscode;
    this.listeners = [
      workspace.onDidOpenTextDocument((document) => this.watch(document)),
      workspace.onDidCloseTextDocument(({ uri }) => this.forget(uri.toString())),
      workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0)
          this.watched.get(document.uri.toString())?.debounce.restart();
      }),
      client.onDidChangeImages(() => {
        for (const [key, { image }] of this.watched) if (!image.isConnected) this.forget(key);
        for (const document of workspace.textDocuments) {
          if (tabsOf(document.uri).length > 0) this.watch(document);
        }
      }),
      vscode.window.tabGroups.onDidChangeTabs(({ opened, closed }) => {
        for (const uri of [...opened, ...closed].flatMap((tab) => uriOfTab(tab) ?? [])) {
          const document = openDocument(uri);
          if (tabsOf(uri).length === 0) this.forget(uri.toString());
          else if (document) this.watch(document);
        }
      }),
    ];
    // A document can depend on other sources, through `mod`.
    client.follow(async ({ sources }) => {
      if (sources) for (const watched of this.watched.values()) watched.debounce.start();
      return Promise.resolve();
    });
  }

  acceptFromLanguageServer(uri: vscode.Uri, diagnostics: vscode.Diagnostic[]): void {
    const watched = this.watched.get(uri.toString());
    if (!watched) return;
    watched.fromLanguageServer = diagnostics;
    this.publish(watched);
  }

  forgetLanguageServer(): void {
    for (const { document } of this.watched.values())
      this.acceptFromLanguageServer(document.uri, []);
  }

  dispose(): void {
    for (const key of this.watched.keys()) this.forget(key);
    vscode.Disposable.from(this.collection, ...this.listeners).dispose();
  }

  private watch(document: vscode.TextDocument): void {
    const [{ uri }, image] = [document, this.client.imageOf(document.uri)];
    const isCode = sourcePathOf(uri) !== undefined || actorFileOf(uri)?.file === "behavior";
    if (!isCode || !image || this.watched.has(uri.toString())) return;
    const check = () => {
      this.waiting.add(watched);
      void this.checks.run();
    };
    const debounce = new Delay(DEBOUNCE_MS, check);
    const watched: Watched = { document, image, debounce, fromImage: [], fromLanguageServer: [] };
    this.watched.set(uri.toString(), watched);
    check();
  }

  private forget(key: string): void {
    const watched = this.watched.get(key);
    if (!watched) return;
    watched.debounce.cancel();
    this.watched.delete(key);
    this.waiting.delete(watched);
    this.collection.delete(watched.document.uri);
  }

  private async checkWaiting(): Promise<void> {
    for (const watched of this.waiting) {
      this.waiting.delete(watched);
      const { document, image } = watched;
      const version = document.version;
      const isCurrent = () =>
        this.watched.get(document.uri.toString()) === watched && document.version === version;
      try {
        const params = { text: document.getText(), path: await pathFor(image, document.uri) };
        const { diagnostics } = await image.call("validate_source", params);
        if (!isCurrent()) continue;
        watched.fromImage = diagnostics.map(toDiagnostic);
        watched.failure = undefined;
        this.publish(watched);
      } catch (error) {
        if (!isCurrent() || watched.failure === describe(error)) continue;
        watched.failure = describe(error);
        this.report.failure(`Checking ${document.uri.path}`, error);
      }
    }
  }

  /** Of two equal diagnostics the language server's stays, since its quick fixes need it. */
  private publish({ document, fromImage, fromLanguageServer }: Watched): void {
    const distinct = new Map<string, vscode.Diagnostic>();
    for (const item of [...fromImage, ...fromLanguageServer]) {
      const { line, character } = item.range.start;
      distinct.set(`${line}:${character}:${item.message}`, item);
    }
    this.collection.set(document.uri, [...distinct.values()]);
  }
}

/** Where the text would live, which says where its modules are. */
async function pathFor(image: Image, uri: vscode.Uri): Promise<string | undefined> {
  const actor_ref = actorFileOf(uri)?.ref;
  if (actor_ref === undefined) return sourcePathOf(uri);
  return (await image.read("get_behavior", { actor_ref }).catch(() => undefined))?.path;
}

function toDiagnostic({ severity, code, message, range }: Problem): vscode.Diagnostic {
  const origin = { line: 0, character: 0 };
  const { start, end } = range ?? { start: origin, end: origin };
  const diagnostic = new vscode.Diagnostic(
    new vscode.Range(start.line, start.character, end.line, end.character),
    message,
    severity === "error" ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning,
  );
  return Object.assign(diagnostic, { code, source: "runa" });
}
