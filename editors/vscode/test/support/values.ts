/** A value of each type that JSON lacks, in natural JSON as the image prints it. */
export const EVERY_TYPE = [
  "[1.0,-0.0,2.5,1e+16,5e-324]",
  '[{"$float":"NaN"},{"$float":"-inf"}]',
  '{"$u64":"18446744073709551615"}',
  '{"$char":"😀"}',
  '{"$bytes":"AP8="}',
  '{"$tuple":[1,null]}',
  '{"$deque":[]}',
  '[{"$some":null},{"$none":null},{"$ok":{"$some":1}},{"$err":"no"}]',
  '[{"$range":{}},{"$range":{"start":1,"end":3,"inclusive":true}}]',
  '{"$hashmap":[[{"$tuple":[1,"a"]},{"b":2}],["k",0.5]]}',
  '{"$hashset":[3,1]}',
  '{"$struct":{"name":"Point","source":"lib/shapes","fields":{"x":1,"fields":2}}}',
  '[{"$variant":{"name":"Command::Add","fields":[1]}},{"$variant":{"name":"Command::Stop"}}]',
  '[{"$record":{"$some":1}},{"$ref":"plain"},{"$string":"plain"}]',
  `${'{"$some":'.repeat(64)}1${"}".repeat(64)}`,
];
