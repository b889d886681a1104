import fc from "fast-check";
import { expect, test } from "vitest";
import { Glance } from "./glance";
import { Layouts } from "./layouts";

const RUNS = { seed: 20_261_225, numRuns: 3000 };

const SCALARS = ["1", "-0", "1.50", "1e3", "9007199254740993", "true", "null", '"x"', '""', '"a:b"', '"{,}"'];
const AWKWARD = [
  '"é"',
  '"\\u00e9"',
  '"\\"id\\":5"',
  '"\\\\"',
  "01",
  "1.",
  '"\\x"',
  '"\t"',
  "{}",
  "[1]",
  '1,"id":2',
  "tru",
];
// Each % is a value.
const SHAPES = [
  '{"id":%,"a":{"id":%},"z":%}',
  '{ "id" : %,\n"a":{"id":%}, "id":% } ',
  '{"a.id":%,"list":[%,{"id":%}],"id":%}',
  '{"é(+":%,"a":{"k\\"$":%},"id":%}',
  '{"op":%,"source":%,"id":%}',
];

function record(shape: string, values: string[]): Buffer {
  let next = 0;
  return Buffer.from(shape.replaceAll("%", () => values[next++] ?? ""));
}

function taught(paths: string[], sample: Buffer): Layouts {
  const layouts = new Layouts(paths);
  expect(layouts.read(sample)).toBeNull();
  return layouts;
}

test("whatever a layout says of a record, a glance says too", () => {
  const values = (from: string[]) => fc.array(fc.constantFrom(...from), { minLength: 4, maxLength: 4 });
  const paths = fc.constantFrom(["id"], ["a.id", "id"], ["id", "id"]);
  const damage = fc.option(fc.tuple(fc.nat(60), fc.nat(255)), { freq: 2 });
  let answered = 0;
  fc.assert(
    fc.property(
      fc.constantFrom(...SHAPES),
      paths,
      values(SCALARS),
      values([...SCALARS, ...SCALARS, ...AWKWARD]),
      damage,
      (shape, wanted, first, second, damaged) => {
        const bytes = record(shape, second);
        if (damaged) bytes[damaged[0] % bytes.length] = damaged[1];
        const texts = taught(wanted, record(shape, first)).read(bytes);
        if (texts === null) return;
        answered++;
        expect(texts).toEqual(wanted.map((path) => Glance.of(bytes)?.textAt(path)));
      },
    ),
    RUNS,
  );
  expect(answered).toBeGreaterThan(50);
});

test("other values may be of any kind, and the wanted ones come in the order asked", () => {
  const layouts = taught(["at", "order.id"], Buffer.from('{"order":{"id":1},"note":"a","at":"x"}'));
  const texts = ['"é\\n"', "null", "-1.5"].map((note) =>
    layouts.read(Buffer.from(`{"order":{"id":9007199254740993},"note":${note},"at":"noon"}`)),
  );
  expect(texts).toEqual(Array(3).fill(["noon", "9007199254740993"]));
});

test("a second layout is learnt, and the first is kept", () => {
  const [first, second] = [Buffer.from('{"id":1}'), Buffer.from('{"v":2,"id":2}')];
  const layouts = taught(["id"], first);
  const answers = Array.from({ length: 3000 }, () => layouts.read(second));
  expect([answers[0], answers.at(-1), layouts.read(first)]).toEqual([null, ["2"], ["1"]]);
});
