/** Failures that happen while nobody is debugging. */
import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import * as vscode from "vscode";
import { scenario } from "../bench";
import {
  activeEditor,
  becomesWritable,
  eventually,
  sessionEnds,
  shows,
  stopsAt,
} from "../workbench";

const LOSSES = "Failures and Dead Letters";

scenario("a burst of failures is one notification and a badge", async (bench) => {
  const { ui, other } = bench;
  const fail = async (...names: string[]) => {
    for (const name of names) await bench.send(await bench.spawnNamed(name), '"poison"');
    await other.tick(1);
  };
  const badge = ui.page.locator(".activitybar .action-item", { has: ui.page.getByLabel(/^Runa/) });
  const alerts = ui.page.locator(".notifications-center .monaco-list-row", { hasText: "failed:" });
  await ui.run("workbench.view.explorer");
  await fail("one", "two", "three");
  await badge.locator(".badge-content").getByText("3").waitFor();
  await ui.run("notifications.showList");
  await alerts.getByText(/3 actors have failed\. one \(actors\/adder\) failed: /).waitFor();
  await ui.screenshots("alert");
  await fail("four");
  await badge.locator(".badge-content").getByText("4").waitFor();
  assert.equal(await alerts.count(), 1);
  await alerts.getByRole("button", { name: "Show Log" }).click();
  await shows((await activeEditor(/one\/actor\.log$/)).document, /\[(ERROR|FATAL)\]/);

  for (const actor_ref of ["one", "two", "three", "four"]) await ui.run("runa.kill", { actor_ref });
  await badge.locator(".badge-content").waitFor({ state: "hidden" });
  await fail("five");
  await ui.run("notifications.showList");
  await alerts.getByRole("button", { name: "Debug" }).click();
  await stopsAt(ui, 2);
  await ui.page.locator(".exception-widget").waitFor();
});

scenario("a session over one actor does not hide the failure of another", async (bench) => {
  const { ui, other } = bench;
  const [watched, victim] = [await bench.spawnNamed("watched"), await bench.spawnNamed("victim")];
  assert.equal(await ui.run("runa.debugActor", watched), true);
  await bench.send(victim, '"poison"');
  await other.tick(1);
  await ui.notified(/victim .*failed/);
});

scenario("a skipped failure is debugged from the view, and from its saved file", async (bench) => {
  const { ui, other, root } = bench;
  const target = await bench.spawnNamed("unlucky");
  await bench.send(target, '"poison"');
  await other.tick(1);
  await other.call("skip_message", target);
  const row = ui.row(LOSSES, /unlucky.*is not supported between/);
  await ui.menu(row, "Save Recording...");
  await ui.prompt("Save Recording").press("Enter");
  await ui.notified(/Saved .*unlucky\.runa/);
  const file = vscode.Uri.file(`${root}/unlucky.runa`);
  assert.equal(statSync(file.fsPath).mode & 0o777, 0o600);

  await ui.menu(row, "Debug Stored Failure");
  await stopsAt(ui, 2);
  await activeEditor(/^file:.*\/source\/actors\/adder\.rn$/);
  await ui.run("workbench.action.debug.stop");
  await sessionEnds();

  await ui.run("runa.disconnect");
  await ui.run("vscode.open", file);
  await stopsAt(ui, 2);
  await ui.run("workbench.view.debug");
  await ui.row("Variables", /n.*"poison"/).waitFor();
  await ui.page.locator(".tab", { hasText: "unlucky.runa" }).waitFor({ state: "detached" });
  await ui.run("runa.actors.focus");
  await ui.row("Actors", "unlucky").waitFor();
  await ui.run("runa.flow.focus");
  await ui.flow('.message[data-outcome="failed"]').waitFor();
  await ui.screenshots("recording");
  await ui.row("Actors", "unlucky").click({ position: { x: 60, y: 10 } });
  await ui.row("Actors", "state.json").click();
  await becomesWritable((await activeEditor(/state\.json$/)).document, false);
  await ui.lens("a recording is read-only").waitFor();
  await ui.run("workbench.action.debug.stop");
  await sessionEnds();

  writeFileSync(file.fsPath, readFileSync(file.fsPath).subarray(0, 40));
  await ui.run("vscode.open", file);
  await ui.dialog(/unlucky\.runa/, "Cancel");
});

scenario("a dead letter is shown whole, and resent", async (bench) => {
  const { ui, other } = bench;
  const gone = await bench.spawnNamed("heir");
  await bench.send(gone, "4503599627370497");
  await other.call("kill_actor", gone);
  await bench.spawnNamed("bystander");
  const heir = await bench.spawnNamed("heir");
  const row = ui.row(LOSSES, /to heir.*4503599627370497/);
  const failures = ui.row(LOSSES, /^Failures/);
  await ui.row(LOSSES, /^(Failures|Dead Letters)/).waitFor();
  if (await failures.count()) await failures.click();
  await row.click({ position: { x: 60, y: 10 } });
  await shows((await activeEditor(/dead letter\.json$/)).document, "4503599627370497\n");
  await ui.lens("a dead letter to heir").waitFor();
  await ui.screenshots("dead-letter");
  await Promise.all([ui.run("runa.openDeadLetter"), ui.choose("4503599627370497")]);
  await ui.menu(row, "Resend Dead Letter...");
  await ui.offered("heir").waitFor();
  await ui.prompt("Resend To").press("Enter");
  await eventually(async () => {
    assert.deepEqual((await bench.actor(heir)).queued, [4503599627370497n]);
  });
  await row.waitFor({ state: "detached" });
});
