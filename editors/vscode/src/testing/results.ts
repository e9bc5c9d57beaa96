/** Puts a report of `runa test` into the editor's test run. */
import * as path from "node:path";
import * as vscode from "vscode";
import { forTerminal, plural } from "../support/text";
import type { Failure, Place, Report, TestResult } from "./command";
import type { CoveredFile } from "./lcov";
import type { Test } from "./tree";

/** Starts the context value of a failure. What follows is the token that repeats its run, if any. */
export const FAILED_RUN = "runa-run:";

/** Gives the token of each failure that has one. */
export function showResults(
  run: vscode.TestRun,
  cwd: string,
  tests: readonly Test[],
  report: Report<TestResult>,
) {
  const key = (file: string, name: string) => `${path.resolve(cwd, file)}::${name}`;
  const results = new Map(report.tests.map((result) => [key(result.file, result.name), result]));
  const errors = report.errors.map((error) =>
    Object.assign(new vscode.TestMessage(error.message), { location: locate(cwd, error) }),
  );
  const tokens = new Map<vscode.TestItem, string>();
  for (const { item, file, name } of tests) {
    const result = results.get(key(file, name));
    if (!result) {
      run.errored(item, errors.length > 0 ? errors : new vscode.TestMessage("It was not run."));
      continue;
    }
    const { failure, output, seconds } = result;
    const lines = [`${name}: ${verdict(result)}`, ...(failure ? [failure.report] : output)];
    run.appendOutput(forTerminal(`${lines.join("\n")}\n`), undefined, item);
    if (failure) run.failed(item, explain(cwd, failure, result.replay), 1000 * seconds);
    else run.passed(item, 1000 * seconds);
    if (result.replay !== null) tokens.set(item, result.replay);
  }
  return tokens;
}

function verdict({ failure, runs, exhausted }: TestResult): string {
  if (failure) return runs > 1 ? `failed in run ${runs.toLocaleString("en-US")}` : "failed";
  if (exhausted) return `passed in every distinct order (${plural(runs, "run")})`;
  return runs > 1 ? `passed ${plural(runs, "run")}` : "passed";
}

function explain(cwd: string, failure: Failure, replay: string | null): vscode.TestMessage {
  // The editor shows the first line beside the code, and all of it on a click.
  const message = new vscode.TestMessage(failure.report);
  message.location = locate(cwd, failure);
  message.contextValue = FAILED_RUN + (replay ?? "");
  message.stackTrace = failure.stack.map((frame) => {
    const { uri, range } = locate(cwd, frame);
    return new vscode.TestMessageStackFrame(frame.name, uri, range.start);
  });
  return message;
}

function locate(cwd: string, { file, line, column }: Place & { column: number }): vscode.Location {
  const uri = vscode.Uri.file(path.resolve(cwd, file));
  return new vscode.Location(uri, new vscode.Position(line - 1, column - 1));
}

/** One file's coverage, which keeps its details for when the editor asks. */
export class Coverage extends vscode.FileCoverage {
  readonly details: vscode.FileCoverageDetail[];

  constructor(cwd: string, { file, lines, functions }: CoveredFile) {
    const count = (all: { hits: number }[]) =>
      new vscode.TestCoverageCount(all.filter(({ hits }) => hits > 0).length, all.length);
    super(vscode.Uri.file(path.resolve(cwd, file)), count(lines), undefined, count(functions));
    const start = (line: number) => new vscode.Position(line - 1, 0);
    this.details = [
      ...lines.map(({ line, hits }) => new vscode.StatementCoverage(hits, start(line))),
      ...functions.map(
        ({ name, line, hits }) => new vscode.DeclarationCoverage(name, hits, start(line)),
      ),
    ];
  }
}
