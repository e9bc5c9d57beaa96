/** The editor's side of the Rivumi bridge, judged by the real loader and the real socket. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { test } from "node:test";
import { projectPath, withdrawSnapshots, writeSnapshots } from "../../src/rivumi/files";
import { AgentLink, attachUrl } from "../../src/rivumi/link";
import {
  type Diagnostic,
  diagnosticsSnapshot,
  openFilesSnapshot,
} from "../../src/rivumi/snapshots";
import { peer } from "../support/peer";
import { run, scratch, serve, TOOLS } from "../support/programs";

const NO_FILES = { files: [] };
const at = (line: number) => ({ start: { line, character: 0 }, end: { line, character: 1 } });

function problem(fields: Partial<Diagnostic> = {}): Diagnostic {
  return { path: "a.rn", range: at(0), severity: 1, message: "broken", ...fields };
}

function snapshot(...diagnostics: Diagnostic[]) {
  const checked_at = diagnostics.map(() => Date.now() + 1000);
  return diagnosticsSnapshot([{ diagnostics, checked_at, omitted: {} }]);
}

async function rendered(root: string): Promise<string> {
  const { stdout, stderr } = await run("rivumi-ide", "context", "--root", root);
  assert.equal(stderr, "");
  return stdout;
}

test("whatever other extensions report, the loader accepts what is written", async (t) => {
  const root = scratch(t, { "a.rn": "" });
  const backwards = { start: { line: 3, character: Number.MAX_VALUE }, end: at(-1).end };
  const own = snapshot(
    problem({ message: " \n", source: "", code: "" }),
    problem({ message: "nul\0 half\ud800", source: "s\n".repeat(200), code: "c".repeat(200) }),
    problem({ range: backwards, code: 1.5, severity: 9 }),
    problem({ code: 7, tags: [1] } as Partial<Diagnostic>),
    ...["../up.rn", "line\nbreak.rn", "x".repeat(513)].map((path) => problem({ path })),
    ...Array.from({ length: 300 }, (_, line) =>
      problem({ range: at(line), severity: 2, message: "😀".repeat(3000) }),
    ),
  );
  const files = Array.from({ length: 40 }, (_, index) => ({
    path: `${"😀".repeat(50)}/${index}.rn`,
    active: index === 39,
    selection: backwards,
  }));
  await writeSnapshots(root, own, openFilesSnapshot(files));

  const text = await rendered(root);
  assert.equal(text.match(/^- a\.rn:.*: error/gm)?.length, 4);
  assert.match(text, /39\.rn \(active/);
  assert.equal(own.diagnostics.length - 4 + (own.omitted.warning ?? 0), 300);
});

test("hints never push errors out, and the order of reporting does not matter", () => {
  const hints = Array.from({ length: 250 }, (_, line) => problem({ range: at(line), severity: 4 }));
  const all = [...hints, problem({ path: "z.rn" })];
  const { diagnostics, omitted } = snapshot(...all);
  assert.deepEqual([diagnostics.length, diagnostics[0]?.path, omitted.hint], [200, "z.rn", 51]);
  assert.deepEqual(snapshot(...all.toReversed()).diagnostics, diagnostics);
});

test("the editor and a managed language server keep each other's diagnostics", async (t) => {
  const root = scratch(t, { "a.rn": "", "b.rn": "fn main() { missing }" });
  await writeSnapshots(root, snapshot(problem()), NO_FILES);
  await run("rivumi-ide", "watch", "--root", root, "--once", "--", `${TOOLS}/runa-lsp`, "--stdio");
  assert.match(await rendered(root), /a\.rn:1:1: error[^]*b\.rn:1:13: error/);

  await withdrawSnapshots(root);
  const text = await rendered(root);
  assert.match(text, /b\.rn:1:13: error/);
  assert.doesNotMatch(text, /a\.rn/);
});

test("two windows keep each other's context, and a crashed one's is dropped", async (t) => {
  const root = scratch(t, { "a.rn": "", "b.rn": "", "c.rn": "" });
  const report = (path: string, pid: number) =>
    writeSnapshots(root, snapshot(problem({ path })), { files: [{ path, active: true }] }, pid);
  const listed = async () => (await rendered(root)).match(/^- \w\.rn(:| \()/gm);
  await report("c.rn", spawnSync(process.execPath, ["--version"]).pid);
  await report("a.rn", process.pid);
  await report("b.rn", process.ppid);
  assert.deepEqual(await listed(), ["- a.rn:", "- b.rn:", "- b.rn ("]);
  await withdrawSnapshots(root, process.pid);
  assert.deepEqual(await listed(), ["- b.rn:", "- b.rn ("]);
  await withdrawSnapshots(root, process.ppid);
  assert.equal(await listed(), null);
});

test("a tool without a ledger is not erased, and a damaged ledger harms nobody", async (t) => {
  const root = scratch(t, {
    "a.rn": "",
    ".rivumi/ide/diagnostics.json": JSON.stringify([problem({ message: "theirs" })]),
    ".rivumi/ide/writers/broken.json": '{"diagnostics": [{"path": "a.rn"}]}',
  });
  await writeSnapshots(root, snapshot(problem({ message: "old" })), NO_FILES);
  await writeSnapshots(root, snapshot(problem({ message: "ours" })), NO_FILES);
  assert.deepEqual((await rendered(root)).match(/\b(theirs|ours|old)\b/g)?.sort(), [
    "ours",
    "theirs",
  ]);
});

test("overlapping writes, and a lock left by a crash, leave just the snapshots", async (t) => {
  const root = scratch(t, { "a.rn": "" });
  mkdirSync(`${root}/.rivumi/ide/diagnostics.lock`, { recursive: true });
  utimesSync(`${root}/.rivumi/ide/diagnostics.lock`, 0, 0);
  const write = () => writeSnapshots(root, snapshot(problem()), NO_FILES);
  await write();
  await Promise.all(Array.from({ length: 10 }, write));
  assert.deepEqual(readdirSync(`${root}/.rivumi/ide`, { recursive: true }).sort(), [
    "diagnostics.json",
    "open-files.json",
    "writers",
    `writers/vscode-${process.pid}.json`,
  ]);
});

test("links lead neither reports nor writes out of the project", async (t) => {
  const [root, outside] = [scratch(t, { "..a.rn": "" }), scratch(t, { "b.rn": "" })];
  symlinkSync(outside, `${root}/linked`);
  symlinkSync(outside, `${root}/.rivumi`);
  assert.equal(await projectPath(root, `${root}/..a.rn`), "..a.rn");
  assert.equal(await projectPath(root, `${root}/linked/b.rn`), undefined);
  assert.equal(await projectPath(root, `${outside}/b.rn`), undefined);
  await assert.rejects(writeSnapshots(root, snapshot(), NO_FILES), /not a file or a link/);
  assert.equal(existsSync(`${outside}/ide`), false);
});

test("the agent's socket acknowledges, and stays usable after it refuses", async (t) => {
  const root = scratch(t, { "a.rn": "" });
  const agent = await serve("rivumi-ide", "--root", root);
  const link = new AgentLink(attachUrl(`ws://${agent.address}`));
  t.after(() => (link.close(), agent.stop()));
  const diagnostics = await writeSnapshots(root, snapshot(problem()), NO_FILES);
  const outside = { files: [{ path: "../b.rn", active: true }] };
  await assert.rejects(link.push({ diagnostics, open_files: outside }), /The agent refused/);
  await link.push({ diagnostics, open_files: NO_FILES });
});

test("one connection lasts, and a context is repeated only to a new one", async (t) => {
  const seen: unknown[] = [];
  const { address, server } = await peer(t, (socket) => {
    seen.push(socket);
    socket.send('{"type": "event"}');
    if (seen.length === 3) socket.terminate();
    else socket.send('{"type": "ide_context_accepted", "replaces": true}');
  });
  server.on("connection", (_socket, request) => assert.equal(request.headers.origin, undefined));
  const link = new AgentLink(attachUrl(`ws://${address}`));
  const [first, broken] = [snapshot(problem({ message: "first" })), snapshot(problem())];
  for (const diagnostics of [first, first, broken]) {
    await link.push({ diagnostics, open_files: NO_FILES });
  }
  assert.deepEqual([seen.length, new Set(seen).size], [2, 1]);
  await assert.rejects(link.push({ diagnostics: first, open_files: NO_FILES }), /closed/);
  await link.push({ diagnostics: broken, open_files: NO_FILES });
  assert.deepEqual([seen.length, new Set(seen).size], [4, 2]);
});

test("an agent that queues what it gets is never overfilled, and hears when pushes end", async (t) => {
  const queue: string[] = [];
  const { address, server } = await peer(t, () => undefined);
  server.on("connection", (socket) =>
    socket.on("message", (data: Buffer) => {
      const { type, ...snapshots } = JSON.parse(data.toString()) as { type: string };
      queue.push(...Object.keys(snapshots));
      const accepted = type === "ide_context" ? type : "injected_items";
      socket.send(JSON.stringify({ type: `${accepted}_accepted` }));
    }),
  );
  const link = new AgentLink(attachUrl(`ws://${address}`));
  t.after(() => link.close());
  const push = (line: number, problems: Diagnostic[], force = false) => {
    const files = [{ path: "a.rn", active: true, cursor: at(line).start }];
    return link.push({ diagnostics: snapshot(...problems), open_files: { files } }, force);
  };
  for (let line = 0; line < 100; line++) await push(line, []);
  assert.deepEqual(queue, ["open_files"]);
  for (let line = 0; line < 100; line++) {
    const pushed = push(line, [problem({ range: at(line) })]);
    await (line < 31 ? pushed : assert.rejects(pushed, /only from the files/));
  }
  assert.deepEqual([queue.length, queue.at(-1)], [33, "items"]);
  await push(0, [problem()], true);
  assert.deepEqual(queue.slice(33), ["diagnostics", "open_files"]);
});

test("looplane's folder gets the same snapshots, and keeps what its own tools wrote", async (t) => {
  const theirs = JSON.stringify([problem({ message: "theirs" })]);
  const root = scratch(t, { "a.rn": "", ".looplane/ide/diagnostics.json": theirs });
  await writeSnapshots(root, snapshot(problem()), { files: [{ path: "a.rn", active: true }] });
  assert.match(await rendered(root), /broken[^]*theirs/);
  for (const name of ["diagnostics.json", "open-files.json"]) {
    const read = (folder: string) => readFileSync(`${root}/${folder}/ide/${name}`, "utf8");
    assert.equal(read(".looplane"), read(".rivumi"));
  }
});

test("a push without an acknowledgement fails", async (t) => {
  const { address } = await peer(t, () => undefined);
  const link = new AgentLink(attachUrl(`ws://${address}`), 500);
  await assert.rejects(
    link.push({ diagnostics: snapshot(problem()), open_files: NO_FILES }),
    /acknowledge/,
  );
});

test("the socket's URL must be on this machine", () => {
  assert.equal(attachUrl("ws://[::1]:8788"), "ws://[::1]:8788/v1/conversation/attach");
  for (const url of [
    "ws://192.0.2.1:1",
    "ws://127.0.0.1@example.invalid",
    "http://127.0.0.1",
    "x",
  ]) {
    assert.throws(() => attachUrl(url), /on this machine/);
  }
});
