/** Run and Debug. The adapter is `runa-dap`; this only completes configurations and starts it. */
import * as vscode from "vscode";
import type { Client } from "../client";
import { connect } from "../commands/connecting";
import { pick } from "../commands/prompts";
import { actorChoices } from "../commands/targets";
import { SOURCE_SCHEME } from "../documents/uris";
import type { Reporter } from "../report";
import { findConfiguration, withExactNumbers } from "../values/launchJson";
import type { Image } from "../wire/image";
import { BufferTracker } from "./buffers";
import { findTool } from "./find";
import { DEBUG_TYPE } from "./launching";
import type { Sessions } from "./sessions";

export const ATTACH_TO_IMAGE = {
  type: DEBUG_TYPE,
  request: "attach",
  name: "Runa Image",
  scope: "image",
  freezeClock: true, // or else an ask would time out while its receiver is at a breakpoint
};

/** Turns F5 and partial configurations into whole ones, and refuses those that cannot work. */
export class Debugger
  implements vscode.DebugConfigurationProvider, vscode.DebugAdapterDescriptorFactory
{
  private readonly registrations: vscode.Disposable[];

  constructor(
    private readonly client: Client,
    private readonly report: Reporter,
    private readonly sessions: Sessions,
  ) {
    const { debug } = vscode;
    this.registrations = [
      debug.registerDebugConfigurationProvider(DEBUG_TYPE, this),
      debug.registerDebugAdapterDescriptorFactory(DEBUG_TYPE, this),
      debug.registerDebugAdapterTrackerFactory(DEBUG_TYPE, {
        createDebugAdapterTracker: (session) => new BufferTracker(session, report),
      }),
      debug.registerDebugAdapterTrackerFactory(DEBUG_TYPE, sessions),
    ];
  }

  async resolveDebugConfiguration(
    folder: vscode.WorkspaceFolder | undefined,
    given: vscode.DebugConfiguration,
  ): Promise<vscode.DebugConfiguration | undefined> {
    try {
      findTool("runa-dap", folder); // if it is missing, now is the time to say so
      const configuration = given.request ? given : { ...given, ...forActiveEditor() };
      if (configuration.request === "attach") return await this.aim(configuration);
      return { ...configuration, ...(await exactValues(configuration, folder)) };
    } catch (error) {
      if (!(error instanceof vscode.CancellationError)) this.report.failure("Debug", error);
      return undefined;
    }
  }

  createDebugAdapterDescriptor({ workspaceFolder }: vscode.DebugSession) {
    const options = { cwd: workspaceFolder?.uri.fsPath };
    return new vscode.DebugAdapterExecutable(findTool("runa-dap", workspaceFolder), [], options);
  }

  dispose(): void {
    vscode.Disposable.from(...this.registrations).dispose();
  }

  /** Fills in the image, and which of its actors to debug. */
  private async aim(given: vscode.DebugConfiguration): Promise<vscode.DebugConfiguration> {
    const { client, report } = this;
    if (!given.address && !client.connected) await connect({ client, report });
    const image = client.connected;
    const chosen = Boolean(given.actorRef ?? given.scope);
    if (!image || (given.address && given.address !== image.address)) {
      return chosen ? given : { ...given, scope: "image" };
    }
    const target: Record<string, unknown> = chosen ? given : await pickTarget(image);
    const configuration: vscode.DebugConfiguration = {
      ...given,
      ...target,
      address: image.address,
    };
    if (typeof target.actorRef === "string") {
      const params = { actor_ref: target.actorRef };
      const { actor_ref, failure } = await image.call("inspect_actor", params);
      const taken = this.sessions.on(image).some((s) => s.configuration.actorRef === actor_ref);
      if (taken) throw new Error("That actor has a debug session already.");
      if (failure !== null) {
        throw new Error(
          'The actor has failed. Restart it first, or use "Debug Image" to see where it failed.',
        );
      }
      configuration.actorRef = actor_ref;
    }
    await image.call("describe_image", {}); // fails if the connection changed during a prompt
    return configuration;
  }
}

/** What F5 does with no launch.json. */
function forActiveEditor(): vscode.DebugConfiguration {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.uri.scheme === SOURCE_SCHEME) return ATTACH_TO_IMAGE;
  if (document?.languageId === "rune" && document.uri.scheme === "file") {
    const program = document.uri.fsPath;
    return { type: DEBUG_TYPE, request: "launch", name: "Debug Rune File", program };
  }
  if (document?.isUntitled) throw new Error("Save the file first.");
  return { type: DEBUG_TYPE, request: "attach", name: "Attach to Runa Actor" };
}

/** The configuration's `state` and `messages`, with their numbers as its file writes them. */
async function exactValues(given: vscode.DebugConfiguration, folder?: vscode.WorkspaceFolder) {
  const { workspace, Uri } = vscode;
  const file = folder ? Uri.joinPath(folder.uri, ".vscode/launch.json") : workspace.workspaceFile;
  const bytes = await (file && workspace.fs.readFile(file).then(undefined, () => undefined));
  const text = new TextDecoder().decode(bytes);
  const values = { state: given.state as unknown, messages: given.messages as unknown };
  return withExactNumbers(values, text, findConfiguration(text, given.name)) as object;
}

async function pickTarget(image: Image): Promise<{ actorRef?: string; scope?: string }> {
  const whole = { label: "Whole image", description: "every actor is a thread", value: "" };
  const actorRef = await pick([whole, ...(await actorChoices(image))], "Attach to");
  return actorRef ? { actorRef } : { scope: "image" };
}
