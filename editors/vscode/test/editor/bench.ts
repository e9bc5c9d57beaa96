/** What every scenario starts with: a real image, the editor connected to it, and a second client. */
import assert from "node:assert/strict";
import * as vscode from "vscode";
import { parseNatural, toTagged } from "../../src/values/portable";
import { Image } from "../../src/wire/image";
import { Socket } from "../../src/wire/socket";
import { writeFiles } from "../support/programs";
import { eventually, sessionEnds, type Workbench } from "./workbench";

type Steps = (bench: Bench) => Promise<void>;

export const SCENARIOS: { name: string; run: Steps; beforeReload?: Steps }[] = [];

export function scenario(name: string, run: Steps): void {
  SCENARIOS.push({ name, run });
}

/** The window reloads between the two parts, which therefore run in different processes. */
export function scenarioAcrossReload(name: string, beforeReload: Steps, run: Steps): void {
  SCENARIOS.push({ name, run, beforeReload });
}

export const ADDER = `fn double(n) {
    let twice = n * 2;
    twice
}

pub fn handle(ctx, msg) {
    let amount = double(msg);
    ctx.state += amount;
    ctx.info(\`added\\n\${amount}\`);
}
`;

export function secondClient(address: string): Promise<Image> {
  return Image.connect(new Socket(address), { onChange: () => undefined, onLost: () => undefined });
}

export class Bench {
  /** The settings that the scenario has changed, as they were before. */
  private readonly configured = new Map<string, unknown>();

  static async create(ui: Workbench, address: string): Promise<Bench> {
    const root = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? "";
    writeFiles(root, { "source/actors/adder.rn": ADDER });
    return new Bench(ui, root, address, await secondClient(address));
  }

  private constructor(
    readonly ui: Workbench,
    /** The first workspace folder, which the image serves. */
    readonly root: string,
    readonly address: string,
    readonly other: Image,
  ) {}

  source = (path: string) => vscode.Uri.parse(`runa-image://${this.address}/source/${path}.rn`);

  write = async (path: string, text: string) => {
    const known = await this.other.call("read_source", { path }).catch(() => undefined);
    await this.other.call("write_source", { path, text, expected_source_id: known?.source_id });
    return this.source(path);
  };

  /** The image's text, as the second client reads it now. */
  text = async (path: string) => (await this.other.call("read_source", { path })).text;

  spawn = async (path = "actors/adder", state = "0") => ({
    actor_ref: await this.other.spawn(path, parseNatural(state)),
  });

  spawnNamed = async (name: string, path = "actors/adder", state = "0") => {
    const params = { path, name, state: toTagged(parseNatural(state)), mailbox: 64 };
    return { actor_ref: (await this.other.call("spawn_actor", params)).actor_ref };
  };

  setState = async ({ actor_ref }: { actor_ref: string }, state: string) => {
    await this.other.call("set_state", { actor_ref, state: toTagged(parseNatural(state)) });
  };

  send = async ({ actor_ref }: { actor_ref: string }, message: string) => {
    await this.other.call("send_message", { actor_ref, message: toTagged(parseNatural(message)) });
  };

  actor = ({ actor_ref }: { actor_ref: string }) => {
    this.other.forget();
    return this.other.actor(actor_ref);
  };

  becomes = (target: { actor_ref: string }, status: string) =>
    eventually(async () => assert.equal((await this.actor(target)).details.status, status));

  /** Changes a user setting until the scenario ends. */
  configure = async (key: string, value: unknown) => {
    const settings = vscode.workspace.getConfiguration();
    if (!this.configured.has(key)) this.configured.set(key, settings.inspect(key)?.globalValue);
    await settings.update(key, value, vscode.ConfigurationTarget.Global);
  };

  async reset(): Promise<void> {
    const { ui, other, address } = this;
    await ui.page.keyboard.press("Escape");
    if (vscode.debug.activeDebugSession) await ui.run("workbench.action.debug.stop");
    await sessionEnds();
    for (const [key, value] of this.configured) await this.configure(key, value);
    this.configured.clear();
    vscode.debug.removeBreakpoints(vscode.debug.breakpoints);
    for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
      await vscode.window.showTextDocument(document);
      await ui.run("workbench.action.revertAndCloseActiveEditor");
    }
    await ui.run("workbench.action.closeAllEditors");
    await ui.run("workbench.action.closePanel");
    await ui.run("notifications.clearAll");
    await other.call("set_scheduler", { running: false });
    await other.call("kill_all_actors", {});
    for (const path of await other.sourcePaths()) {
      if (path !== "actors/adder") await other.call("delete_source", { path });
    }
    await ui.run("runa.actors.focus");
    const connected = ui.page.locator(".statusbar-item", { hasText: address });
    if ((await connected.count()) === 0) await ui.run("runa.connect", address);
    await ui.run("runa.refresh");
    await ui.pane("Actors").getByText("No actors yet").waitFor();
  }
}
