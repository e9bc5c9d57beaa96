/** Walks through the examples. The pictures in docs/images are these scenarios'. */
import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import * as vscode from "vscode";
import { parseNatural, toTagged } from "../../../src/values/portable";
import { REPOSITORY, serve } from "../../support/programs";
import { scenario, secondClient } from "../bench";
import { activeEditor, breakAt, open, shows, stopsAt } from "../workbench";

scenario("a tour of the tickets stops where the last seat is sold again", async ({ ui, root }) => {
  const folder = `${root}/source/tickets`;
  cpSync(`${REPOSITORY}/examples/source/tickets`, folder, { recursive: true });
  await ui.run("testing.clearTestResults");
  await open(vscode.Uri.file(`${folder}/buyer.rn`));
  await ui.page.locator(".testing-run-glyph").waitFor();
  await ui.run("runa.exploreTests");
  await ui.page.locator(".test-error-content-widget").waitFor();
  const seats = new vscode.Location(
    vscode.Uri.file(`${folder}/seats.rn`),
    new vscode.Position(4, 0),
  );
  vscode.debug.addBreakpoints([new vscode.SourceBreakpoint(seats, true, "ctx.state == 0")]);
  void ui.run("testing.debugCurrentFile").catch(() => undefined); // it ends with the session
  await stopsAt(ui, 5);
  await ui.run("workbench.view.debug");
  await ui.row("Call Stack", "sent by bob").waitFor();
  await ui.run("runa.flow.focus");
  await ui.flow('.message[data-outcome="running"]').getByText('"take"').waitFor();
  const room = ["Watch", "Breakpoints"].map((title) => ui.pane(title).locator("h3"));
  for (const heading of room) await heading.click();
  await ui.screenshots("race");
  for (const heading of room) await heading.click();
  rmSync(folder, { recursive: true });
});

scenario("a tour of the bank shows asks, replies and the sender's stack", async ({ ui, root }) => {
  const folder = `${root}/../examples`;
  for (const part of ["source/bank", "source/lib/bank.rn"]) {
    cpSync(`${REPOSITORY}/examples/${part}`, `${folder}/${part}`, { recursive: true });
  }
  const { address } = await serve("runa", folder, "--run");
  const image = await secondClient(address);
  const json = (text: string) => toTagged(parseNatural(text));
  const send = (text: string) =>
    image.call("send_message", { actor_ref: "bank", message: json(text) });
  const bank = { path: "bank/bank", state: json("{}"), mailbox: 64, name: "bank" };
  await image.call("spawn_actor", bank);
  await send('{"op": "open", "name": "rent", "balance": 100}');
  await send('{"op": "open", "name": "food", "balance": 0}');
  await send('{"op": "transfer", "from": "rent", "to": "food", "amount": 30}');
  await ui.run("runa.connect", address);

  await ui.run("runa.flow.focus");
  await ui.flow('.message[data-kind="reply"]').getByText("Ok(())").waitFor();
  await ui.row("Actors", "bank/account").click({ position: { x: 60, y: 10 } });
  await ui.row("Actors", "state.json").click();
  const state = (await activeEditor(/state\.json$/)).document;
  await shows(state, /"balance": 70/);
  await ui.flow(".message").getByText("Deposit(30)").click();
  await activeEditor(/account\.rn$/);
  await ui.flow(".change").getByText("state.balance: 0 → 30").waitFor();
  await ui.run("vscode.open", state.uri);
  await ui.screenshots("vscode-actors");
  await ui.flow(".close").click();
  await ui.run("workbench.action.closeAllEditors");

  const account = await open(vscode.Uri.parse(`runa-image://${address}/source/bank/account.rn`));
  const line = account.positionAt(account.getText().indexOf("ctx.send(to")).line + 1;
  breakAt(account.uri, line);
  assert.equal(await ui.run("runa.debugImage"), true);
  await send('{"op": "transfer", "from": "rent", "to": "food", "amount": 45}');
  await stopsAt(ui, line);
  await ui.run("runa.flow.focus");
  await ui.row("Call Stack", /transfer.*bank\.rn/).waitFor();
  await ui.row("Variables", /amount.*45/).waitFor();
  await ui.flow('.message[data-outcome="running"]').getByText(/^Pay/).waitFor();
  for (const title of ["Watch", "Breakpoints"]) await ui.pane(title).locator("h3").click();
  await ui.row("Variables", "State").click();
  await ui.row("Variables", /balance.*25/).waitFor();
  await ui.screenshots("vscode");
});
