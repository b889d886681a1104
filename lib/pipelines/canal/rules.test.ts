import { describe, expect, it } from "vitest";
import type { Finding } from "@/lib/model/stage";
import { flat, insert, remove, tell, update, type Message, type Story } from "./canal.fixture";

const mapping = { score: { type: "byte" }, studentJson: { properties: { name: { type: "keyword" } } } };
const row = (id: string, student: string | null = null): Message => ({ value: insert({ id, student_json: student }) });
const ddl = (type: string, table = "works"): Message => ({ value: flat(type, null, { isDdl: true, table }) });
const healthy: Story = { messages: [row("1")], documents: { 1: {} }, mapping };
const lossy: Story = { ...healthy, messages: [row("1"), row("2")] };
const off = [{ destination: "example", status: "off" }];

async function findingsIn(story: Story): Promise<Finding[]> {
  const { stages } = (await tell(story)).diagnosis;
  return stages.filter(({ id }) => id === "consumer" || id === "index").flatMap(({ findings }) => findings);
}

const LOSS = ["consumer.dropped failing", "index.missing failing"];
const UNDECIDED = ["consumer.unconfirmed unknown", "index.undecided unknown"];

it.each<[string, Story, string[], string]>([
  ["nothing amiss", healthy, [], ""],
  ["a loss", { ...lossy, mapping: {} }, LOSS, "Ids: `2`"],
  [
    "a loss whose bad row is out of sight",
    lossy,
    [...LOSS, "index.mapping-conflict warning"],
    "`studentJson` may have",
  ],
  [
    "a bad row before the window",
    { ...lossy, messages: [{ ...row("0", "Li"), when: "before" }, ...lossy.messages] },
    [...LOSS, "index.mapping-conflict failing"],
    "id `0`, partition 0, offset 0, before the window: `Li`",
  ],
  [
    "JSON text that was never parsed",
    { ...lossy, messages: [row("1"), row("2", "{}")] },
    [...LOSS, "index.mapping-conflict failing"],
    "JSON as a string",
  ],
  ["JSON text with no loss", { ...healthy, messages: [row("1", "{}")] }, [], ""],
  [
    "a conflict with no loss",
    { ...healthy, messages: [{ value: insert({ id: "1", score: "128", student_json: "" }) }] },
    ["index.mapping-conflict warning"],
    "`score` and `studentJson` do not fit",
  ],
  [
    "a loss after the window",
    { ...healthy, messages: [row("1"), { value: remove({ id: "1" }), when: "after" }] },
    ["index.lost-later warning"],
    "`1`",
  ],
  ["a misspelt table", { ...healthy, target: { table: "work" } }, UNDECIDED, "The config names `work`"],
  [
    "a TRUNCATE",
    { ...healthy, messages: [row("1"), ddl("TRUNCATE")] },
    ["index.table-wiped warning"],
    "TRUNCATE of `school.works`",
  ],
  ["a DROP", { ...healthy, messages: [ddl("ERASE")] }, ["index.table-wiped warning"], "a DROP of"],
  ["another table's DROP", { ...healthy, messages: [row("1"), ddl("ERASE", "users")] }, [], ""],
  ["a binary message", { ...healthy, messages: [{ value: Buffer.of(0x18, 0x07) }] }, UNDECIDED, "flatMessage"],
  [
    "a column with no field",
    { ...healthy, messages: [{ value: update({ id: "1", x: "b" }, { x: "a" }) }] },
    UNDECIDED,
    "field for `x`",
  ],
  [
    "ids that match nothing",
    { ...healthy, documents: { w1: {} } },
    [...UNDECIDED, "index.unreadable unknown"],
    "`identity`",
  ],
  ["a switch that is on", { ...healthy, switches: [{ destination: "example", status: "on" }] }, [], ""],
  ["a switch that is off", { ...healthy, switches: off }, ["consumer.switched-off failing"], "`example` is off"],
  [
    "another destination",
    { ...healthy, switches: [{ destination: "b", status: "on" }] },
    ["consumer.switched-off unknown"],
    "lists `b`",
  ],
])("reports %s", async (_name, story, expected, words) => {
  const findings = await findingsIn(story);
  expect(findings.map(({ rule, effect }) => `${rule} ${effect}`).sort()).toEqual(expected.toSorted());
  expect(JSON.stringify(findings)).toContain(words);
});

