import { marked } from "marked";
import { expect, test } from "vitest";
import { hour, runFrom } from "@/lib/incidents/runs.fixture";
import { addNote, addRun, openIncident } from "@/lib/incidents/verbs/change";
import { CONNECTOR_CONFIG_TITLE } from "@/lib/model/evidence";
import type { Run } from "@/lib/model/run";
import { finishedAs, newRoom } from "@/lib/service/context.fixture";
import { samplePlan } from "@/lib/store/recovery.fixture";
import { sampleEvidence } from "../evidence.fixture";
import { exportFile, exportIncidentFile } from "./export-file";

const HEADINGS = [
  "Summary",
  "Impact",
  "Timeline",
  "Cause",
  "Before and after",
  "What could not be checked",
  "Follow-ups",
  "Evidence queries",
];

const config = (tolerance: string) =>
  sampleEvidence({
    id: "e2",
    source: "connect",
    title: CONNECTOR_CONFIG_TITLE,
    rows: [["errors.tolerance", tolerance]],
  });

function sectionsOf(markdown: string): Record<string, string> {
  const sections = markdown.split(/^## /m).slice(1);
  return Object.fromEntries(sections.map((section) => [section.slice(0, section.indexOf("\n")), section]));
}

test("a repaired incident tells the loss, and does not ask for the replay again", async () => {
  const ctx = await newRoom();
  const loss = await finishedAs(ctx, runFrom("PPLLP", 3, { evidence: [sampleEvidence(), config("all")] }));
  const { id } = await openIncident(ctx, { runs: [loss], title: "Orders are short" });
  const open = sectionsOf((await exportIncidentFile(ctx, id, "postmortem.md")).text);
  expect(open["Follow-ups"]).toContain("- [ ] Replay the three records.");

  await finishedAs(ctx, runFrom("PPPPP", 4, { evidence: [config("none")] }), loss);
  await addNote(ctx, id, { text: "Replayed." });
  const { text } = await exportIncidentFile(ctx, id, "postmortem.md");
  const sections = sectionsOf(text);
  expect(text).toMatch(/^# Post-mortem: Orders are short\n/);
  expect(Object.keys(sections)).toEqual(HEADINGS);
  expect(sections.Summary).toContain("**Repaired.** The missing orders are back in the database: 2 of 2 recovered.");
  expect(sections.Impact).toMatch(/Daily report[^]*\| lost \| 2 \|[^]*\| orders \| 0 \| 2 to 3 \| lost \|/);
  expect(sections.Timeline).toMatch(/First loss[^]*Detected[^]*Repair confirmed/);
  expect(sections.Timeline).toContain("Note (investigator): Replayed.");
  expect(sections.Cause).toContain("**Connector** (failing, proven): The connector dropped a batch.");
  expect(sections["Before and after"]).toMatch(/\| lost \| 2 \| 0 \|[^]*\| errors.tolerance \| all \| none \|/);
  expect(sections["Follow-ups"]).not.toContain("Replay");
  expect(sections["Evidence queries"]).toContain("```sql\nSELECT token, code FROM inserts\n```");
});

test("undecided records and other periods are not passed over", async () => {
  const ctx = await newRoom();
  const loss = await finishedAs(ctx, runFrom("PLL", 3));
  const { id } = await openIncident(ctx, { runs: [loss] });
  await finishedAs(ctx, runFrom("P??", 4), loss);
  await addRun(ctx, id, { run: await finishedAs(ctx, runFrom("PP", 5, { window: { from: hour(3), to: hour(4) } })) });
  const sections = sectionsOf((await exportIncidentFile(ctx, id, "postmortem.md")).text);
  expect(sections.Summary).toMatch(/Repair not confirmed[^]*Other periods[^]*03:00 to 04:00/);
  expect(sections.Summary).toContain("2 of 3 orders");
  expect(sections["What could not be checked"]).toContain("could not decide whether the repair worked");
  expect(sections.Impact?.match(/^### /gm)).toHaveLength(2);
});

test("markup in any text of a run or an incident stays text", async () => {
  const MARKUP = "` <img src=x> [a](https://a.example) www.a.example | _b_ ~~c~~\n```\n# d\n\n<script>";
  const FREE = /^(topic|headline|detail|summary|nextStep|title|text|error|cause)$/;
  const planted = (run: Run): Run =>
    JSON.parse(JSON.stringify(run), (key, value: unknown) => (FREE.test(key) ? MARKUP : value)) as Run;
  const ctx = await newRoom();
  const triage = { topic: "", records: 1, alreadyInTable: 0, complete: true, evidence: [], causes: [] };
  const cause = { cause: "", takenFrom: "trace" as const, records: 1, alreadyInTable: 0, batchCount: 0, batches: [] };
  const base = planted(
    runFrom("PL", 3, { plan: samplePlan(), triage: { ...triage, causes: [cause] }, evidence: [sampleEvidence()] }),
  );
  const impact = { records: MARKUP, destination: MARKUP, affects: [MARKUP] };
  const loss = await finishedAs(ctx, { ...base, impact, evidence: [...base.evidence, config(MARKUP)] });
  const again = await finishedAs(ctx, { ...base, impact, evidence: [...base.evidence, config("none")] }, loss);
  const { id } = await openIncident(ctx, { runs: [loss, again], title: MARKUP, owner: MARKUP });
  const author = { ...ctx, actor: { kind: "oidc", name: MARKUP, role: "investigator" } } as const;
  for (const text of [MARKUP, MARKUP.replaceAll("\n", " ")]) await addNote(author, id, { text });

  for (const { text } of [
    await exportFile(ctx, again, "postmortem.md"),
    await exportIncidentFile(ctx, id, "postmortem.md"),
  ]) {
    const html = marked.parse(text, { async: false });
    expect(html).toContain("&lt;img src=x&gt; [a](https://a.example) www.a.example | _b_ ~~c~~");
    expect(html).not.toMatch(/<(img|script|a|em|del)\b/);
    expect([...html.matchAll(/<h\d>(.*)<\/h\d>/g)].slice(1).map(([, heading]) => heading)).toEqual(HEADINGS);
  }
});
