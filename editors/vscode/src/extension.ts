import type * as vscode from "vscode";
import { Client } from "./client";
import { actorCommands } from "./commands/actors";
import { type Context, register } from "./commands/context";
import { debugCommands } from "./commands/debug";
import { executionCommands } from "./commands/execution";
import { imageCommands } from "./commands/image";
import { sourceCommands } from "./commands/sources";
import { ActorFiles } from "./documents/actorFiles";
import { ImageDiagnostics } from "./documents/diagnostics";
import { Origins } from "./documents/origins";
import { SourceFiles } from "./documents/sourceFiles";
import { Versions } from "./documents/versions";
import { MessageFlow } from "./flow/view";
import { Reporter } from "./report";
import { RivumiBridge } from "./rivumi/bridge";
import { Debugger } from "./tools/debugger";
import { LanguageServer } from "./tools/languageServer";
import { ActorsView } from "./views/actors";
import { SourcesView } from "./views/sources";
import { showStatus } from "./views/statusBar";

let shutDown: (() => Promise<unknown>) | undefined;

export function activate(extension: vscode.ExtensionContext): void {
  const report = new Reporter();
  const client = new Client(report);
  const versions = new Versions();
  const context: Context = { client, report, versions };
  const diagnostics = new ImageDiagnostics(client, report);
  const languageServer = new LanguageServer(client, report, diagnostics);
  const rivumi = new RivumiBridge(report.log);

  extension.subscriptions.push(
    report,
    versions,
    diagnostics,
    new Debugger(client, report),
    new SourceFiles(client, report, new Origins(extension.workspaceState)),
    new ActorFiles(client, report),
    new SourcesView(client),
    new ActorsView(client),
    new MessageFlow(context, extension.extensionUri),
    showStatus(client),
    ...register(context, extension.extension, {
      ...imageCommands(context),
      ...sourceCommands(context),
      ...actorCommands(context),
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