it("does not trust ids that find other rows' documents", async () => {
  const ids = ["1", "2", "3", "4"];
  const messages = [
    {
      value: flat(
        "INSERT",
        ids.map((id) => ({ id, title: `mine ${id}`, state: "new" })),
      ),
    },
  ];
  const documentsOf = (owner: string): Story["documents"] =>
    Object.fromEntries(ids.slice(1).map((id) => [id, { title: `${owner} ${id}`, state: "new" }]));
  expect((await tell({ messages, documents: documentsOf("mine") })).accounting).toMatchObject({ present: 3, lost: 1 });
  expect((await tell({ messages, documents: documentsOf("theirs") })).accounting).toMatchObject({ unknown: 4 });
});

it("takes a neighbouring row's document as proof of the id column", async () => {
  const { accounting } = await tell({ messages: [{ ...row("1"), when: "before" }, row("2")], documents: { 1: {} } });
  expect(accounting).toMatchObject({ total: 1, lost: 1 });
});

it("takes the oldest rows' documents as that proof after a long outage", async () => {
  const earlier = Array.from({ length: 2100 }, (_, id): Message => ({ ...row(String(id)), when: "before" }));
  const { accounting } = await tell({ messages: [...earlier, row("new")], documents: { 0: {} } });
  expect(accounting).toMatchObject({ total: 1, lost: 1 });
});

it("calls rows delayed behind a switch that is off", async () => {
  const { diagnosis } = await tell({ ...healthy, messages: [row("1"), { ...row("2"), open: true }], switches: off });
  expect(diagnosis.verdict.headline).toBe("1 row is held up because the adapter is switched off, and none is lost.");
});

describe("the plan", () => {
  const messages = [row("1"), row("2"), { value: remove({ id: "it's" }) }];

  it("lists the ids, deletes before it loads, and never touches Kafka", async () => {
    const { plan, recovery } = (await tell({ messages, documents: { 1: {}, "it's": {} }, mapping })).diagnosis;
    expect(recovery).toEqual({ recoverable: 2, unrecoverable: 0, until: null });
    expect(plan?.records.map(({ id, source }) => [id, source])).toEqual([
      ["2", "database"],
      ["it's", "database"],
    ]);
    expect(plan?.steps.map(({ title, command }) => command ?? title)).toEqual([
      "Mend the mapping",
      "Restart the adapter",
      String.raw`printf '%s\n' '{"delete":{"_id":"it'\''s"}}' |
  curl -sS "$INDEX_URL"/works/_bulk -H 'Content-Type: application/x-ndjson' --data-binary @-`,
      'curl -sS -X POST "$ADAPTER_URL"/etl/es7/works.yml',
      expect.stringMatching(/^rowtrace investigate /),
    ]);
  });

  it("deletes the old id of a row whose id changed", async () => {
    const moved = [{ value: update({ id: "2" }, { id: "1" }) }];
    const { plan, verdict } = (await tell({ messages: moved, documents: { 1: {}, 2: {} } })).diagnosis;
    expect(verdict.headline).toBe("1 of 1 row was not applied to the index.");
    expect(plan?.steps.find(({ command }) => command?.includes("_bulk"))?.command).toContain('{"_id":"1"}');
  });

  it("does not take a few later rows for the end of the fault", async () => {
    const answerWith = async (ids: string[]): Promise<string | undefined> => {
      const documents = Object.fromEntries(ids.map((id) => [id, {}]));
      return (await tell({ messages: ["0", ...ids].map((id) => row(id)), documents })).diagnosis.plan?.ongoing.answer;
    };
    expect([await answerWith(["1"]), await answerWith(["1", "2", "3"])]).toEqual(["unknown", "no"]);
  });
});
