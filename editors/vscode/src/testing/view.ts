/** The Testing view: Run, Explore, Coverage and Debug, over `runa test` and the debugger. */
import * as vscode from "vscode";
import type { Commands } from "../commands/context";
import type { Reporter } from "../report";
import { describe } from "../support/errors";
import { WITHOUT_SAVING } from "../tools/launching";
import { Coverage, FAILED_RUN } from "./results";
import { coverTests, debugTests, exploreTests, type Runner, runTests, testLaunch } from "./runners";
import { TAKES_IMAGE, TestTree } from "./tree";

/** Owns the test controller and its four profiles. */
export class TestingView {
  private readonly controller = vscode.tests.createTestController("runa", "Runa");
  private readonly tokens = new Map<vscode.TestItem, string>();
  /** Edited code may not be able to follow an old run, so Debug goes back to the ordinary one. */
  private readonly saves = vscode.workspace.onDidSaveTextDocument(({ languageId }) => {
    if (languageId === "rune") this.tokens.clear();
  });
  private readonly tree: TestTree;
  private readonly explore: vscode.TestRunProfile;

  constructor(report: Reporter) {
    const kinds = vscode.TestRunProfileKind;
    const profile = (label: string, kind: vscode.TestRunProfileKind, runner: Runner) => {
      const handle = (request: vscode.TestRunRequest) => this.run(request, runner);
      return this.controller.createRunProfile(label, kind, handle, runner !== exploreTests);
    };
    this.tree = new TestTree(this.controller, report);
    profile("Run", kinds.Run, runTests);
    profile("Debug", kinds.Debug, debugTests);
    profile("Coverage", kinds.Coverage, coverTests).loadDetailedCoverage = (_run, file) =>
      Promise.resolve(file instanceof Coverage ? file.details : []);
    this.explore = Object.assign(profile("Explore", kinds.Run, exploreTests), { tag: TAKES_IMAGE });
  }

  commands(): Commands {
    return {
      "runa.exploreTests": async (item) => {
        for (const document of vscode.workspace.textDocuments) {
          const isSource = document.uri.scheme === "file" && document.languageId === "rune";
          if (isSource && document.isDirty) await document.save();
        }
        const include = item ? [item as vscode.TestItem] : undefined;
        const request = new vscode.TestRunRequest(include, [], this.explore);
        if ((await this.tree.chosen(request)).length === 0) {
          throw new Error("Only a test that takes an image has orders to explore.");
        }
        await this.run(request, exploreTests);
      },

      // The session is not a test run, so that the failure stays in the view.
      "runa.debugFailedRun": async (argument) => {
        const { test, message } = argument as {
          test: vscode.TestItem;
          message: vscode.TestMessage;
        };
        const token = message.contextValue?.slice(FAILED_RUN.length);
        const [chosen] = await this.tree.chosen(new vscode.TestRunRequest([test]));
        if (!chosen) throw new Error("That test no longer exists.");
        const launch = testLaunch(chosen, token === "" ? undefined : token);
        return vscode.debug.startDebugging(chosen.folder, launch, WITHOUT_SAVING);
      },
    };
  }

  dispose(): void {
    vscode.Disposable.from(this.saves, this.tree, this.controller).dispose();
  }

  private async run(request: vscode.TestRunRequest, runner: Runner): Promise<void> {
    const chosen = await this.tree.chosen(request);
    const run = this.controller.createTestRun(request);
    for (const { item } of chosen) run.enqueued(item);
    for (const folder of new Set(chosen.map((test) => test.folder))) {
      if (run.token.isCancellationRequested) break;
      const tests = chosen.filter((test) => test.folder === folder);
      await runner({ run, folder, tests, tokens: this.tokens }).catch((error: unknown) => {
        if (run.token.isCancellationRequested) return;
        for (const { item } of tests) run.errored(item, new vscode.TestMessage(describe(error)));
      });
    }
    run.end();
  }
}
