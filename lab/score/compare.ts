import { z } from "zod";
import type { Expectation, ExpectedFinding, StageStatus } from "../harness/expectation";

const text = z.string().nullish();
const rangeSchema = z.object({
  topic: z.string(),
  partition: z.number(),
  firstOffset: z.string(),
  lastOffset: z.string(),
  bucket: z.string(),
});

/** The lab's own reading of the documented JSON. Sharing the product's schema would let both drift together. */
const reportSchema = z.object({
  schemaVersion: z.literal(1),
  outcome: z.string(),
  accounting: z.record(z.string(), z.unknown()).nullable(),
  ranges: z.array(rangeSchema),
  stages: z.array(
    z.object({
      id: z.string(),
      status: z.string(),
      findings: z.array(z.object({ rule: z.string(), summary: z.string(), detail: text, nextStep: text })),
    }),
  ),
  verdict: z.object({ headline: text, detail: text }).nullish(),
  recovery: z
    .object({ until: text, recoverable: z.number().optional(), unrecoverable: z.number().optional() })
    .nullish(),
});

type Report = z.infer<typeof reportSchema>;

/** Every way in which the output of `investigate --json` differs from the right answer. */
export function compare(expected: Expectation, exitCode: number, output: unknown): string[] {
  const parsed = reportSchema.safeParse(output);
  if (!parsed.success) return parsed.error.issues.map(({ path, message }) => `output ${path.join(".")}: ${message}`);
  const report = parsed.data;
  const firstFailing = report.stages.find(({ status }) => status === "failing")?.id;
  return [
    ...differ("exit code", expected.exitCode, exitCode),
    ...differ("outcome", expected.outcome, report.outcome),
    ...Object.entries(expected.accounting).flatMap(([field, count]) =>
      differ(field, count, report.accounting?.[field]),
    ),
    ...differ("ranges", describeRanges(expected.ranges), describeRanges(report.ranges)),
    ...differ("first failing stage", expected.blamed ?? "none", firstFailing ?? "none"),
    ...Object.entries(expected.stages).flatMap(([id, status]) => compareStage(id, status, report)),
    ...expected.findings.flatMap((finding) => compareFinding(finding, report)),
    ...compareRecovery(expected, report),
  ];
}

function differ(what: string, expected: string | number, actual: unknown): string[] {
  if (expected === actual) return [];
  return [
    `${what}: expected ${JSON.stringify(expected)}, got ${actual === undefined ? "nothing" : JSON.stringify(actual)}`,
  ];
}

function compareStage(id: string, status: StageStatus, report: Report): string[] {
  const stage = report.stages.find((candidate) => candidate.id === id);
  if (status !== "only-one-replica") return differ(`stage ${id}`, status, stage?.status);
  const findings = stage?.findings.map(({ rule, summary }) => `${rule}: ${summary}`).join("; ");
  return [
    ...differ(`stage ${id}`, "ok", stage?.status),
    ...differ(`findings of ${id}`, "kafka.weak-durability: The topic has one replica", findings),
  ];
}

function describeRanges(ranges: Report["ranges"]): string {
  const lines = ranges.map((r) => `${r.topic}/${r.partition} ${r.firstOffset}-${r.lastOffset} ${r.bucket}`);
  return lines.sort().join(", ");
}

function compareFinding({ stage, rule, phrases = [] }: ExpectedFinding, report: Report): string[] {
  const findings = report.stages.find(({ id }) => id === stage)?.findings ?? [];
  const rules = findings.map((finding) => finding.rule);
  if (!rules.includes(rule)) return [`stage ${stage}: expected the finding ${rule}, got ${rules.join(", ") || "none"}`];
  const said = findings
    .flatMap(({ summary, detail, nextStep }) => [summary, detail, nextStep])
    .concat(report.verdict?.headline, report.verdict?.detail)
    .join("\n");
  return phrases
    .filter((phrase) =>
      typeof phrase === "string" ? !said.toLowerCase().includes(phrase.toLowerCase()) : !phrase.test(said),
    )
    .map((phrase) => `stage ${stage}: never says ${typeof phrase === "string" ? `"${phrase}"` : String(phrase)}`);
}

function compareRecovery({ recoverableUntil: expectedUntil, unrecoverable }: Expectation, report: Report): string[] {
  const until = report.recovery?.until ?? undefined;
  if (unrecoverable !== undefined) {
    return [
      ...differ("recovery.unrecoverable", unrecoverable, report.recovery?.unrecoverable),
      ...differ("recovery.recoverable", 0, report.recovery?.recoverable),
      ...differ("recovery.until", "none", until ?? "none"),
    ];
  }
  if (expectedUntil === null || (until !== undefined && Date.parse(until) === Date.parse(expectedUntil))) return [];
  return differ("recovery.until", expectedUntil, until);
}
