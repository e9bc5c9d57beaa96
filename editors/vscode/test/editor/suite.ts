/** Runs the scenarios one after another, inside the extension host. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { homedir } from "node:os";
import { Bench, SCENARIOS } from "./bench";
import { ALL_PASSED, type Plan, PLAN_VARIABLE, RELOAD } from "./plan";
import "./scenarios/start";
import "./scenarios/actors";
import "./scenarios/sources";
import "./scenarios/behaviors";
import "./scenarios/execution";
import "./scenarios/debugging";
import "./scenarios/launched";
import "./scenarios/flow";
import "./scenarios/failures";
import "./scenarios/testing";
import "./scenarios/tools";
import "./scenarios/connection";
import "./scenarios/tour";
import "./scenarios/reload";
import { Workbench } from "./workbench";

/** What the suite leaves for itself when it reloads the window. */
interface Progress {
  readonly reloadedIn: number;
  readonly failures: number;
  readonly neverRun?: string[];
}

const PROGRESS_FILE = `${homedir()}/progress.json`;

export function activate(): void {
  const plan = JSON.parse(process.env[PLAN_VARIABLE] ?? "") as Plan;
  const report = connect(plan.reportPort, "127.0.0.1");
  const say = (line: string) => report.write(`${line}\n`);
  runAll(plan, say)
    .catch((error: unknown) => say(explain(error)))
    .finally(() => report.end());
}

async function runAll(
  { browserPort, address, only, pictures }: Plan,
  say: (line: string) => void,
): Promise<void> {
  const { chromium } = await import("playwright-core");
  const browser = await chromium.connectOverCDP(`http://127.0.0.1:${browserPort}`);
  const page = browser.contexts()[0]?.pages()[0];
  if (!page) throw new Error("Chromium has no page.");
  const bench = await Bench.create(new Workbench(page, pictures), address);
  const earlier: Progress = existsSync(PROGRESS_FILE)
    ? (JSON.parse(readFileSync(PROGRESS_FILE, "utf8")) as Progress)
    : { reloadedIn: -1, failures: 0 };
  const commandsNeverRun = () =>
    bench.ui.commandsNeverRun().filter((command) => earlier.neverRun?.includes(command) ?? true);

  // The first scenario grants the trust that all the others need.
  const chosen = SCENARIOS.filter(
    ({ name }, index) => index === 0 || only.length === 0 || only.some((p) => name.includes(p)),
  );
  let { failures } = earlier;
  for (const [index, { name, run, beforeReload }] of chosen.entries()) {
    if (index < earlier.reloadedIn) continue;
    const started = Date.now();
    try {
      if (beforeReload && index !== earlier.reloadedIn) {
        await beforeReload(bench);
        const progress: Progress = { reloadedIn: index, failures, neverRun: commandsNeverRun() };
        writeFileSync(PROGRESS_FILE, JSON.stringify(progress));
        say(RELOAD);
        void bench.ui.run("workbench.action.reloadWindow");
        return;
      }
      await run(bench);
      say(`ok   ${name} (${((Date.now() - started) / 1000).toFixed(1)} s)`);
    } catch (error) {
      failures++;
      const picture = await bench.ui.screenshot(`failure-${index}`);
      say(`FAIL ${name}\n${explain(error)}\nThe window at that moment: ${picture}`);
    }
    await bench.reset();
  }
  const neverRun = only.length === 0 ? commandsNeverRun() : [];
  if (neverRun.length > 0) say(`No scenario runs ${neverRun.join(", ")}.`);
  else say(failures === 0 ? ALL_PASSED : `${failures} of ${chosen.length} scenarios failed.`);
}

function explain(error: unknown): string {
  const text = error instanceof Error ? (error.stack ?? error.message) : String(error);
  return text.replace(/^\s+at .*(node:|\/vscode\/out\/|node_modules).*\n?/gm, "");
}
