import assert from "node:assert/strict";
import { once } from "node:events";
import { test, type TestContext } from "node:test";
import type { WebSocket } from "ws";
import { Connection, ConnectionLost } from "../../src/wire/connection";
import type { Change } from "../../src/wire/protocol";
import { Socket, TIMEOUTS } from "../../src/wire/socket";
import { peer } from "../support/peer";

const frame = (fields: object) => JSON.stringify({ version: 5, ...fields });

async function connect(t: TestContext, answer: Parameters<typeof peer>[1], timeouts = TIMEOUTS) {
  const { address, server } = await peer(t, answer);
  const heard = { changes: [] as Change[], losses: [] as string[] };
  const listener = {
    onChange: (change: Change) => heard.changes.push(change),
    onLost: (error: Error) => heard.losses.push(error.message),
  };
  const accepted = once(server, "connection");
  const connection = await Connection.open(new Socket(address, timeouts), listener);
  const [socket] = (await accepted) as [WebSocket];
  return { connection, socket, ...heard };
}

test("answers find their requests, out of order and between notifications", async (t) => {
  const { connection, socket, changes } = await connect(t, (socket, { id }) => {
    if (id !== 2) return;
    socket.send(frame({ id: 2, result: { text: "second" } }));
    socket.send(frame({ notification: "from_the_future" }));
    socket.send(frame({ notification: "image_changed", params: { actors: true, sources: false } }));
    socket.send(frame({ id: 1, result: { text: "first" } }));
  });
  const answers = await Promise.all(
    ["a", "b"].map((path) => connection.request("read_source", { path })),
  );
  assert.equal(socket.protocol, "runa-debug");
  assert.deepEqual(answers, [{ text: "first" }, { text: "second" }]);
  assert.deepEqual(changes, [{ actors: true, sources: false }]);
});

test("a frame may be split in the middle of a character", async (t) => {
  const { connection } = await connect(t, (socket, { id }) => {
    const bytes = Buffer.from(frame({ id, result: { text: "😀" } }));
    socket.send(bytes.subarray(0, -5), { binary: false, fin: false });
    socket.send(bytes.subarray(-5), { binary: false });
  });
  assert.equal((await connection.request("read_source", { path: "a" })).text, "😀");
});

test("a refusal, and a request too large to send, leave the connection usable", async (t) => {
  const { connection, losses } = await connect(t, (socket, { id }) =>
    socket.send(frame({ id, error: { code: "unknown_source", message: "no such source" } })),
  );
  const text = "x".repeat(1024 * 1024);
  await assert.rejects(connection.request("validate_source", { text }), /at most 1 MiB/);
  await assert.rejects(connection.request("read_source", { path: "a" }), {
    code: "unknown_source",
  });
  assert.deepEqual([connection.isOpen, losses], [true, []]);
});

const FAULTS: [RegExp, (socket: WebSocket) => void][] = [
  [/malformed/, (socket) => socket.send("{")],
  [/malformed/, (socket) => socket.send("null")],
  [/binary/, (socket) => socket.send(Buffer.from("{}"))],
  [/UTF-8/, (socket) => socket.send(Buffer.from([0xff]), { binary: false })],
  [/version 5/, (socket) => socket.send(frame({ version: 4, id: 1, result: {} }))],
  [/not made/, (socket) => socket.send(frame({ id: 99, result: {} }))],
  [/neither/, (socket) => socket.send(frame({ id: 1 }))],
  [/closed it/, (socket) => socket.terminate()],
];

for (const [cause, misbehave] of FAULTS) {
  test(`the connection is lost once and for good: ${cause.source}`, async (t) => {
    const { connection, losses } = await connect(t, misbehave);
    await assert.rejects(connection.request("describe_image", {}), ConnectionLost);
    await assert.rejects(connection.request("describe_image", {}), /has ended/);
    await connection.close();
    assert.equal(losses.length, 1);
    assert.match(losses.join(), cause);
  });
}

test("an unanswered request times out, and is not sent again", async (t) => {
  const requests: unknown[] = [];
  const timeouts = { ...TIMEOUTS, request: 20 };
  const { connection, socket } = await connect(t, (_, request) => requests.push(request), timeouts);
  const closed = once(socket, "close");
  await assert.rejects(connection.request("describe_image", {}), /describe_image timed out/);
  await closed;
  assert.equal(requests.length, 1);
});

test("closing completes the handshake, and is no loss", async (t) => {
  const { connection, socket, losses } = await connect(t, () => undefined);
  const closed = once(socket, "close");
  const unanswered = assert.rejects(connection.request("describe_image", {}), /has ended/);
  await Promise.all([connection.close(), unanswered]);
  assert.deepEqual([(await closed)[0], losses], [1000, []]);
});

test("a peer that ignores the closing handshake is cut off", { timeout: 10_000 }, async (t) => {
  const { connection, socket } = await connect(t, () => undefined, { ...TIMEOUTS, close: 20 });
  socket.pause();
  await connection.close();
  assert.equal(connection.isOpen, false);
});

test("a server without the subprotocol is no image", async (t) => {
  const { address } = await peer(t, () => undefined, { handleProtocols: () => false });
  const listener = { onChange: () => assert.fail(), onLost: () => assert.fail() };
  await assert.rejects(
    Connection.open(new Socket(address), listener),
    /No Runa image.*subprotocol/,
  );
});
