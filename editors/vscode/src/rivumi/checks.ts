/**
 * Works out which text the editor's diagnostics are about.
 *
 * VS Code does not say why diagnostics went away: a closed tab and a stopped server look like a
 * mended file. So a file counts as checked only if its text had changed, and its tab had not closed.
 */
import { statSync } from "node:fs";
import * as vscode from "vscode";

/** The time given to diagnostics of unsaved text, which readers therefore take as stale. */
const UNSAVED = 0;

interface Sighting {
  readonly uri: vscode.Uri;
  readonly sources: ReadonlySet<string>;
  /** The sources whose diagnostics went away after an edit. */
  readonly cleared: ReadonlySet<string>;
  readonly wasInTab: boolean;
  /** Differs once the text does. */
  readonly text: number | undefined;
  readonly at: number;
}

export class Checks {
  private readonly sightings = new Map<string, Sighting>();

  diagnosed(uri: vscode.Uri): void {
    const before = this.sightings.get(uri.toString());
    const sources = new Set(vscode.languages.getDiagnostics(uri).map((item) => item.source ?? ""));
    if (!before && sources.size === 0) return;
    const document = documentInTab(uri);
    const wasInTab = document !== undefined;
    const text = document?.version ?? modifiedAt(uri);
    const sameTab = before?.wasInTab === wasInTab;
    // Closing the tab of a mended file says nothing new, and must not date the check afresh.
    if (before && !sameTab && sources.size + before.sources.size === 0) return;
    const suspects = sameTab && before.text !== text ? before.sources : [];
    const known = sameTab ? before.cleared : [];
    const cleared = new Set([...known, ...suspects].filter((source) => !sources.has(source)));
    const at = document?.isDirty ? UNSAVED : Date.now();
    if (sources.size + cleared.size === 0) this.sightings.delete(uri.toString());
    else this.sightings.set(uri.toString(), { uri, sources, cleared, wasInTab, text, at });
  }

  /** A file that had diagnostics while it was closed keeps them, with no news, when it is opened. */
  opened({ uri, version, isDirty }: vscode.TextDocument): void {
    const sighting = this.sightings.get(uri.toString());
    if (!sighting || sighting.wasInTab || isDirty) return;
    this.sightings.set(uri.toString(), { ...sighting, wasInTab: true, text: version });
  }

  /** What was said of the buffer is from now on about the disk. */
  saved(uri: vscode.Uri): void {
    const sighting = this.sightings.get(uri.toString());
    if (sighting) this.sightings.set(uri.toString(), { ...sighting, at: Date.now() });
  }

  /** When the file's present diagnostics were found. */
  timeOf(uri: vscode.Uri): number {
    if (!this.sightings.has(uri.toString())) this.diagnosed(uri);
    return this.sightings.get(uri.toString())?.at ?? UNSAVED;
  }

  *cleared(): Iterable<{ uri: vscode.Uri; source: string; at: number }> {
    for (const { uri, cleared, at } of this.sightings.values()) {
      if (at !== UNSAVED) for (const source of cleared) yield { uri, source, at };
    }
  }
}

function documentInTab(uri: vscode.Uri): vscode.TextDocument | undefined {
  const isIt = (other: vscode.Uri) => other.toString() === uri.toString();
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.some(({ input }) => input instanceof vscode.TabInputText && isIt(input.uri))
    ? vscode.workspace.textDocuments.find((document) => isIt(document.uri))
    : undefined;
}

function modifiedAt(uri: vscode.Uri): number | undefined {
  try {
    return statSync(uri.fsPath).mtimeMs;
  } catch {
    return undefined;
  }
}
