/** Runs `runa-lsp` once a Rune document is open, joined to whichever image is connected. */
import * as vscode from "vscode";
import {
  DocumentDiagnosticRequest,
  LanguageClient,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import type { Client } from "../client";
import type { ImageDiagnostics } from "../documents/diagnostics";
import { ACTOR_SCHEME, SOURCE_SCHEME } from "../documents/uris";
import type { Reporter } from "../report";
import { Coalescer } from "../support/coalesce";
import { describe } from "../support/errors";
import { ToolNotFound } from "../support/locate";
import { withoutLinks } from "../support/text";
import { findTool } from "./find";

const IMAGE_SCHEMES = [SOURCE_SCHEME, ACTOR_SCHEME];
const SCHEMES = ["file", "untitled", ...IMAGE_SCHEMES];

/** Has diagnostics pushed, which covers files that are not open, such as a failed actor's. */
class PushedDiagnosticsClient extends LanguageClient {
  override registerFeature(feature: Parameters<LanguageClient["registerFeature"]>[0]): void {
    const method = "registrationType" in feature ? feature.registrationType.method : undefined;
    if (method !== DocumentDiagnosticRequest.method) super.registerFeature(feature);
  }
}

/** Restarts the server when the connection, the trust or the place of the tools changes. */
export class LanguageServer {
  private readonly output = vscode.window.createOutputChannel("Runa Language Server");
  private readonly restarts = new Coalescer(() => this.replace());
  private readonly listeners: vscode.Disposable[];
  private running: LanguageClient | undefined;
  private wanted = vscode.workspace.textDocuments.some(isRune);
  private toldHowToInstall = false;

  constructor(
    private readonly client: Client,
    private readonly report: Reporter,
    private readonly imageDiagnostics: ImageDiagnostics,
  ) {
    const restart = () => {
      this.restarts.run().catch((error: unknown) => this.explain(error));
    };
    let joined = client.connected;
    this.listeners = [
      client.onDidChangeImages(() => {
        if (client.connected === joined) return;
        joined = client.connected;
        restart();
      }),
      vscode.workspace.onDidGrantWorkspaceTrust(restart),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (!event.affectsConfiguration("runa.toolsDirectory")) return;
        this.toldHowToInstall = false;
        restart();
      }),
      vscode.workspace.onDidOpenTextDocument((document) => {
        if (this.wanted || !isRune(document)) return;
        this.wanted = true;
        restart();
      }),
    ];
    restart();
  }

  async restart(): Promise<void> {
    findTool("runa-lsp"); // says why, if it cannot run
    this.wanted = true;
    await this.restarts.run();
  }

  async close(): Promise<void> {
    for (const listener of this.listeners) listener.dispose();
    this.wanted = false;
    await this.restarts.run();
    this.output.dispose();
  }

  private async replace(): Promise<void> {
    const previous = this.running;
    this.running = undefined;
    await previous?.dispose().catch((error: unknown) => this.output.appendLine(describe(error)));
    this.imageDiagnostics.forgetLanguageServer();
    if (!this.wanted || !vscode.workspace.isTrusted) return;

    const address = this.client.connected?.address;
    const args = ["--stdio", ...(address ? ["--address", address] : [])];
    this.running = new PushedDiagnosticsClient(
      "runa",
      "Runa Language Server",
      { command: findTool("runa-lsp"), args },
      {
        documentSelector: SCHEMES.map((scheme) => ({ scheme, language: "rune" })),
        initializationOptions: { testLenses: false }, // the Testing view has its own
        outputChannel: this.output,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        middleware: {
          handleDiagnostics: (uri, diagnostics, next) => {
            if (!IMAGE_SCHEMES.includes(uri.scheme)) next(uri, diagnostics);
            else this.imageDiagnostics.acceptFromLanguageServer(uri, diagnostics);
          },
        },
      },
    );
    await this.running.start();
  }

  private explain(error: unknown): void {
    const message = `The Rune language server cannot start. ${describe(error)}`;
    this.report.log.warn(message);
    // The client library shows its own failures.
    if (!(error instanceof ToolNotFound) || this.toldHowToInstall) return;
    this.toldHowToInstall = true;
    void vscode.window.showWarningMessage(withoutLinks(message), "Open Settings").then((chosen) => {
      if (!chosen) return;
      void vscode.commands.executeCommand("workbench.action.openSettings", "runa.toolsDirectory");
    });
  }
}

function isRune({ languageId, uri }: vscode.TextDocument): boolean {
  return languageId === "rune" && SCHEMES.includes(uri.scheme);
}
