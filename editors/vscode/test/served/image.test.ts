/** The extension's client against a real `runa serve`. */
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { after, before, test, type TestContext } from "node:test";
import { layOut } from "../../src/flow/diagram";
import { Decimal } from "../../src/values/decimal";
import { parseJson, printJson } from "../../src/values/json";
import { parseNatural, toTagged } from "../../src/values/portable";
import { Image } from "../../src/wire/image";
import { Socket } from "../../src/wire/socket";
import { EXTENSION, serve, type Server } from "../support/programs";
import { EVERY_TYPE } from "../support/values";

let server: Server;
before(async () => (server = await serve("runa")));
after(() => server.stop());

async function connect(t: TestContext, address = server.address) {
  const events = new EventEmitter();
  const image = await Image.connect(new Socket(address), {
    onChange: (change) => events.emit("change", change),
    onLost: (error) => events.emit("lost", error),
  });
  t.after(() => image.close());
  return { image, events };
}

const queue = (...queued: string[]) => ({ reserved: [], queued });

test("a state comes back exactly as it was typed", async (t) => {
  const { image } = await connect(t);
  const friend = await image.spawn("actors/counter", null);
  const text =
    `{"z":9223372036854775807,"10":-9223372036854775808,"2":{"$actor":"${friend}"},` +
    `"__proto__":{"$record":{"$actor":"é😀"}},"deep":${"[".repeat(63)}${"]".repeat(63)}}`;
  const actor = await image.actor(await image.spawn("actors/counter", parseNatural(text)));
  assert.equal(printJson(actor.state), text);
});

test("the image takes every portable type as it is written here, and gives it back", async (t) => {
  const { image } = await connect(t);
  for (const text of EVERY_TYPE) {
    const actor = await image.actor(await image.spawn("actors/counter", parseNatural(text)));
    assert.equal(printJson(actor.state), text);
  }
});

test("no decimal is refused here that the image would take", async (t) => {
  const { image } = await connect(t);
  const exact = ["2.50", "0.10000000000000001", "-0.0", "1E2", "5e-324", "562949953421312.2"];
  const inexact = ["9007199254740993.0", "0.10000000000000000", "1e400", "1e-400", "7e-324"];
  for (const text of [...exact, ...inexact]) {
    const params = {
      path: "actors/counter",
      state: parseJson(`{"type":"float","value":"${text}"}`),
    };
    const spawning = image.call("spawn_actor", { ...params, mailbox: 1 });
    const verdicts = [new Decimal(text).isFloat(), await spawning.then(Boolean, () => false)];
    assert.deepEqual(verdicts, [exact.includes(text), exact.includes(text)], text);
  }
});

test("another client's change is announced, and ends the sharing of an answer", async (t) => {
  const { image: other } = await connect(t);
  const actor_ref = await other.spawn("actors/counter", 0n);
  const { image, events } = await connect(t);
  assert.equal(image.actor(actor_ref), image.actor(actor_ref));
  await assert.rejects(image.editableActor(actor_ref), /this one is idle/);

  await other.call("pause_actor", { actor_ref });
  for (let changed; ; await changed) {
    changed = once(events, "change");
    if ((await image.actor(actor_ref)).details.status === "paused") break;
  }
  await image.editMailbox(actor_ref, queue(), { reserved: ["a"], queued: [1n] });
  const { reserved, queued } = await image.editableActor(actor_ref);
  assert.deepEqual([reserved, queued], [["a"], [1n]]);
});

test("an edit of the mailbox loses no message that its author has not seen", async (t) => {
  const { image } = await connect(t);
  const actor_ref = await image.spawn("actors/counter", 0n);
  await image.call("pause_actor", { actor_ref });
  for (const message of ["seen", "late"]) {
    await image.call("send_message", { actor_ref, message: toTagged(message) });
  }
  await image.editMailbox(actor_ref, queue("seen"), { queued: ["edited"] });
  await assert.rejects(image.editMailbox(actor_ref, queue("seen"), { queued: [] }), /has changed/);
  await image.editMailbox(actor_ref, queue("seen"), { reserved: [1n] });
  const { reserved, queued } = await image.editableActor(actor_ref);
  assert.deepEqual([reserved, queued], [[1n], ["edited", "late"]]);
  await assert.rejects(image.editMailbox(actor_ref, queue(), { reserved: [] }), /has changed/);
});

