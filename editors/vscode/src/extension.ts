/** The extension's entry point: it makes each part, and registers the commands. */
import type * as vscode from "vscode";
import { Client } from "./client";
import { actorCommands } from "./commands/actors";
import { behaviorCommands } from "./commands/behaviors";
import { connectingCommands } from "./commands/connecting";
import { type Context, register } from "./commands/context";
import { debugCommands } from "./commands/debug";
import { executionCommands } from "./commands/execution";
import { findingCommands } from "./commands/finding";
import { imageCommands } from "./commands/image";
import { lossCommands } from "./commands/losses";
import { sourceCommands } from "./commands/sources";
import { ActorFiles } from "./documents/actorFiles";
import { ImageDiagnostics } from "./documents/diagnostics";
import { showActorNames } from "./documents/names";
import { Notices } from "./documents/notices";
import { Origins } from "./documents/origins";
import { SourceFiles } from "./documents/sourceFiles";
import { Versions } from "./documents/versions";
import { MessageFlow } from "./flow/view";
import { Reporter } from "./report";
import { RivumiBridge } from "./rivumi/bridge";
import { TestingView } from "./testing/view";
import { Debugger } from "./tools/debugger";
import { LanguageServer } from "./tools/languageServer";
import { openRecordings } from "./tools/recordings";
import { Sessions } from "./tools/sessions";
import { ActorsView } from "./views/actors";
import { FailureAlerts } from "./views/failures";
import { LossesView } from "./views/losses";
import { SourcesView } from "./views/sources";
import { showStatus } from "./views/statusBar";

let shutDown: (() => Promise<unknown>) | undefined;

export function activate(extension: vscode.ExtensionContext): void {
  const report = new Reporter();
  const client = new Client(report);
  const versions = new Versions();
  const sessions = new Sessions(client);
  const context: Context = { client, report, versions, sessions };
  const sourceFiles = new SourceFiles(client, report, new Origins(extension.workspaceState));
  const actorFiles = new ActorFiles(client, report);
  const actors = new ActorsView(client);
  const flow = new MessageFlow(context, extension.extensionUri);
  const testing = new TestingView(report);
  const diagnostics = new ImageDiagnostics(client, report);
  const languageServer = new LanguageServer(client, report, diagnostics);
  const rivumi = new RivumiBridge(client, report.log);

  extension.subscriptions.push(
    report,
    versions,
    diagnostics,
    sessions,
    sourceFiles,
    actorFiles,
    actors,
    flow,
    testing,
    new Debugger(client, report, sessions),
    new Notices(client, [sourceFiles, actorFiles, versions]),
    showActorNames(client),
    new SourcesView(client),
    new LossesView(client),
    openRecordings(report),
    new FailureAlerts(client, report, sessions, actors.view),
    showStatus(client),
    ...register(context, extension.extension, {
      ...connectingCommands(context),
      ...imageCommands(context),
      ...sourceCommands(context),
      ...actorCommands(context),
      ...behaviorCommands(context),
      ...findingCommands(context, actors),
      ...lossCommands(context),
      ...flow.commands(),
      ...testing.commands(),
      ...executionCommands(context),
      ...debugCommands(context, extension.globalStorageUri),
      "runa.restartLanguageServer": () => languageServer.restart(),
      "rivumi.pushIdeContext": () => rivumi.pushNow().then(() => true),
    }),
  );
  shutDown = () =>
    Promise.allSettled([languageServer.close(), client.disconnect(), rivumi.close()]);
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}
