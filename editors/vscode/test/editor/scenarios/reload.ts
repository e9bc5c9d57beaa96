import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import * as vscode from "vscode";
import { openDocument } from "../../../src/documents/tabs";
import { scenarioAcrossReload } from "../bench";
import { activeEditor, edit, eventually, open, shows } from "../workbench";

/** The unsaved texts that the editor has put aside, which it does a second after an edit. */
function backups(): string[] {
  return readdirSync(`${homedir()}/user/User/Backups`, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(`${parentPath}/${name}`, "utf8"));
}

scenarioAcrossReload(
  "unsaved edits outlast a reload of the window, and so does what they began from",
  async ({ ui, write, spawnNamed }) => {
    await open(await ui.run<vscode.Uri>("runa.inspect", await spawnNamed("survivor")));
    for (const path of ["left alone", "saved once", "contested"]) {
      const document = await open(await write(path, "// 1"));
      if (path === "saved once") {
        await edit(document, "1", "0");
        assert.ok(await document.save());
      }
      await edit(document, /\d/, "2");
    }
    await write("contested", "// 3");
    await eventually(() =>
      assert.equal(backups().filter((text) => text.endsWith("// 2")).length, 3),
    );
  },
  async ({ ui, address, source, text }) => {
    await ui.page.locator(".tab", { hasText: "survivor.json" }).click();
    await ui.lens("Not live").waitFor();
    await ui.screenshots("reloaded");
    await ui.run("runa.connect", address);
    await ui.run("runa.reopen");
    await shows((await activeEditor(/survivor\.json$/)).document, /"connected": true/);

    const restored = async (path: string) => {
      await eventually(() => assert.ok(openDocument(source(path))?.isDirty));
      return open(source(path));
    };
    for (const path of ["left alone", "saved once"]) {
      assert.ok(await (await restored(path)).save(), path);
      assert.equal(await text(path), "// 2");
    }

    const document = await restored("contested");
    await vscode.workspace.fs.readFile(document.uri);
    assert.equal(await document.save(), false);
    await ui.notified(/has changed in the image/);
    assert.deepEqual([await text("contested"), document.getText()], ["// 3", "// 2"]);
    await ui.run("workbench.action.files.revert");
    await shows(document, "// 3");
    await edit(document, "3", "4");
    assert.ok(await document.save());
  },
);
