/**
 * The Actors view.
 *
 * A large image is shown in pages, and only open pages are fetched. Rows keep their identity, and
 * only those that changed are redrawn, so that a menu stays usable while actors run.
 */
import * as vscode from "vscode";
import type { Client } from "../client";
import { filesOf } from "../documents/actorFiles";
import { actorUri } from "../documents/uris";
import { plural } from "../support/text";
import { actorName, actorStatus, actorTooltip } from "../values/labels";
import type { Image } from "../wire/image";
import type { ActorSummary, Status } from "../wire/protocol";

const PAGE_SIZE = 200;

const ICONS: Record<Status, [icon: string, color?: string]> = {
  idle: ["circle-outline"],
  running: ["play-circle", "debugIcon.startForeground"],
  suspended: ["clock", "charts.blue"],
  paused: ["debug-pause", "charts.yellow"],
  failed: ["error", "errorForeground"],
};

interface PageRow {
  readonly kind: "page";
  readonly image: Image;
  readonly offset: number;
  readonly search: string;
  isOpen: boolean;
  /** Undefined until it is first fetched. */
  actors?: ActorRow[];
}

interface ActorRow {
  readonly kind: "actor";
  readonly image: Image;
  /** That of its page. */
  readonly offset: number;
  readonly actor_ref: string;
  summary: ActorSummary;
}

interface FileRow {
  readonly kind: "file";
  readonly uri: vscode.Uri;
}

type Row = PageRow | ActorRow | FileRow;

/** Lists the actors that match the filter, each as a folder of its files. */
export class ActorsView implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view = vscode.window.createTreeView("runa.actors", { treeDataProvider: this });
  private isFiltered = false;
  private pages: PageRow[] = [];
  /** Words that an actor's name, source or status must match. */
  filter = "";

  constructor(private readonly client: Client) {
    // A change of sources counts too, since it can make an actor stale.
    client.follow(async () => {
      if (this.view.visible || this.pages[0]?.image !== client.image) await this.update();
    });
    const refresh = () => void client.refresh({ actors: true, sources: false });
    this.view.onDidChangeVisibility(refresh);
    this.view.onDidExpandElement(({ element }) => {
      if (element.kind !== "page") return;
      element.isOpen = true;
      refresh();
    });
    this.view.onDidCollapseElement(({ element }) => {
      if (element.kind === "page") element.isOpen = false;
    });
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    switch (parent?.kind) {
      case undefined:
        return this.pages.length === 1 ? (this.pages[0]?.actors ?? []) : this.pages;
      case "page":
        await fill(parent);
        return parent.actors ?? [];
      case "actor":
        return filesOf(parent.summary).map((file) => ({
          kind: "file",
          uri: actorUri(parent.image, parent.summary, file),
        }));
      case "file":
        return [];
    }
  }

  getParent(row: Row): Row | undefined {
    if (row.kind !== "actor" || this.pages.length === 1) return undefined;
    return this.pages.find(({ offset }) => offset === row.offset);
  }

  /** Opens the actor's page, and selects it with its files in sight. */
  async reveal(image: Image, actor_ref: string): Promise<void> {
    this.filter = "";
    await vscode.commands.executeCommand("runa.actors.focus");
    await this.client.show(image);
    const index = (await image.allActors()).findIndex((actor) => actor.actor_ref === actor_ref);
    const page = this.pages[Math.floor(index / PAGE_SIZE)];
    if (page) await fill(page);
    const row = page?.actors?.find((actor) => actor.actor_ref === actor_ref);
    if (!row) throw new Error("The actor has been removed.");
    await this.view.reveal(row, { focus: true, expand: true });
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { Collapsed } = vscode.TreeItemCollapsibleState;
    if (row.kind === "file") {
      const command = { command: "vscode.open", title: "Open", arguments: [row.uri] };
      return Object.assign(new vscode.TreeItem(row.uri), { command });
    }
    if (row.kind === "page") {
      const label = `${row.offset + 1} – ${row.offset + PAGE_SIZE}`;
      return Object.assign(new vscode.TreeItem(label, Collapsed), {
        id: `${row.image.id}/${row.offset} ${row.search}`,
      });
    }
    const [icon, color] = ICONS[row.summary.status];
    return Object.assign(new vscode.TreeItem(actorName(row.summary), Collapsed), {
      // An actor may be on two pages for a moment, as those before it are removed.
      id: `${row.image.id}/${row.offset}/${row.actor_ref}`,
      description: actorStatus(row.summary),
      tooltip: actorTooltip(row.summary),
      iconPath: new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined),
      contextValue: "actor",
    });
  }

  dispose(): void {
    this.view.dispose();
  }

  private async update(): Promise<void> {
    const image = this.client.image;
    const search = this.filter;
    const everyone = (await image?.info())?.actor_count ?? 0;
    const matching = search && (await image?.read("list_actors", { offset: 0, limit: 0, search }));
    const total = matching ? matching.total : everyone;
    const count = plural(everyone, "actor");
    this.view.description = matching ? `${total} of ${count}` : total > 0 ? count : undefined;
    this.view.message = matching
      ? `${total > 0 ? "Filtered by" : "No actor matches"}: ${search}`
      : undefined;
    if (this.isFiltered !== Boolean(matching)) {
      this.isFiltered = Boolean(matching);
      void vscode.commands.executeCommand("setContext", "runa.actorsFiltered", this.isFiltered);
    }

    const before = this.pages;
    const kept = before.filter((page) => page.image === image && page.search === search);
    const pages: PageRow[] = [];
    for (let offset = 0; image && offset < total; offset += PAGE_SIZE) {
      const fresh: PageRow = { kind: "page", image, offset, search, isOpen: false };
      pages.push(kept[pages.length] ?? fresh);
    }
    const open = pages.filter((page) => pages.length === 1 || page.isOpen);
    const redraw = (await Promise.all(open.map(fill))).flat();

    this.pages = pages;
    const flatListChanged = pages.length === 1 && redraw.some((row) => row.kind === "page");
    if (flatListChanged || !sameItems(before, pages)) this.changed.fire(undefined);
    else if (redraw.length > 0) this.changed.fire(redraw);
  }
}

/** Fetches a page, and gives the rows to redraw: the page itself if its actors came or went. */
async function fill(page: PageRow): Promise<Row[]> {
  const { image, offset, search } = page;
  const { actors } = await image.read("list_actors", { offset, limit: PAGE_SIZE, search });
  const before = page.actors;
  const known = new Map(before?.map((row) => [row.actor_ref, row]));
  const redraw: Row[] = [];
  page.actors = actors.map((summary) => {
    const { actor_ref } = summary;
    const row = known.get(actor_ref) ?? { kind: "actor", image, offset, actor_ref, summary };
    if (JSON.stringify(row.summary) !== JSON.stringify(summary)) redraw.push(row);
    row.summary = summary;
    return row;
  });
  // Redrawing a page that has only just been drawn would take its rows from under an open menu.
  return !before || sameItems(before, page.actors) ? redraw : [page];
}

function sameItems<T>(a: readonly T[], b: readonly T[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}
