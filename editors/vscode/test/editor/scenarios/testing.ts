/** The Testing view. */
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import * as vscode from "vscode";
import { writeFiles } from "../../support/programs";
import { type Bench, scenario } from "../bench";
import { breakAt, edit, open, sessionEnds, stopsAt } from "../workbench";

const RACE = `#[test]
fn the_first_is_kept(image) {
    let cell = image.spawn_with("race/cell", 0, #{ name: "cell" });
    image.send(image.spawn("race/writer", ()), 1);
    image.send(image.spawn("race/writer", ()), 2);
    image.settle();
    assert_eq!(image.state(cell), 1);
}

#[test]
fn sums() {
    assert_eq!(1 + 1, 2);
}
`;

const CELL = `pub fn handle(ctx, msg) {
    if ctx.state == 0 {
        ctx.state = msg;
    } else if msg == 99 {
        ctx.info("never");
    }
}
`;

async function openRace({ ui, root }: Bench) {
  writeFiles(root, {
    "source/race/cell.rn": CELL,
    "source/race/writer.rn": 'pub fn handle(ctx, msg) { ctx.send("cell", msg); }\n',
    "tests/-rä ce.rn": `\uFEFF${RACE.replaceAll("\n", "\r\n")}`,
  });
  const document = await open(vscode.Uri.file(`${root}/tests/-rä ce.rn`));
  await ui.page.locator(".testing-run-glyph").nth(1).waitFor();
  await ui.run("workbench.view.testing.focus");
  await ui.run("testing.clearTestResults");
  const row = (label: string) =>
    ui.page.locator(`.test-explorer .monaco-list-row[aria-label^="${label}"]`);
  const file = ui.page.locator(".test-explorer .monaco-list-row", { hasText: "-rä ce.rn" });
  if ((await file.getAttribute("aria-expanded")) === "false") {
    await file.locator(".monaco-tl-twistie").click();
  }
  return { document, row };
}

scenario("the Testing view finds a race, and one click debugs that run", async (bench) => {
  const { ui } = bench;
  const { row } = await openRace(bench);
  await ui.menu(row("the_first_is_kept"), "Explore for Races");
  await row("the_first_is_kept (Failed)").waitFor();
  await ui.page.locator(".test-error-content-widget").getByText("assertion failed").click();
  const peek = ui.page.locator(".peekview-widget");
  await peek
    .getByText(/left:\s2/)
    .first()
    .waitFor();
  await ui.screenshots("test-failure");
  await peek.getByText("Debug This Run").click();
  ui.used("Debug This Run");
  await stopsAt(ui, 7);
  await ui.enter("image.state(cell)");
  await ui.consoleSays(/^2$/);
  await ui.run("runa.actors.focus");
  await ui.row("Actors", /^cell/).waitFor();
  await ui.run("runa.flow.focus");
  await ui.flow(".message[aria-label^='race/writer → cell: 2']").waitFor();
  await ui.screenshots("race-debugged");
  await ui.run("workbench.action.debug.stop");
  await sessionEnds();

  await ui.run("workbench.view.testing.focus");
  await ui.menu(row("the_first_is_kept"), "Debug Test");
  await stopsAt(ui, 7);
});

scenario("a test is debugged, covered, and listed again as it changes", async (bench) => {
  const { ui, root } = bench;
  const { document, row } = await openRace(bench);
  const cell = vscode.Uri.file(`${root}/source/race/cell.rn`);
  await ui.run("testing.runAll");
  await row("the_first_is_kept (Passed)").waitFor();
  await row("sums (Passed)").waitFor();
  await ui.run("testing.clearTestResults");
  breakAt(cell, 3);
  await ui.menu(row("the_first_is_kept"), "Debug Test");
  await stopsAt(ui, 3);
  await ui.run("workbench.action.debug.continue");
  await sessionEnds();
  await ui.run("workbench.view.testing.focus");
  await row("the_first_is_kept (Passed)").waitFor();

  await ui.run("testing.coverageAll");
  await ui.row("Test Coverage", /cell\.rn/).waitFor();
  await open(cell);
  await ui.page.locator(".coverage-deco-miss").first().waitFor();
  await ui.screenshots("coverage");
  await ui.run("testing.coverage.close");

  await edit(document, "fn sums() {", "fn products() { missing;");
  assert.ok(await document.save());
  await row("products").waitFor();
  await row("sums").waitFor({ state: "detached" });
  await ui.run("testing.runAll");
  await row("products (Errored)").waitFor();
  for (const folder of ["tests", "source/race"]) rmSync(`${root}/${folder}`, { recursive: true });
  await row("products").waitFor({ state: "detached" });
});
