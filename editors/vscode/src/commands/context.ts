/** What every command is given, and how commands are registered. */
import * as vscode from "vscode";
import type { Client } from "../client";
import type { Versions } from "../documents/versions";
import type { Reporter } from "../report";
import type { Sessions } from "../tools/sessions";

export interface Context {
  readonly client: Client;
  readonly report: Reporter;
  readonly versions: Versions;
  readonly sessions: Sessions;
}

/** Arguments come from menus, key bindings and other extensions, so nothing is known of them. */
export type Commands = Record<string, (first?: unknown, second?: unknown) => Promise<unknown>>;

interface Manifest {
  contributes: { commands: { command: string; title: string }[] };
}

/**
 * A command resolves once the views show its effect. One that fails says so and gives undefined;
 * it is never tried again.
 */
export function register(
  { client, report }: Context,
  extension: vscode.Extension<unknown>,
  commands: Commands,
) {
  const manifest = extension.packageJSON as Manifest;
  return Object.entries(commands).map(([id, run]) => {
    const title = manifest.contributes.commands.find(({ command }) => command === id)?.title ?? id;
    return vscode.commands.registerCommand(id, async (first?: unknown, second?: unknown) => {
      try {
        return await run(first, second);
      } catch (error) {
        if (!(error instanceof vscode.CancellationError)) {
          report.failure(title.replace(/\.\.\.$/, ""), error);
        }
        return undefined;
      } finally {
        await client.refresh();
      }
    });
  });
}
