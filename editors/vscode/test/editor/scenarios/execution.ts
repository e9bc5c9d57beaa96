import assert from "node:assert/strict";
import { ADDER, scenario } from "../bench";
import { cursorIsOn } from "../workbench";

const LOADED = /^runa-execution:/;

scenario("breakpoints, the stack and steps work without a debug session", async (bench) => {
  const { ui, actor } = bench;
  await bench.write("stepped", ADDER);
  const target = await bench.spawn("stepped");
  await bench.write("stepped", `// moved down\n${ADDER}`);
  assert.equal(await ui.run("runa.inspectExecution", target), undefined);
  await ui.notified(/has no active stack/);
  await ui.run("runa.setBreakpoints", target, "5, 7");
  await ui.notified(/: 7\. Unverified, for lack of code: 5\./);
  for (const message of ["1", '"poison"']) await bench.send(target, message);
  await ui.run("runa.tick", 1);

  assert.equal(await ui.run("runa.stepSource", target), "step");
  assert.equal((await cursorIsOn(LOADED, 2)).getText(), ADDER);
  await ui.run("runa.inspectExecution", target, 1);
  await cursorIsOn(LOADED, 7);
  const inspecting = ui.run("runa.inspectExecution", target);
  await ui.prompt(/Incarnation \d+ · \d+ steps? completed/).waitFor();
  await Promise.all([inspecting, ui.choose(/double.*stepped\.rn:2/)]);
  await cursorIsOn(LOADED, 2);

  assert.equal(await ui.run("runa.stepOut", target), "step");
  await cursorIsOn(LOADED, 8);
  assert.equal(await ui.run("runa.stepOver", target), "step");
  assert.equal((await actor(target)).state, 0n);
  assert.equal(await ui.run("runa.stepOut", target), "completed");
  await ui.notified(/The handler completed/);
  const { state, queued, details } = await actor(target);
  assert.deepEqual([state, queued, details.status], [2n, ["poison"], "paused"]);

  await ui.run("runa.resume", target);
  await ui.run("runa.tick", 1);
  await Promise.all([
    ui.run("runa.inspectExecution", target),
    ui.prompt(/stop reason: breakpoint/).press("Escape"),
  ]);
  assert.deepEqual(await ui.run("runa.setBreakpoints", target, ""), []);
  assert.equal(await ui.run("runa.stepOver", target), "failed");
  await ui.notified(/failed: /);
});

scenario("a deep stack is cut short, and a step ends at its budget or an await", async (bench) => {
  const { ui, other } = bench;
  const stoppedAt = async (line: number, path: string, text: string) => {
    await bench.write(path, text);
    const target = await bench.spawn(path);
    await other.call("set_breakpoints", { ...target, lines: [line] });
    await bench.send(target, "null");
    await other.tick(100);
    return target;
  };
  const deep = await stoppedAt(
    3,
    "deep",
    "fn down(n) {\n if n > 0 { return down(n - 1) + 1; }\n let i = 0; while true { i += 1; }\n}\n" +
      "pub fn handle(ctx, msg) { down(70); }\n",
  );
  await Promise.all([
    ui.run("runa.inspectExecution", deep),
    ui.prompt(/truncated to the innermost 64 frames/).press("Escape"),
  ]);
  await ui.run("runa.setBreakpoints", deep, "");
  assert.equal(await ui.run("runa.stepOver", deep), "budget");
  await ui.notified(/used its 1,000 instructions/);

  const text = "pub async fn handle(ctx, msg) {\n    ctx.sleep(1000).await;\n}\n";
  assert.equal(await ui.run("runa.stepOver", await stoppedAt(2, "sleeper", text)), "await");
  await ui.notified(/pending await/);
  await cursorIsOn(/^file:.*sleeper/, 2);
});