test("mail that arrives while an edit is being saved is kept", async (t) => {
  const [{ image }, { image: other }] = [await connect(t), await connect(t)];
  const actor_ref = await image.spawn("actors/counter", 0n);
  await image.call("pause_actor", { actor_ref });
  const sent = Array.from({ length: 15 }, (_, index) => BigInt(index));
  const sending = async () => {
    for (const each of sent)
      await other.call("send_message", { actor_ref, message: toTagged(each) });
  };
  await Promise.all([sending(), image.editMailbox(actor_ref, queue(), { queued: ["first"] })]);
  assert.deepEqual((await image.editableActor(actor_ref)).queued, ["first", ...sent]);
});

test("ticks run in batches, to the exact count or until cancelled", async (t) => {
  const { image } = await connect(t);
  const actor_ref = await image.spawn("actors/counter", 0n);
  await image.call("send_message", { actor_ref, message: toTagged(parseNatural('{"op":"inc"}')) });
  assert.equal(await image.tick(100), 100);
  const cancelledAt = await image.tick(1_000_000, (done) => done === 0);
  assert.equal((await image.actor(actor_ref)).state, BigInt(100 + cancelledAt));
  await image.call("kill_actor", { actor_ref });
});

test("every actor is listed, however many pages that takes", async (t) => {
  const { image } = await connect(t);
  const spawned = await Promise.all(
    Array.from({ length: 1001 }, () => image.spawn("actors/counter", null)),
  );
  const listed = (await image.allActors()).map(({ actor_ref }) => actor_ref);
  assert.deepEqual(listed.slice(-1001), spawned);
});

test("the journal is laid out with a lane for clients and one for each actor", async (t) => {
  const { image } = await connect(t);
  const text = "pub fn handle(ctx, msg) {\n    ctx.send(ctx.state, msg);\n}\n";
  await image.call("write_source", { path: "forward", text });
  const last = await image.spawn("forward", null);
  const first = await image.spawn("forward", parseNatural(`{"$actor":"${last}"}`));
  await image.call("send_message", { actor_ref: first, message: toTagged("hello") });
  await image.tick(2);

  const { lanes, arrows } = layOut(await image.call("get_trace", { limit: 2 }));
  assert.deepEqual(
    lanes.map(({ actor }) => actor),
    [undefined, first, last],
  );
  assert.deepEqual(
    arrows.map(({ from, to, label, outcome, sentAt }) => [from, to, label, outcome, sentAt?.line]),
    [
      [0, 1, '"hello"', "committed", undefined],
      [1, 2, '"hello"', "failed", 2],
    ],
  );
});

test("every snippet is valid Rune", async (t) => {
  const { image } = await connect(t);
  const file = readFileSync(`${EXTENSION}/language/snippets.json`, "utf8");
  for (const { body } of Object.values(JSON.parse(file) as Record<string, { body: string[] }>)) {
    const code = body.join("\n").replace(/\$\{\d:([^}]*)\}|\$0/g, "$1");
    const statements = code.startsWith("#{") ? `match msg { ${code} }` : code;
    const text = /^(pub|#\[)/.test(code)
      ? code
      : `pub async fn handle(ctx, msg) { let actor = ctx.me; ${statements} }`;
    const { diagnostics } = await image.call("validate_source", { text });
    const errors = diagnostics.filter(({ severity }) => severity === "error");
    assert.deepEqual(errors, [], text);
  }
});

test("a server that ends is a lost connection, and cannot be reached again", async (t) => {
  const own = await serve("runa");
  const { image, events } = await connect(t, own.address);
  await image.info();
  await Promise.all([once(events, "lost"), own.stop()]);
  await assert.rejects(image.info(), /has ended/);
  await assert.rejects(connect(t, own.address), /Start one with `runa serve`/);
});
