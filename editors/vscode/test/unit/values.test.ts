import assert from "node:assert/strict";
import { test } from "node:test";
import { parseJson, printDocument, printJson } from "../../src/values/json";
import { findConfiguration, withExactNumbers } from "../../src/values/launchJson";
import { fromTagged, parseNatural, toTagged } from "../../src/values/portable";
import { EVERY_TYPE } from "../support/values";

const REF = "@abcdefghijklmnop_-012";
const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);

test("natural JSON survives the tagged form to the letter", () => {
  for (const text of [
    "null",
    "false",
    "9223372036854775807",
    "-9223372036854775808",
    "9007199254740993",
    '"é😀\\n\\u0000"',
    '{"b":1,"10":2,"2":3,"__proto__":[]}',
    `{"$actor":"${REF}"}`,
    '{"$record":{"$actor":"literal"}}',
    '{"$record":{"$record":1}}',
    '{"$actor":"two keys make no marker","x":1}',
    ...EVERY_TYPE,
    nested(64),
    `"${"x".repeat(256 * 1024)}"`,
  ]) {
    const wire = printJson(toTagged(parseNatural(text)));
    assert.equal(printJson(fromTagged(parseJson(wire))), text);
  }
});

test("the tagged form tells a reference from a string, and spells integers as text", () => {
  const tagged = toTagged(parseNatural(`[{"$actor":"${REF}"},"${REF}",-1,null]`));
  assert.deepEqual(JSON.parse(printJson(tagged)), {
    type: "array",
    value: [
      { type: "actor", value: REF },
      { type: "string", value: REF },
      { type: "integer", value: "-1" },
      { type: "null" },
    ],
  });
});

test("a document has two-space indentation, and may come back with a BOM and CRLF", () => {
  const text = '{\n  "a": [\n    1,\n    {}\n  ],\n  "b": []\n}\n';
  assert.equal(printDocument(parseJson(`\uFEFF${text.replaceAll("\n", "\r\n")}`)), text);
});

test("bad natural JSON is refused with its cause and place", () => {
  const cases: [string, RegExp][] = [
    [
      '{"a":[0,9007199254740993.0]}',
      /At \$\.a\[1\]: no float equals .*nearest is 9007199254740992/,
    ],
    ["1e400", /no float equals 1e400\.$/],
    ["1e-400", /no float equals/],
    ['{"$hashmap":[[1,{"$tuple":2}]]}', /At \$\[0\]\[1\]: the type tuple takes an array/],
    ['{"$none":1}', /takes null/],
    ["9223372036854775808", /signed 64 bits/],
    ['{"odd key":-9223372036854775809}', /At \$\["odd key"\]: .*64 bits/],
    ["9".repeat(1_000_000), /64 bits/],
    ['{"a":1,\n"a":2}', /line 2, column 1: duplicate key "a"/],
    ['"\\ud800"', /lone surrogate/],
    ['{"\\udc00":1}', /lone surrogate/],
    ['{"$actor":"counter"}', /@ and 21 characters/],
    ['{"$record":1}', /takes an object/],
    [nested(66), /at most 64 deep/],
    [nested(1_000_000), /nested too deeply/],
    [`"${"é".repeat(128 * 1024 + 1)}"`, /256 KiB/],
    ...["", "[1,]", "{a:1}", "1 2", "01", "// note\n1", "NaN", "'x'", '"a\nb"', "-"].map(
      (text): [string, RegExp] => [text, /^Error: Invalid JSON at line/],
    ),
  ];
  for (const [text, expected] of cases) {
    assert.throws(() => parseNatural(text), expected, text.slice(0, 40));
  }
});

test("bad tagged JSON is refused", () => {
  const cases: [string, RegExp][] = [
    ["5", /an object with a "type"/],
    ['{"type":"complex","value":"1"}', /must be one of null, bool/],
    ['{"type":"integer","value":1}', /decimal digits in a string/],
    ['{"type":"integer","value":"9223372036854775808"}', /64 bits/],
    ['{"type":"string","value":"x","more":1}', /and no more/],
    ['{"type":"array","value":[{"type":"actor","value":"x"}]}', /At \$\[0\]: the type actor/],
  ];
  for (const [text, expected] of cases) assert.throws(() => fromTagged(parseJson(text)), expected);
});

test("a decimal in launch.json stays a float, however the editor has read it", () => {
  const text = `{ // a comment
    "configurations": [{"name": "a", "state": 1}, {"name": "b", "state": [1.0, 1, {"x": 2.50}],}]
  }`;
  const exact = (state: unknown, name: string) =>
    withExactNumbers({ state }, text, findConfiguration(text, name));
  assert.deepEqual(exact([1, 1, { x: 2.5 }], "b"), {
    state: [{ $float: "1.0" }, 1, { x: { $float: "2.50" } }],
  });
  assert.deepEqual(exact([7], "b"), { state: [7] });
  assert.deepEqual(exact([1], "unlisted"), { state: [1] });
  assert.throws(() => exact([2 ** 60], "a"), /cannot hold an integer/);
});
