import assert from "node:assert/strict";
import * as vscode from "vscode";
import { ADDER, scenario } from "../bench";
import { activeComparison, activeEditor, edit, eventually, open, shows } from "../workbench";

scenario("a source is created, committed, shown as it was, and rolled back", async (bench) => {
  const { ui, text, other } = bench;
  await ui.menu(ui.row("Image Sources", /^actors$/), "New Source File...");
  assert.equal(await ui.prompt("New Source File").inputValue(), "actors/");
  await ui.answer("New Source File", "source/actors/zäh/my one.rn");
  const { document } = await activeEditor(/\/source\/actors\/zäh\/my one\.rn$/);
  const [uri, path, first] = [document.uri, "actors/zäh/my one", document.getText()];
  await ui.row("Image Sources", "zäh").waitFor();
  const revision = await ui.run<string>("runa.commitSource", uri);

  await edit(document, "= msg", "= 2");
  const [cancelled] = await Promise.all([
    ui.run("runa.spawnSource", uri),
    ui.dialog(/unsaved/, "Cancel"),
  ]);
  assert.deepEqual([cancelled, await text(path), await other.allActors()], [undefined, first, []]);
  await Promise.all([ui.run("runa.commitSource", uri), ui.dialog(/unsaved/, "Save and Commit")]);
  assert.match(await text(path), /= 2/);

  const choosing = ui.run<vscode.Uri>("runa.sourceHistory", uri);
  await ui
    .offered(/Revision 2.*\d:\d\d.*same as the working source.*line 2: ctx.state = 2;/)
    .waitFor();
  await ui.screenshots("revisions");
  const [shown] = await Promise.all([choosing, ui.choose(`Revision ${revision}`)]);
  const input = await activeComparison();
  assert.deepEqual([String(input.original), shown.scheme], [String(shown), "runa-source"]);
  assert.match(input.modified.path, /my one\.rn$/);
  assert.equal(String(await ui.run("runa.sourceHistory", uri, revision)), String(shown));
  assert.equal((await activeEditor(/^runa-source:/)).document.getText(), first);
  await ui.lens("Read-only: this is revision 1").waitFor();

  await edit(document, "= 2", "= 3");
  const rollBack = (answer: string) =>
    Promise.all([ui.run("runa.rollbackSource", uri, revision), ui.dialog(/unsaved edits/, answer)]);
  await rollBack("Cancel");
  assert.match(await text(path), /= 2/);
  assert.match(document.getText(), /= 3/);
  const [sourceId] = await rollBack("Discard Edits and Roll Back");
  assert.equal(sourceId, (await other.call("read_source", { path })).source_id);
  await shows(document, first);
  assert.deepEqual([document.isDirty, await text(path)], [false, first]);
});

scenario("a save never overwrites another client's, even of the same length", async (bench) => {
  const { ui, write, text } = bench;
  const saved = (n: number) => `\uFEFF// ${n} 😀\r\npub fn handle(ctx, msg) {}\r\n`;
  const document = await open(await write("shared", saved(1)));
  await write("shared", saved(2));
  await shows(document, saved(2).slice(1));

  await edit(document, "2", "7");
  await write("shared", saved(3));
  await ui.run("runa.refresh");
  await vscode.workspace.fs.readFile(document.uri); // as a comparison with the saved text does
  assert.equal(await document.save(), false);
  await ui.notified(/has changed in the image/);
  assert.deepEqual([await text("shared"), document.getText()], [saved(3), saved(7).slice(1)]);

  await ui.run("workbench.action.files.revert");
  await shows(document, saved(3).slice(1));
  for (const n of [4, 5]) {
    await edit(document, /\d/, `${n}`);
    assert.ok(await document.save());
    assert.equal(await text("shared"), saved(n));
  }
});

scenario(
  "a save that arrived unanswered is no conflict, and a deletion is named",
  async (bench) => {
    const { ui, write, other } = bench;
    const document = await open(await write("torn", "// 1"));
    await edit(document, "1", "2");
    await ui.run("runa.disconnect");
    await write("torn", "// 2");
    await ui.run("runa.connect", bench.address);
    await eventually(async () => assert.ok(await document.save()));

    await edit(document, "2", "3");
    await other.call("delete_source", { path: "torn" });
    assert.equal(await document.save(), false);
    await ui.notified(/has been deleted or renamed/);
    assert.equal(document.getText(), "// 3");
  },
);

