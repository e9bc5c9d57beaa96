import assert from "node:assert/strict";
import { test } from "node:test";
import {
  logLine,
  markSnapshot,
  parseConfig,
  parseMailbox,
  snapshotEdit,
  snapshotText,
} from "../../src/values/actorText";
import { type ActorDetails, LOG_LEVELS } from "../../src/wire/protocol";

const SNAPSHOT = snapshotText(
  { id: "c0ffee00", address: "127.0.0.1:1" },
  {
    details: { status: "paused", incarnation: 1, log_level: "info" } as ActorDetails,
    state: 9007199254740993n,
    reserved: [],
    queued: ["first"],
    receivedAt: new Date(0),
  },
);

test("a log entry is one syslog line, with the priority of its level", () => {
  const lines = LOG_LEVELS.map((level) =>
    logLine({ level, actor_ref: "@a", name: null, sequence: 7, message: "x\r\ny" }),
  );
  assert.equal(lines[2], "<134>1 - - runa @a 7 - [INFO] x\\r\\ny\n");
  assert.equal(lines.map((line) => line.slice(0, 5)).join(""), "<135><135><134><132><131><130>");
});

test("config.json and mailbox.json take their own fields and no others", () => {
  assert.equal(parseConfig('{"log_level": "warn"}'), "warn");
  assert.throws(() => parseConfig('{"log_level": "loud"}'), /one of trace, debug/);
  assert.throws(() => parseConfig('{"log_level": "warn", "x": 1}'), /"log_level" alone/);
  assert.deepEqual(parseMailbox('{"queued":[2,3],"reserved":[1]}'), {
    reserved: [1n],
    queued: [2n, 3n],
  });
  assert.throws(() => parseMailbox('{"reserved":[1,2],"queued":[]}'), /at most one/);
  assert.throws(() => parseMailbox('{"reserved":[],"queued":[0,1e999]}'), /queued\[1\]: no float/);
  assert.throws(() => parseMailbox('{"reserved":null,"queued":[]}'), /must be an array/);
});

test("a snapshot's edit holds the writable fields that changed, and names the rest", () => {
  assert.deepEqual(snapshotEdit(SNAPSHOT, SNAPSHOT.replaceAll("\n", "")), { discarded: [] });
  const edited = SNAPSHOT.replace("9007199254740993", "9007199254740995")
    .replace('"info"', '"debug"')
    .replace('"paused"', '"idle"')
    .replace('"removed": false,', "");
  assert.deepEqual(snapshotEdit(SNAPSHOT, edited), {
    state: 9007199254740995n,
    logLevel: "debug",
    discarded: ["removed", "actor.status"],
  });
});

test("one invalid writable field refuses the whole edit", () => {
  const edit = (from: string, to: string) => () =>
    snapshotEdit(SNAPSHOT, SNAPSHOT.replace(from, to));
  assert.throws(edit('"first"', "1"), /actor\.queued\[0\]/);
  assert.throws(edit('"info"', '"loud"'), /log_level/);
  assert.throws(edit('"state"', '"stat"'), /actor\.state is missing/);
});

test("marking a snapshot changes only the mark", () => {
  const expected = SNAPSHOT.replace('"connected": true', '"connected": false');
  assert.equal(markSnapshot(SNAPSHOT, "connected", false), expected);
});
