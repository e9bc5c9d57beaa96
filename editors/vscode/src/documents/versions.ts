/** Texts that never change: committed revisions, dead letters, and the code that an actor has loaded. */
import * as vscode from "vscode";
import { sameInEditor } from "../support/text";
import { printDocument } from "../values/json";
import { letterLabels } from "../values/labels";
import type { DeadLetter, Image } from "../wire/image";
import type { Location, SourceText } from "../wire/protocol";
import type { Notice, NoticeSource } from "./notices";
import { LOADED_SCHEME, REVISION_SCHEME, versionUri } from "./uris";
import { workingUri } from "./working";

const FORGOTTEN = "// This text was kept only until the window closed.\n";

interface Version {
  readonly text: string;
  readonly notice: Notice;
}

/**
 * Opens old texts read-only. Loaded code that still equals the working source opens as that
 * source, where the user can edit it and has their breakpoints.
 */
export class Versions implements vscode.TextDocumentContentProvider, NoticeSource {
  readonly schemes = [REVISION_SCHEME, LOADED_SCHEME];
  private readonly versions = new Map<string, Version>();
  private readonly highlight = vscode.window.createTextEditorDecorationType({
    backgroundColor: new vscode.ThemeColor("editor.stackFrameHighlightBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
  });
  private readonly registrations = [
    ...this.schemes.map((scheme) =>
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
    ),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.isDirty && document.languageId === "rune") this.clearHighlight();
    }),
  ];

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.versions.get(uri.toString())?.text ?? FORGOTTEN;
  }

  noticeFor(uri: vscode.Uri): Notice | undefined {
    return this.versions.get(uri.toString())?.notice;
  }

  async revision(image: Image, path: string, revision: string): Promise<vscode.Uri> {
    // A source that is deleted and made again can reuse a revision's name, but not its hash.
    const { text, source_id } = await image.call("read_source", { path, revision });
    const uri = versionUri(REVISION_SCHEME, image, revision, path).with({ query: source_id });
    const reason = `Read-only: this is revision ${revision}`;
    return this.keep(uri, text, reason, await workingUri(image, path));
  }

  deadLetter(image: Image, letter: DeadLetter): vscode.Uri {
    const path = `/${letter.message_id}/dead letter.json`;
    const uri = vscode.Uri.from({ scheme: REVISION_SCHEME, authority: image.id, path });
    const { label, detail } = letterLabels(letter);
    const remedy = {
      title: "Resend...",
      command: "runa.resendDeadLetter",
      arguments: [{ image, letter }],
    };
    const notice = { reason: `Read-only: a dead letter ${label} · ${detail}`, remedy };
    this.versions.set(uri.toString(), { text: printDocument(letter.message), notice });
    return uri;
  }

  /** Opens the loaded text with that source id or implementation id. */
  async showLoaded(
    image: Image,
    id: string,
    path: string,
    known: readonly SourceText[] = [],
    options?: vscode.TextDocumentShowOptions,
  ): Promise<vscode.TextEditor> {
    const source =
      known.find(({ source_id }) => source_id === id) ??
      (await image.read("debug_sources", { source_id: id })).sources[0];
    if (!source) throw new Error(`The image no longer has that version of ${path}.`);
    const working = await vscode.workspace
      .openTextDocument(await workingUri(image, path))
      .then(undefined, () => undefined); // it has been deleted
    if (working && sameInEditor(working.getText(), source.text)) {
      return vscode.window.showTextDocument(working, options);
    }
    const uri = versionUri(LOADED_SCHEME, image, source.source_id, path);
    const reason = "Read-only: this is the code that was loaded, and the source has changed since";
    return vscode.window.showTextDocument(
      this.keep(uri, source.text, reason, working?.uri),
      options,
    );
  }

  async showLocation(
    image: Image,
    location: Location,
    known?: readonly SourceText[],
    options?: vscode.TextDocumentShowOptions,
  ): Promise<vscode.Uri> {
    const { source_id, path, line, column, end_line, end_column } = location;
    const range = new vscode.Range(line - 1, column - 1, end_line - 1, end_column - 1);
    const editor = await this.showLoaded(image, source_id, path, known, options);
    this.clearHighlight();
    editor.selection = new vscode.Selection(range.start, range.start);
    editor.setDecorations(this.highlight, [range]);
    editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    return editor.document.uri;
  }

  clearHighlight(): void {
    for (const editor of vscode.window.visibleTextEditors)
      editor.setDecorations(this.highlight, []);
  }

  dispose(): void {
    vscode.Disposable.from(this.highlight, ...this.registrations).dispose();
  }

  private keep(uri: vscode.Uri, text: string, reason: string, working?: vscode.Uri): vscode.Uri {
    const title = "Open the Working Source";
    const remedy = working && { title, command: "vscode.open", arguments: [working] };
    this.versions.set(uri.toString(), { text, notice: { reason, remedy } });
    return uri;
  }
}
