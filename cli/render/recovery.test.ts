import { expect, test } from "vitest";
import type { Plan } from "@/lib/model/plan";
import type { RiskCheck } from "@/lib/model/risk";
import type { Stage } from "@/lib/model/stage";
import { sampleCheck, sampleJourney, samplePlan, sampleTriage } from "@/lib/store/recovery.fixture";
import { sampleRun } from "@/lib/store/snapshot.fixture";
import { renderJourneys } from "./journeys";
import { styleFor } from "./layout";
import { renderPlan } from "./plan";
import { renderReview } from "./review";
import { renderRun } from "./run";

const PIPE = styleFor({}, {});

const planWith = (command: string): Plan =>
  samplePlan({ steps: [{ kind: "save", title: "Save", detail: "", command }] });

function review(...statuses: RiskCheck["status"][]): string {
  const checks = statuses.map(sampleCheck);
  return renderReview(
    { schemaVersion: 1, pipeline: "orders", reviewedAt: "2026-12-24T03:00:00.000Z", checks, evidence: [] },
    PIPE,
  );
}

test("a plan gives its warnings before its commands", () => {
  expect(renderPlan(sampleRun(), samplePlan(), PIPE)).toMatchInlineSnapshot(`
    "Recovery plan for orders, 24 Dec 2026, 01:00 to 02:00 UTC

    Is it still happening? No.
      Every later batch was written.

    What can be recovered
      3 records from the topic. Kept until about 31 Dec 01:00 UTC.

    Ranges
      lost: orders partition 2, offsets 5 to 7, 3 records from the topic

    Suspects (inferred from the column types)
      partition 2, offset 6, id 9007199254740994: \`quantity\` is "2 boxes", which is no UInt16.

    Warning: Other consumers will see these twice
      Tell their owners.

    1. Save the 3 records
       This only reads.

    kcat -C -t orders -p 2 -o 5 -c 3

    2. Mend 1 record
       Keep its id.

    Rowtrace runs none of this. Read each command before you do.
    "
  `);
});

test("a command is neither wrapped, indented nor coloured", () => {
  const command = `cat <<'END'\n\t${"a  word ".repeat(40)}\n\nEND`;
  const text = renderPlan(sampleRun(), planWith(command), styleFor({ isTTY: true, columns: 40 }, {}));
  expect(text).toContain(`\n\n${command}\n\n`);
});

test("a control character in a command is exact in a pipe, and spelled out on a terminal", () => {
  const plan = planWith("echo '\x1b[2J'");
  expect(renderPlan(sampleRun(), plan, PIPE)).toContain("echo '\x1b[2J'");
  expect(renderPlan(sampleRun(), plan, styleFor({ isTTY: true }, {}))).toContain("echo '\\u001b[2J'");
});

test("records that were never produced are counted, though no range has them", () => {
  const { accounting } = sampleRun();
  const run = sampleRun({ accounting: accounting && { ...accounting, neverProduced: 2 } });
  expect(renderPlan(run, samplePlan({ ranges: [] }), PIPE)).toContain("2 records from upstream.");
});

test("a run shows its dead letters and its troubled ids, and points to the plan", () => {
  const journeys = [sampleJourney({ id: "1", bucket: "present", rows: 1 }), sampleJourney()];
  const text = renderRun(sampleRun({ triage: sampleTriage(), journeys, plan: samplePlan() }), PIPE, "/data");
  expect(text.slice(text.indexOf("Dead letters"), text.indexOf("Run run1"))).toMatchInlineSnapshot(`
    "Dead letters: 3 records in orders-dlq
      1 is already in the table. Replaying it would duplicate its row.
      Only part of the dead-letter topic could be read, so there may be more.
      Code: 27. Cannot parse input
        (3 records in 1 batch; from the stack trace)
        partition 2, offsets 5 to 7: 3 records, 1 already in the table
          Suspect (inferred): partition 2, offset 6, id 9007199254740994: \`quantity\` is "2 boxes", which
          is no UInt16.

    2 traced ids: 1 lost, 1 present
      9007199254740993: lost, last seen at Insert
        Kafka partition 2, offset 5 → batch orders-2-5-7
        Its insert failed, and the consumer went on.
      For every id: rowtrace journeys run1

    Every record was looked up by id.

    Warning: Other consumers will see these twice
    To get the rows back: rowtrace plan run1

    "
  `);
});

test("a run lists only the first troubled ids, and the journeys command lists all", () => {
  const journeys = Array.from({ length: 25 }, (_, index) => sampleJourney({ id: `id-${index}` }));
  const text = renderRun(sampleRun({ journeys }), PIPE, "/data");
  expect(text.match(/id-\d+: lost/g)).toHaveLength(10);
  expect(text).toContain("and 15 more");
  expect(renderJourneys(journeys, 30, PIPE).match(/^25 of 30 traced ids|id-\d+: lost/g)).toHaveLength(26);
});

test("control characters in an id reach the terminal as text", () => {
  expect(renderJourneys([sampleJourney({ id: "a\x1b[2J" })], 1, PIPE)).toContain("a\\u001b[2J: lost");
});

test("a review gives each risk its fix, and the clear checks last", () => {
  expect(review("high", "unknown", "clear")).toMatchInlineSnapshot(`
    "Risk review of orders
    1 risk found, and 1 check could not be made.

    ✗ High risk
      What was found.
      Fix: What to do.
      Checked whether failed batches are kept (risk.high; evidence e1)

    ? Unknown
      What was found.
      To check it: What to do.
      Checked whether failed batches are kept (risk.unknown; evidence e1)

    ✓ Failed batches are kept

    A review is not stored. For its queries and their rows, add --json.
    "
  `);
});

test("a review is called clear only when every check was made", () => {
  expect(review("clear", "clear")).toContain("All 2 checks are clear.");
  expect(review("unknown", "clear")).toContain("Cannot tell: 1 check could not be made.");
});

test("a review tells one outage once", () => {
  const text = review("unknown", "unknown", "unknown");
  expect(text.match(/What was found/g)).toHaveLength(1);
  expect(text).toContain("3 checks could not be made (risk.unknown, ");
});

test("standing advice comes after every stage", () => {
  const finding = { rule: "a.b", effect: "info", certainty: null, when: "now", detail: "", nextStep: null } as const;
  const stage = { status: "ok" as const, headline: "", note: "", evidence: [] };
  const stages: Stage[] = [
    { ...stage, id: "kafka", findings: [{ ...finding, evidence: [], summary: "One replica", standing: true }] },
    { ...stage, id: "hop-1", findings: [{ ...finding, evidence: [], summary: "Left out" }] },
  ];
  const text = renderRun(sampleRun({ stages }), PIPE, "data");
  expect(text.match(/One replica|Left out/g)).toEqual(["Left out", "One replica"]);
});
