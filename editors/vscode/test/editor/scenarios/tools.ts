import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import * as vscode from "vscode";
import { run, serve, writeFiles } from "../../support/programs";
import { scenario } from "../bench";
import { edit, eventually, open } from "../workbench";

scenario("the language server joins the image, or says how to install it", async (bench) => {
  const { ui, root, other } = bench;
  const { uri } = await open(vscode.Uri.file(`${root}/source/actors/adder.rn`));
  await bench.configure("runa.toolsDirectory", "nowhere");
  await ui.notified(/no runa-lsp in "nowhere"/);
  await bench.configure("runa.toolsDirectory", undefined);
  await ui.run("runa.restartLanguageServer");
  const starts = readFileSync(`${root}/.venv/bin/runa-lsp.log`, "utf8").trim().split("\n");
  assert.equal(starts.at(-1), `--stdio --address ${bench.address}`);

  await eventually(async () => {
    const call = new vscode.Position(6, 19);
    const [found] = await ui.run<(vscode.Location | vscode.LocationLink)[]>(
      "vscode.executeDefinitionProvider",
      uri,
      call,
    );
    assert.equal((found && ("range" in found ? found.range : found.targetRange))?.start.line, 0);
  });
  await bench.send(await bench.spawn(), '"poison"');
  await other.tick(1);
  const failingLines = () =>
    vscode.languages.getDiagnostics(uri).map(({ range }) => range.start.line);
  await eventually(() => assert.deepEqual(failingLines(), [1]));
  await ui.page.locator(".codelens-decoration", { hasText: /1 .*actor/ }).waitFor();
});

scenario("Rivumi context is written only when wanted, and pushed to the agent", async (bench) => {
  const { ui, root } = bench;
  writeFiles(root, { "broken.rn": "fn main() { missing }\n" });
  await open(vscode.Uri.file(`${root}/../other/notes.txt`));
  const uri = vscode.Uri.file(`${root}/broken.rn`);
  const editor = await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Two });
  await ui.run("rivumi.pushIdeContext");
  await ui.notified(/Rivumi context is off/);
  assert.equal(existsSync(`${root}/.rivumi`), false);

  await bench.configure("rivumi.ideContext.enabled", true);
  editor.selection = new vscode.Selection(0, 3, 0, 7);
  await eventually(async () => {
    const { stdout, stderr } = await run("rivumi-ide", "context", "--root", root);
    assert.equal(stderr, "");
    assert.match(stdout, /^- broken\.rn:1:13: error \[runa\]/m);
    assert.match(stdout, /^- broken\.rn \(active, cursor=1:8, selection=1:4-1:8\)/m);
    assert.doesNotMatch(stdout, /notes\.txt|stale/);
  });

  const agent = await serve("rivumi-ide", "--root", root);
  await bench.configure("rivumi.ideContext.webSocketUrl", `ws://${agent.address}`);
  assert.equal(await ui.run("rivumi.pushIdeContext"), true);
  await agent.stop();
  assert.equal(await ui.run("rivumi.pushIdeContext"), undefined);
  await ui.notified(/Push IDE Context: /);

  await bench.configure("rivumi.ideContext.webSocketUrl", undefined);
  await bench.configure("rivumi.ideContext.enabled", false);
  await eventually(() => {
    assert.doesNotMatch(readFileSync(`${root}/.rivumi/ide/diagnostics.json`, "utf8"), /broken/);
  });
  await edit(editor.document, "missing", "");
  await editor.document.save();
  await eventually(() => assert.deepEqual(vscode.languages.getDiagnostics(uri), []));
});

scenario("the agent hears that errors have cleared only of checked, saved text", async (bench) => {
  const { ui, root } = bench;
  writeFiles(root, { "closed.json": "{", "mended.rn": "fn main() { missing }\n" });
  await bench.configure("rivumi.ideContext.enabled", true);
  let heard = "";
  const hears = (pattern: RegExp) =>
    eventually(async () => {
      heard += (await run("rivumi-ide", "context", "--changed", "--root", root)).stdout;
      assert.match(heard, pattern);
    });

  await open(vscode.Uri.file(`${root}/closed.json`));
  await hears(/^- closed\.json:.*: error/m);
  await ui.run("workbench.action.closeActiveEditor");
  await hears(/not checked again.*closed\.json/);

  const document = await open(vscode.Uri.file(`${root}/mended.rn`));
  await hears(/^- mended\.rn:.*: error/m);
  await edit(document, "missing", "");
  await hears(/not checked again.*mended\.rn/);
  assert.doesNotMatch(heard, /cleared/);
  await document.save();
  await hears(/Checked as now saved.*: mended\.rn \[runa\]\./);

  await open(bench.source("actors/adder"));
  await hears(/^- source\/actors\/adder\.rn \(active/m);
  await bench.configure("rivumi.ideContext.enabled", false);
});
