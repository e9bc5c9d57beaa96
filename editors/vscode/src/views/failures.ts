/** Makes failures hard to miss: a badge on the Actors view, and one notification for each burst. */
import * as vscode from "vscode";
import type { Client } from "../client";
import type { Reporter } from "../report";
import { Delay } from "../support/coalesce";
import { plural, withoutLinks } from "../support/text";
import type { Sessions } from "../tools/sessions";
import { actorName, firstLine } from "../values/labels";
import type { Image } from "../wire/image";
import type { ActorSummary } from "../wire/protocol";

const FAILED = { offset: 0, limit: 200, status: "failed" } as const;
/** Failures that come within this time of the first are counted in its notification. */
const GATHERING_MS = 500;
/** A burst is over once no actor has failed for this long, or none is failed any more. */
const QUIET_MS = 10_000;

/** Watches the connected image for actors that stay failed. A debug session shows its own. */
export class FailureAlerts {
  private readonly gathering = new Delay(GATHERING_MS, () => void this.announce());
  private image: Image | undefined;
  private known = new Set<string>();
  private total = 0;
  private fresh: ActorSummary | undefined;
  private lastFailureAt = -Infinity;

  constructor(
    private readonly client: Client,
    private readonly report: Reporter,
    private readonly sessions: Sessions,
    view: Pick<vscode.TreeView<unknown>, "badge">,
  ) {
    client.follow(async () => {
      const value = (await client.image?.read("list_actors", FAILED))?.total ?? 0;
      if (value === (view.badge?.value ?? 0)) return;
      view.badge = { value, tooltip: plural(value, "failed actor") };
    });
    client.follow(() => this.look());
  }

  dispose(): void {
    this.gathering.cancel();
  }

  private async look(): Promise<void> {
    const image = this.client.connected;
    const { actors, total } = (await image?.read("list_actors", FAILED)) ?? {
      actors: [],
      total: 0,
    };
    if (image !== this.image || total === 0) {
      this.gathering.cancel();
      [this.known, this.total, this.lastFailureAt] = [new Set(), 0, -Infinity];
    }
    const key = ({ actor_ref, incarnation }: ActorSummary) => `${actor_ref} ${incarnation}`;
    const fresh =
      actors.find((actor) => !this.known.has(key(actor))) ??
      (total > this.total ? actors.at(-1) : undefined);
    [this.image, this.known, this.total] = [image, new Set(actors.map(key)), total];
    if (!image || !fresh || this.sessions.overAll(image)) return;
    if (performance.now() - this.lastFailureAt > QUIET_MS) {
      this.fresh = fresh;
      this.gathering.start();
    }
    this.lastFailureAt = performance.now();
  }

  private async announce(): Promise<void> {
    const { image, fresh, total } = this;
    if (!image || !fresh) return;
    const error = firstLine(fresh.failure ?? "");
    const count = total > 1 ? `${plural(total, "actor")} have failed. ` : "";
    const message = `${count}${actorName(fresh)} (${fresh.behavior_path}) failed: ${error}`;
    this.report.log.error(message);
    const chosen = await vscode.window.showErrorMessage(withoutLinks(message), "Debug", "Show Log");
    if (!chosen) return;
    const command = chosen === "Debug" ? "runa.debugActor" : "runa.openLog";
    await vscode.commands.executeCommand(command, { image, actor_ref: fresh.actor_ref });
  }
}
