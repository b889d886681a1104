import { expect, it } from "vitest";
import type { Reason } from "@/lib/core/reasons";
import { flat, insert, remove, tell, update, type Message, type Story } from "./canal.fixture";

const id = "1";
const I = insert({ id, x: "a", y: "p" });
const AB = update({ id, x: "b", y: "p" }, { x: "a" });
const BC = update({ id, x: "c", y: "p" }, { x: "b" });
const BOTH = update({ id, x: "b", y: "q" }, { x: "a", y: "p" });
const D = remove({ id, x: "a", y: "p" });
const AGAIN = insert({ id, x: "z", y: "p" });
const ROW = { x: "a", y: "p" };
const OTHER = insert({ id: "3", ...ROW });
const MOVE = update({ id: "2", ...ROW }, { id });
const PACKET = Buffer.of(0x18, 0x07, 0x2a, 0x00);

const open = (value: object): Message => ({ value, open: true });
const after = (value: object, rest: Partial<Message> = {}): Message => ({ value, when: "after", ...rest });
const before = (value: object): Message => ({ value, when: "before" });
const at = (partition: number, value: object, es: number): Message => ({ partition, value: { ...value, es, ts: es } });

type Line = [
  name: string,
  messages: (object | Message)[],
  document: object | null,
  reasons: Reason[],
  rest?: Partial<Story>,
];

