/** Commands for the image as a whole: refreshing it, and its scheduler. */
import * as vscode from "vscode";
import { plural } from "../support/text";
import { parseTickCount } from "../values/input";
import type { Commands, Context } from "./context";
import { ask } from "./prompts";

export function imageCommands({ client, report, versions }: Context): Commands {
  const setScheduler = (running: boolean) => async () => {
    await client.requireImage().call("set_scheduler", { running });
  };
  return {
    "runa.refresh": async () => {
      await client.requireImage().call("describe_image", {});
    },
    "runa.runScheduler": setScheduler(true),
    "runa.holdScheduler": setScheduler(false),

    async "runa.tick"(given) {
      const image = client.requireImage();
      const options = {
        title: "Advance Scheduler",
        prompt: "How many ticks? Each gives every runnable actor up to 32 instructions.",
        value: "1",
      };
      const count = await ask(
        typeof given === "number" ? `${given}` : given,
        options,
        parseTickCount,
      );
      versions.clearHighlight();
      const done = await withPatience(`Running ${plural(count, "tick")}`, (cancelled) =>
        image.tick(count, () => !cancelled()),
      );
      report.log.info(`Ran ${plural(done, "tick")}.`);
    },
  };
}

const PATIENCE_MS = 500;

/** Offers to cancel a task, but only once it has proved slow. */
async function withPatience<T>(title: string, task: (cancelled: () => boolean) => Promise<T>) {
  let token: vscode.CancellationToken | undefined;
  const result = task(() => token?.isCancellationRequested ?? false);
  const timer = setTimeout(() => {
    const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
    void vscode.window.withProgress(options, (_progress, given) => {
      token = given;
      return result.catch(() => undefined);
    });
  }, PATIENCE_MS);
  return result.finally(() => clearTimeout(timer));
}
