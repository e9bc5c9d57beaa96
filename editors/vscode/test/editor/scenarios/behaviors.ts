import assert from "node:assert/strict";
import * as vscode from "vscode";
import { ADDER, scenario } from "../bench";
import { activeComparison, activeEditor, edit, eventually, open, shows } from "../workbench";

scenario("a temporary behavior is one actor's until it is copied back", async (bench) => {
  const { ui, other, actor, text } = bench;
  await bench.write("tuned", ADDER);
  const [target, bystander] = [await bench.spawn("tuned"), await bench.spawn("tuned")];
  await bench.write("tuned", `${ADDER}// newer\n`);
  const behavior = await open(await ui.run<vscode.Uri>("runa.editBehavior", target));
  assert.deepEqual([behavior.getText(), behavior.languageId], [ADDER, "rune"]);

  await edit(behavior, "n * 2", "n * nothing");
  await eventually(() =>
    assert.match(JSON.stringify(vscode.languages.getDiagnostics(behavior.uri)), /nothing/),
  );
  assert.equal(await behavior.save(), false);
  await edit(behavior, "nothing", "10");
  assert.ok(await behavior.save());
  for (const each of [target, bystander]) await bench.send(each, "1");
  await other.tick(2);
  assert.deepEqual([(await actor(target)).state, (await actor(bystander)).state], [10n, 2n]);
  await ui.row("Actors", target.actor_ref).click({ position: { x: 60, y: 10 } });
  await ui.row("Actors", /^behavior$/).waitFor();

  await edit(behavior, "10", "11");
  const { source_id } = await other.call("get_behavior", target);
  const theirs = ADDER.replace("* 2", "* 12");
  await other.call("save_behavior", { ...target, text: theirs, expected_source_id: source_id });
  assert.equal(await behavior.save(), false);

  await Promise.all([ui.run("runa.updateBehavior", target), ui.dialog(/edited since/, "Compare")]);
  await activeComparison();
  assert.match(await text("tuned"), /newer/);

  await bench.write("tuned", ADDER);
  const updating = ui.run("runa.updateBehavior", target);
  await ui.page.locator(".monaco-dialog-box").waitFor();
  await bench.write("tuned", `${ADDER}// newest\n`);
  await Promise.all([updating, ui.dialog(/Replace the working/, "Update Source")]);
  assert.match(await text("tuned"), /newest/);
  await bench.write("tuned", ADDER);
  await Promise.all([ui.run("runa.updateBehavior", target), ui.dialog(/Replace/, "Update Source")]);
  assert.equal(await text("tuned"), theirs);
  await open(behavior.uri);
  await ui.run("workbench.action.files.revert");
  await shows(behavior, theirs);

  await ui.run("runa.reload", target);
  await ui.row("Actors", /^behavior$/).waitFor({ state: "detached" });
  await ui.run("runa.reloadSource", vscode.Uri.file(`${bench.root}/source/tuned.rn`));
  await ui.notified(/Reloading 2 actors on tuned/);
  await ui.run("runa.goToBehavior", target);
  await activeEditor(/^file:.*\/source\/tuned\.rn$/);
});