scenario("Spawn on a file of the image's folder saves it first, and runs that", async (bench) => {
  const { ui, root, other } = bench;
  await bench.write("on disk", ADDER);
  const document = await open(vscode.Uri.file(`${root}/source/on disk.rn`));
  await edit(document, "n * 2", "n * 3");
  const [actor_ref] = await Promise.all([
    ui.run<string>("runa.spawnSource"),
    ui.dialog(/unsaved/, "Save and Spawn"),
  ]);
  assert.equal((await other.call("get_behavior", { actor_ref })).text, document.getText());
});

scenario("renaming asks about actors, and deleting waits for them", async (bench) => {
  const { ui, write, source, actor } = bench;
  const uri = await write("old", ADDER);
  await open(uri);
  const target = { actor_ref: await ui.run<string>("runa.spawnSource", uri) };
  assert.equal((await actor(target)).state, null);

  await ui.run("runa.renameSource", uri, "actors/adder");
  await ui.notified(/Rename or Move Source: .*actors\/adder/);
  await Promise.all([
    ui.run("runa.renameSource", uri, "new"),
    ui.dialog(/Actors use old/, "Cancel"),
  ]);
  assert.equal((await actor(target)).details.behavior_path, "old");
  await ui.menu(ui.row("Image Sources", "old.rn"), "Rename or Move Source...");
  await ui.answer("Rename", "new");
  await ui.dialog(/Actors use old/, "Update Actors");
  await activeEditor(/\/source\/new\.rn$/);
  assert.equal((await actor(target)).details.behavior_path, "new");

  const remove = () =>
    Promise.all([
      ui.run("runa.deleteSource", source("new")),
      ui.dialog(/and its history/, "Delete"),
    ]);
  await remove();
  await ui.notified(/Delete Source: /);
  await ui.run("runa.kill", target);
  await remove();
  await ui.row("Image Sources", "new.rn").waitFor({ state: "detached" });
});

scenario("the image is a file system to other extensions too", async ({ source, text }) => {
  const { fs } = vscode.workspace;
  const [first, second] = [source("made/a"), source("made/b")];
  const folder = vscode.Uri.joinPath(first, "..");
  await fs.writeFile(first, Buffer.from("// one"));
  await fs.writeFile(first, Buffer.from("// two"));
  await fs.rename(first, second);
  assert.deepEqual(await fs.readDirectory(folder), [["b.rn", vscode.FileType.File]]);
  assert.equal(await text("made/b"), "// two");
  await assert.rejects(async () => fs.writeFile(second, Buffer.from([0xe9])), /only UTF-8/);
  await assert.rejects(async () => fs.delete(folder, { recursive: true }), /Only single/);
  await fs.delete(second);
  await assert.rejects(async () => fs.stat(folder), { code: "FileNotFound" });
});

scenario("the image checks unsaved text, and each problem shows once", async (bench) => {
  const { ui, write, text } = bench;
  const good = 'pub fn handle(ctx, msg) {\r\n    ctx.state = ["😀", msg];\r\n}\r\n';
  const document = await open(await write("checked", good));
  const errors = () =>
    vscode.languages
      .getDiagnostics(document.uri)
      .filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error)
      .map(({ range }) => document.getText(range));
  await edit(document, "msg]", "mssg]");
  await eventually(() => assert.deepEqual(errors(), ["mssg"]));
  await eventually(async () => {
    const fixes = await ui.run<vscode.CodeAction[]>(
      "vscode.executeCodeActionProvider",
      document.uri,
      new vscode.Range(1, 24, 1, 24),
    );
    assert.match(fixes.map(({ title }) => title).join(), /msg/);
  });
  assert.deepEqual([errors(), await text("checked")], [["mssg"], good]);

  await ui.run("runa.disconnect");
  await eventually(() => assert.deepEqual(errors(), []));
  await ui.run("runa.connect", bench.address);
  await eventually(() => assert.deepEqual(errors(), ["mssg"]));
  await eventually(async () => assert.ok(await document.save()));
  assert.equal(await ui.run("runa.spawnSourceWithState", document.uri, "0"), undefined);
  await ui.notified(/Spawn with State: /);
  await ui.run("workbench.action.closeAllEditors");
  await eventually(() => assert.deepEqual(errors(), []));
});