const LINES: Line[] = [
  ["an insert that is there", [I], { x: "a" }, ["document-found"]],
  ["an insert that is not", [I], null, ["document-absent"]],
  ["an update that shows", [AB], { x: "b" }, ["change-shown"]],
  ["an update that does not", [I, AB], { x: "a" }, ["document-found", "document-stale"]],
  ["an update with no document", [AB], null, ["document-absent"]],
  ["a delete that took", [I, AB, D], null, ["deleted-later", "deleted-later", "document-deleted"]],
  ["a delete that did not", [I, D], { x: "a" }, ["document-found", "document-kept"]],
  ["a delete and a new insert", [I, D, AGAIN], { x: "z" }, ["deleted-later", "inserted-again", "document-found"]],
  ["a new insert under the deleted row's document", [D, AGAIN], { x: "a" }, ["document-kept", "document-stale"]],
  ["a column changed twice", [AB, BC], { x: "c" }, ["changed-again", "change-shown"]],
  ["two lost updates", [AB, BC], { x: "a" }, ["document-stale", "document-stale"]],
  ["the second of them after the window", [AB, after(BC)], { x: "a" }, ["document-stale"]],
  ["only the second lost", [AB, after(BC)], { x: "b" }, ["change-shown"]],
  ["a value that neither wrote", [AB, after(BC)], { x: "q" }, ["other-value"]],
  ["a value changed back", [AB, after(update({ id, x: "a" }, { x: "b" }))], { x: "a" }, ["changed-again"]],
  ["a lost delete before a lost insert", [D, after(AGAIN)], { x: "a" }, ["document-kept"]],
  ["a lost update before those", [AB, after(remove({ id, x: "b" })), after(AGAIN)], { x: "a" }, ["document-stale"]],
  [
    "an id that moved with its document",
    [I, MOVE],
    null,
    ["deleted-later", "document-found"],
    { documents: { 2: ROW } },
  ],
  [
    "that move after the window",
    [I, OTHER, after(MOVE)],
    null,
    ["deleted-later", "document-found"],
    { documents: { 2: ROW, 3: ROW } },
  ],
  ["an orphan under the old id", [MOVE], null, ["document-orphaned"], { documents: { 1: ROW, 2: ROW } }],
  ["a move that the adapter ignored", [I, MOVE], ROW, ["document-found", "document-absent"]],
  [
    "an old id that a new row took",
    [MOVE, AGAIN],
    null,
    ["document-found", "document-found"],
    { documents: { 1: { x: "z", y: "p" }, 2: ROW } },
  ],
  [
    "a stub from an upsert",
    [OTHER, I, AB],
    null,
    ["document-found", "other-document", "change-shown"],
    { documents: { 1: { x: "b" }, 3: ROW } },
  ],
  [
    "an older document",
    [OTHER, I],
    null,
    ["document-found", "other-document"],
    { documents: { 1: { x: "old", y: "p" }, 3: ROW } },
  ],
  [
    "a computed field",
    [OTHER, I],
    null,
    ["document-found", "document-found"],
    { documents: { 1: { x: "A", y: "p" }, 3: { x: "A", y: "p" } } },
  ],
  [
    "an inserted value that was changed later",
    [OTHER, I, after(AB)],
    null,
    ["document-found", "document-found"],
    { documents: { 1: { x: "b", y: "p" }, 3: ROW } },
  ],
  ["the first of them before the window", [before(AB), BC], { x: "a" }, ["document-stale"]],
  ["the first of them out of sight", [BC], { x: "a" }, ["other-value"]],
  ["one of two columns changed again", [BOTH, BC], { x: "c", y: "q" }, ["change-shown", "change-shown"]],
  ["the other of them lost", [BOTH, BC], { x: "c", y: "p" }, ["document-stale", "change-shown"]],
  ["a computed field beside a copied one", [BOTH], { x: "b", y: "Q!" }, ["change-shown"]],
  ["a delete after the window", [I, after(D)], null, ["deleted-later"]],
  ["an update after the window", [AB, after(BC)], { x: "c" }, ["changed-again"]],
  ["an update during the look-up", [AB, after(BC, { when: "meanwhile" })], { x: "c" }, ["changed-again"]],
  ["a delete during the look-up", [I, after(D, { when: "meanwhile" })], null, ["later-in-flight"]],
  ["an update that waits", [AB, open(BC)], { x: "b" }, ["change-shown", "waiting"]],
  ["a lost update before one that waits", [AB, open(BC)], { x: "a" }, ["document-stale", "waiting"]],
  ["rows that are applied and not committed", [open(I), open(AB)], { x: "b" }, ["document-found", "change-shown"]],
  ["an insert and a delete that both wait", [open(I), open(D)], null, ["waiting", "waiting"]],
  ["a delete before the same row in flight", [D, open(I)], { x: "a" }, ["inserted-again", "waiting"]],
  [
    "a new insert in another partition",
    [at(0, AGAIN, 2), at(1, D, 1)],
    { x: "a" },
    ["document-stale", "document-kept"],
  ],
  ["a delete that waits", [open(D)], { x: "a" }, ["waiting"]],
  ["later rows past the limit", [I, after(AB)], null, ["later-unread"], { maxRecords: 1 }],
  ["a document that needs no later rows", [I, after(AB)], { x: "a" }, ["document-found"], { maxRecords: 1 }],
  ["a window past the limit", [I, AB], { x: "b" }, ["document-found", "message-unread"], { maxRecords: 1 }],
  ["a binary message that may hold a delete", [I, after(PACKET)], null, ["later-unread"]],
  ["text that cannot", [I, Buffer.from("hello")], null, ["document-absent", "not-flat"]],
  ["DDL", [flat("ALTER", null, { isDdl: true })], null, []],
  ["another table", [I, insert({ id }, { table: "users" })], { x: "a" }, ["document-found", "other-table"]],
  ["another table's delete", [I, remove({ id }, { table: "users" })], null, ["document-absent", "other-table"]],
  ["a misspelt table", [I], null, ["unsure-table"], { target: { table: "work" } }],
  [
    "two tables, neither named",
    [I, insert({ id }, { table: "users" })],
    null,
    ["unsure-table", "unsure-table"],
    { target: { table: null } },
  ],
  ["a key of two columns", [insert({ id, x: "a" }, { pkNames: ["id", "x"] })], null, ["no-id"]],
  ["a masked key", [I], null, ["masked-id"], { masked: [{ from: "value", field: "id", column: null }] }],
  ["a changed key", [update({ id, x: "a" }, { id: "0" })], null, ["document-absent"]],
  ["a field in camelCase", [update({ id, due_at: "b" }, { due_at: "a" })], { dueAt: "b" }, ["change-shown"]],
  ["a field of another name", [AB], { ex: "a" }, ["no-field"]],
  ["that name in the config", [AB], { in: { ex: "a" } }, ["document-stale"], { target: { fields: { x: "in.ex" } } }],
  ["a column that is not copied", [AB], { y: "p" }, ["not-copied"], { target: { ignored: ["X"] } }],
  [
    "a mapped field that no document has",
    [update({ id, x: "a" }, { x: null })],
    {},
    ["no-field"],
    { mapping: { x: { type: "text" } } },
  ],
  [
    "a key taken out of an object, which an update merges",
    [update({ id, x: '{"a":1,"b":2}' }, { x: "{}" }), update({ id, x: '{"a":1}' }, { x: '{"a":1,"b":2}' })],
    { x: { a: 1, b: 2 } },
    ["changed-again", "other-value"],
  ],
  ["two partitions in the binlog's order", [at(0, D, 2), at(1, I, 1)], null, ["document-deleted", "deleted-later"]],
  ["two partitions in no order", [at(0, D, 1), at(1, I, 1)], null, ["unordered", "unordered"]],
  [
    "two partitions whose order does not matter",
    [at(0, I, 1), at(1, AB, 1)],
    { x: "b" },
    ["document-found", "change-shown"],
  ],
];

it.each<Line>(LINES)("rules on %s", async (...[, messages, document, reasons, rest]) => {
  const { entries } = await tell({
    messages: messages.map((message) => ("value" in message ? message : { value: message })),
    documents: document ? { [id]: document } : {},
    ...rest,
  });
  expect(entries.map(({ decision }) => decision.reason)).toEqual(reasons);
});

it("counts rows, and gives a message's range the gravest bucket among them", async () => {
  const rows = (...ids: string[]): Message => ({
    value: flat(
      "INSERT",
      ids.map((own) => ({ id: own })),
    ),
  });
  const messages = [rows("1", "2"), rows("3", "4", "5"), { value: flat("ALTER", null, { isDdl: true }) }, rows("6")];
  const { diagnosis } = await tell({ messages, documents: { 1: {}, 2: {}, 3: {} } });
  expect(diagnosis.accounting).toMatchObject({ total: 6, present: 3, lost: 3 });
  expect(diagnosis.ranges).toMatchObject([{ firstOffset: "1", lastOffset: "3", bucket: "lost" }]);
  expect(diagnosis.offsetMap[0]?.segments.map(({ counts }) => counts)).toEqual([
    { present: 2 },
    { present: 1, lost: 3 },
  ]);
});
