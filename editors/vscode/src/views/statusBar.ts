/** The connection, and the switch between the running and the manual scheduler. */
import * as vscode from "vscode";
import type { Client } from "../client";
import { withoutIcons } from "../support/text";

export function showStatus(client: Client): vscode.Disposable {
  const { Left } = vscode.StatusBarAlignment;
  const connection = vscode.window.createStatusBarItem("runa.connection", Left, 2);
  const scheduler = vscode.window.createStatusBarItem("runa.scheduler", Left, 1);
  connection.name = "Runa Connection";
  scheduler.name = "Runa Scheduler";

  const update = async () => {
    const image = client.image;
    const running = (await image?.info())?.running ?? false;
    const [text, tooltip, command] = image
      ? [
          `$(${image.address ? "plug" : "debug"}) Runa ${withoutIcons(image.name)}`,
          "Show the image",
          "workbench.view.extension.runa",
        ]
      : ["$(debug-disconnect) Runa", "Connect to a local image", "runa.connect"];
    Object.assign(connection, { text, tooltip, command }).show();

    if (!image) {
      scheduler.hide();
      return;
    }
    const mode = running ? RUNNING : MANUAL;
    if (scheduler.text !== mode.text) {
      void vscode.commands.executeCommand("setContext", "runa.running", running);
    }
    Object.assign(scheduler, mode).show();
  };
  client.follow(update);
  void update();
  return vscode.Disposable.from(connection, scheduler);
}

const RUNNING = {
  text: "$(pulse) Running",
  tooltip: "Actors run by themselves. Click to tick by hand instead.",
  command: "runa.holdScheduler",
};

const MANUAL = {
  text: "$(debug-pause) Manual",
  tooltip: "Actors run only when you advance the scheduler. Click to let them run.",
  command: "runa.runScheduler",
};
