import assert from "node:assert/strict";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import * as vscode from "vscode";
import { scenario } from "../bench";
import { eventually, open } from "../workbench";

scenario(
  "nothing runs or is written until the workspace is trusted",
  async ({ ui, root, address }) => {
    const started = `${root}/.venv/bin/runa-lsp.log`;
    mkdirSync(`${root}/.rivumi`);
    assert.equal(vscode.workspace.isTrusted, false);
    assert.equal(
      (await open(vscode.Uri.file(`${root}/source/actors/adder.rn`))).languageId,
      "rune",
    );

    await ui.page.getByRole("tab", { name: "Runa" }).first().click();
    await ui.press("Image Sources", "Connect to Local Image");
    await ui.offered(`${address}serves my prôject`).waitFor();
    assert.equal(await ui.offered(/4747|Serve This Project/).count(), 0);
    await ui.prompt("Connect").fill("localhost");
    await ui.page.getByText("Give the address as HOST:PORT").first().waitFor();
    await ui.answer("Connect", address);
    await ui.row("Image Sources", "adder.rn").waitFor();
    await ui.pane("Actors").getByText("No actors yet").waitFor();

    await ui.run("runa.restartLanguageServer");
    await ui.notified(/Trust this workspace to run runa-lsp/);
    await ui.run("rivumi.pushIdeContext");
    await ui.notified(/needs a trusted workspace/);
    assert.deepEqual([existsSync(started), existsSync(`${root}/.rivumi/ide`)], [false, false]);
    rmSync(`${root}/.rivumi`, { recursive: true });

    await ui.run("workbench.trust.manage");
    await ui.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await eventually(() => assert.ok(existsSync(started)));
    await eventually(() => {
      assert.equal(vscode.workspace.getConfiguration("runa").get("address"), "127.0.0.1:4747");
    });
    assert.equal(vscode.workspace.workspaceFolders?.length, 2);
  },
);
