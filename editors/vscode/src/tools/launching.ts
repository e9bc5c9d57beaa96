/** Starts debug sessions that the extension has to see to their end. */
import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import * as vscode from "vscode";

export const DEBUG_TYPE = "runa";

/** Starting a session would otherwise save every open editor. */
export const WITHOUT_SAVING = { suppressSaveBeforeStart: true };

export function recordingLaunch(recording: string): vscode.DebugConfiguration {
  return { type: DEBUG_TYPE, request: "launch", name: basename(recording), recording };
}

/** Resolves when the session has ended: with its exit code, unless it was cut short. */
export async function debugToTheEnd(
  folder: vscode.WorkspaceFolder | undefined,
  configuration: vscode.DebugConfiguration,
  testRun?: vscode.TestRun,
): Promise<number | undefined> {
  const __mark = randomUUID(); // startDebugging does not say which session it has started
  const isOurs = (session: vscode.DebugSession) => session.configuration.__mark === __mark;
  const listeners: vscode.Disposable[] = [];
  let exitCode: number | undefined;
  const tracker = {
    onDidSendMessage({ event, body }: { event?: string; body?: { exitCode?: number } }) {
      if (event === "exited") exitCode = body?.exitCode;
    },
  };
  const ended = new Promise<void>((resolve) => {
    listeners.push(
      vscode.debug.onDidTerminateDebugSession((session) => isOurs(session) && resolve()),
      vscode.debug.registerDebugAdapterTrackerFactory(DEBUG_TYPE, {
        createDebugAdapterTracker(session) {
          if (!isOurs(session)) return undefined;
          // The Stop button of a test's session only cancels its test run.
          testRun?.token.onCancellationRequested(
            () => vscode.debug.stopDebugging(session),
            null,
            listeners,
          );
          return tracker;
        },
      }),
    );
  });
  try {
    const options = { ...WITHOUT_SAVING, testRun };
    if (await vscode.debug.startDebugging(folder, { ...configuration, __mark }, options))
      await ended;
    return exitCode;
  } finally {
    vscode.Disposable.from(...listeners).dispose();
  }
}
