import assert from "node:assert/strict";
import { test } from "node:test";
import { layOut } from "../../src/flow/diagram";
import { Lanes } from "../../src/flow/lanes";
import { changesBetween } from "../../src/values/changes";
import { parseJson } from "../../src/values/json";
import type { TracedMessage } from "../../src/wire/protocol";

/** Each message is handled by the actor that its id names, and sent by the one its cause names. */
function drawn(...messages: (Partial<TracedMessage> & { id: number })[]): string[] {
  const { arrows } = layOut({
    truncated: false,
    forgotten: 0,
    messages: messages.map(({ cause = null, ...given }) => ({
      ...{ kind: "send", outcome: "committed", preview: `m${given.id}`, receiver_path: "a" },
      message_id: `${given.id}`,
      ...{ failure: null, sent_at: null, reply: null, sender_name: null, receiver_name: null },
      ...{ cause, sender: cause === null ? null : `@${cause}`, receiver: `@${given.id}` },
      ...given,
    })),
  });
  return arrows.map(({ from, to, label }) => `${from}>${to} ${label}`);
}

test("a reply follows the asks that its handler made, and precedes its sends", () => {
  assert.deepEqual(
    drawn(
      { id: 1, kind: "ask", reply: "outer" },
      { id: 2, kind: "ask", reply: "inner", cause: 1 },
      { id: 3, cause: 1 },
    ),
    ["0>1 m1", "1>2 m2", "2>1 inner", "1>0 outer", "1>3 m3"],
  );
});

test("a label leads with the message's op", () => {
  const previews = [
    '#{ op: "inc" }',
    '#{ op: "pay", amount: 3 }',
    '#{ id: 1, op: "x" }',
    "Command::Pay(3)",
  ];
  assert.deepEqual(drawn(...previews.map((preview) => ({ id: 1, preview }))), [
    "0>1 inc",
    "0>1 pay { amount: 3 }",
    '0>1 #{ id: 1, op: "x" }',
    "0>1 Pay(3)",
  ]);
});

test("a lane keeps its place, and a crowd reuses only lanes that are out of sight", () => {
  const lanes = new Lanes();
  const places = (...receivers: string[]) =>
    lanes
      .update(receivers.map((receiver) => ({ sender: null, receiver }) as TracedMessage))
      .map(({ actor }) => actor ?? "-")
      .join("");
  assert.equal(places("a", "b"), "-ab");
  assert.equal(places("c", "b"), "-abc");
  assert.equal(places(..."cdefghijklmn".split("")), "-lmcdefghijkn");
  assert.equal(places("k", "z"), "-zmcdefghijk");
});

test("a change of state names the smallest parts that differ", () => {
  const cases: [string, string, string[]][] = [
    ["1", "1", []],
    ["null", "[]", ["state null []"]],
    [
      '{"a":{"b":1},"c":2}',
      '{"a":{"b":3},"d e":4}',
      ["state.a.b 1 3", "state.c 2 ", 'state["d e"]  4'],
    ],
    ["[1,2,3]", "[2,3]", ["state[0] 1 "]],
    ["1", "1.0", ["state 1 1.0"]],
    [
      '{"$struct":{"name":"Till","fields":{"sums":{"$hashmap":[["eur",{"$some":1.5}]]}}}}',
      '{"$struct":{"name":"Till","fields":{"sums":{"$hashmap":[["eur",{"$some":2.5}]]}}}}',
      ['state.sums["eur"].0 1.5 2.5'],
    ],
    ['{"$ok":1}', '{"$err":1}', ['state {"$ok":1} {"$err":1}']],
    ["[1,1]", "[1,1,1]", ["state[2]  1"]],
    ['[0,{"n":1},9]', '[0,{"n":2},9]', ["state[1].n 1 2"]],
  ];
  for (const [before, after, expected] of cases) {
    const { parts } = changesBetween(parseJson(before), parseJson(after));
    assert.deepEqual(
      parts.map((part) => Object.values(part).join(" ")),
      expected,
    );
  }
});
