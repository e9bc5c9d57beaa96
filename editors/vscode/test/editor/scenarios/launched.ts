/** F5 with no server: the views follow the session itself. */
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import * as vscode from "vscode";
import { writeFiles } from "../../support/programs";
import { ADDER, type Bench, scenario } from "../bench";
import {
  activeEditor,
  breakAt,
  edit,
  eventually,
  open,
  sessionEnds,
  shows,
  stopsAt,
} from "../workbench";

async function pressF5({ ui, root }: Bench, name: string, text: string) {
  writeFiles(root, { [`loose/${name}.rn`]: text });
  const document = await open(vscode.Uri.file(`${root}/loose/${name}.rn`));
  await ui.page.keyboard.press("F5");
  await ui.consoleSays(new RegExp(`Started ${name}\\.rn as the actor ${name}.*:send ${name} JSON`));
  return document;
}

scenario("F5 fills the views with no port, also after Restart", async (bench) => {
  const { ui } = bench;
  await bench.spawnNamed("served");
  const document = await pressF5(bench, "tally", "pub fn handle(ctx, msg) { ctx.state = msg; }\n");
  await ui.enter(":send tally 9007199254740993");
  await ui.run("runa.actors.focus");
  await ui.row("Actors", "../loose/tally").click({ position: { x: 60, y: 10 } });
  await ui.row("Actors", "state.json").click();
  const state = (await activeEditor(/tally\/state\.json$/)).document;
  await shows(state, "9007199254740993\n");
  await ui.run("runa.flow.focus");
  await ui.flow(".message").getByText("9007199254740993").waitFor();
  await ui.screenshots("launched");

  await ui.run("workbench.action.debug.restart");
  await ui.flow(".note").getByText("No message has been handled yet.").waitFor();
  await ui.lens("Not live").waitFor();
  await ui.run("runa.actors.focus");
  await ui.menu(ui.row("Actors", "tally"), "Send Message...");
  await ui.answer("Send Message to tally", '"again"');
  await ui.run("runa.flow.focus");
  await ui.flow(".message").getByText('"again"').waitFor();
  await ui.row("Image Sources", "tally.rn").click({ position: { x: 60, y: 10 } });
  assert.equal((await activeEditor(/^file:.*tally\.rn$/)).document, document);

  await ui.run("workbench.action.debug.stop");
  await sessionEnds();
  await ui.run("runa.actors.focus");
  await ui.row("Actors", "served").waitFor();
});

scenario("a failed thread is never running, and :retry offers to save the mend", async (bench) => {
  const { ui } = bench;
  const document = await pressF5(bench, "adder", ADDER);
  // The editor draws no row for a lone running thread, so two must be left.
  await ui.enter(":spawn adder as bystander 0");
  await ui.enter(":spawn adder as onlooker 0");
  await ui.enter(":send adder 4");
  await stopsAt(ui, 8);
  await ui.screenshots("failure");
  await ui.run("workbench.action.debug.continue");
  await ui.run("workbench.view.debug");
  await ui.row("Call Stack", "bystander").waitFor();
  await ui.row("Call Stack", "failed").waitFor({ state: "detached" });
  await ui.row("Call Stack", "onlooker").waitFor();

  await ui.run("runa.actors.focus");
  await ui.menu(ui.row("Actors", /^adder.*failed/), "Debug Actor");
  await stopsAt(ui, 8);
  await edit(document, "+= amount", "= amount");
  breakAt(document.uri, 9);
  await ui.enter(":retry");
  await ui.dialog(/Save your edits to adder\.rn/, "Save and Run");
  await ui.consoleSays(/retrying the message on the current source/);
  await stopsAt(ui, 9);
});

scenario("a float in launch.json reaches the actor as a float", async ({ ui, root }) => {
  const configuration = `{"type": "runa", "request": "launch", "name": "Halve",
    "program": "\${workspaceFolder}/loose/halve.rn", "state": 3.0, "messages": [2.0]}`;
  writeFiles(root, {
    "loose/halve.rn": 'pub fn handle(ctx, msg) { println!("got {}", ctx.state / msg); }',
    ".vscode/launch.json": `\uFEFF{"configurations": [${configuration}]}`,
  });
  const folder = vscode.workspace.workspaceFolders?.[0];
  const configured = () =>
    vscode.workspace.getConfiguration("launch", folder).get<unknown[]>("configurations")?.length;
  await eventually(() => assert.equal(configured(), 1));
  assert.ok(await vscode.debug.startDebugging(folder, "Halve"));
  await ui.consoleSays(/got 1\.5/);
  rmSync(`${root}/.vscode`, { recursive: true });
  await eventually(() => assert.ok(!configured()));
});
