import assert from "node:assert/strict";
import { test } from "node:test";
import { forTerminal } from "../../src/support/text";
import { parseLcov } from "../../src/testing/lcov";

test("coverage gives each file its lines, and functions of one name their own counts", () => {
  const text =
    "TN:\nSF:a, b.rn\nFN:1,f\nFN:4,f\nFNDA:2,f\nFNDA:0,f\nDA:2,2\nend_of_record\nSF:c.rn\n";
  const functions = [
    { name: "f", line: 1, hits: 2 },
    { name: "f", line: 4, hits: 0 },
  ];
  assert.deepEqual(parseLcov(text), [
    { file: "a, b.rn", lines: [{ line: 2, hits: 2 }], functions },
    { file: "c.rn", lines: [], functions: [] },
  ]);
});

test("what a test prints cannot drive the terminal", () => {
  assert.equal(forTerminal("a\x1b[2J\r\tb\n"), "a\\u{1b}[2J\\u{d}\tb\r\n");
});
