/** The four ways to run tests: once, in many orders, with coverage, and in the debugger. */
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { findTool } from "../tools/find";
import { DEBUG_TYPE, debugToTheEnd } from "../tools/launching";
import { runaTest, type TestResult } from "./command";
import { parseLcov } from "./lcov";
import { Coverage, FAILED_RUN, showResults } from "./results";
import { argumentFor, type Test } from "./tree";

/** Some tests of one workspace folder, and the run that reports on them. */
export interface Batch {
  readonly run: vscode.TestRun;
  readonly folder: vscode.WorkspaceFolder;
  readonly tests: readonly Test[];
  /** For each test that last failed, the token that repeats that run. */
  readonly tokens: Map<vscode.TestItem, string>;
}

export type Runner = (batch: Batch) => Promise<void>;

export async function runTests({ run, folder, tests, tokens }: Batch, options: string[] = []) {
  const [cwd, cancelled] = [folder.uri.fsPath, new AbortController()];
  run.token.onCancellationRequested(() => cancelled.abort());
  for (const { item } of tests) run.started(item);
  const args = [...options, ...tests.map(({ file, name }) => `${argumentFor(cwd, file)}::${name}`)];
  const report = await runaTest<TestResult>(findTool("runa", folder), cwd, args, cancelled.signal);
  for (const { item } of tests) tokens.delete(item);
  for (const [item, token] of showResults(run, cwd, tests, report)) tokens.set(item, token);
}

export const exploreTests: Runner = (batch) => {
  const runs = vscode.workspace.getConfiguration("runa", batch.folder).get<number>("exploreRuns");
  return runTests(batch, ["--explore", String(runs)]);
};

export const coverTests: Runner = async (batch) => {
  const scratch = await mkdtemp(join(tmpdir(), "runa-coverage-"));
  try {
    const file = join(scratch, "lcov.info");
    await runTests(batch, ["--coverage", file]);
    for (const covered of parseLcov(await readFile(file, "utf8"))) {
      batch.run.addCoverage(new Coverage(batch.folder.uri.fsPath, covered));
    }
  } finally {
    await rm(scratch, { recursive: true });
  }
};

/** A test that has just failed is debugged in the run that failed. */
export const debugTests: Runner = async ({ run, folder, tests, tokens }) => {
  for (const test of tests) {
    if (run.token.isCancellationRequested) return;
    const token = tokens.get(test.item);
    run.started(test.item);
    const exitCode = await debugToTheEnd(folder, testLaunch(test, token), run);
    if (exitCode === 0) run.passed(test.item);
    else if (exitCode !== undefined || token !== undefined) {
      const message = new vscode.TestMessage("It failed. The Debug Console says why.");
      run.failed(test.item, Object.assign(message, { contextValue: FAILED_RUN + (token ?? "") }));
    }
    if (exitCode === undefined) return; // the user has stopped it
  }
};

export function testLaunch({ file, name }: Test, replay?: string): vscode.DebugConfiguration {
  return { type: DEBUG_TYPE, request: "launch", name, program: file, test: name, replay };
}
