import { type Bundle, BUNDLE_FORMAT } from "@/lib/model/bundle";
import { NOT_READ } from "@/lib/model/observed";
import type { Run, Snapshot } from "@/lib/model/run";

/** A small run in which three records were dropped. */
export function sampleRun(changes: Partial<Run> = {}): Run {
  return {
    schemaVersion: 1,
    id: "run1",
    pipeline: "orders",
    window: { from: "2026-12-24T01:00:00.000Z", to: "2026-12-24T02:00:00.000Z" },
    timezone: "UTC",
    startedAt: "2026-12-24T03:00:00.000Z",
    finishedAt: "2026-12-24T03:00:02.000Z",
    outcome: "rows-missing",
    verdict: { headline: "3 of 11 records never reached ClickHouse.", detail: "", stage: "connector" },
    accounting: {
      total: 11,
      present: 8,
      pending: 0,
      deadLettered: 0,
      misplaced: 0,
      byDesign: 0,
      removed: 0,
      lost: 3,
      neverProduced: 0,
      unknown: 0,
      duplicates: 0,
    },
    ranges: [{ topic: "orders", partition: 2, firstOffset: "5", lastOffset: "7", bucket: "lost" }],
    recovery: { recoverable: 3, unrecoverable: 0, until: "2026-12-31T01:00:00.000Z" },
    coverage: { byLedger: 0, byIdentity: 11, sampled: false, summary: "Every record was looked up by id." },
    stages: [
      { id: "kafka", status: "ok", headline: "3 partitions", note: "all in sync", findings: [], evidence: [] },
      {
        id: "connector",
        status: "failing",
        headline: "3 dropped",
        note: "",
        evidence: ["e1"],
        findings: [
          {
            rule: "connector.dropped",
            effect: "failing",
            certainty: "proven",
            when: "window",
            summary: "The connector dropped a batch.",
            detail: "It tolerates every error and has no dead-letter topic.",
            nextStep: "Replay the three records.",
            evidence: ["e1"],
          },
        ],
      },
    ],
    offsetMap: [],
    timeline: [],
    journeys: null,
    triage: null,
    plan: null,
    records: [],
    evidence: [],
    ...changes,
  };
}

export function sampleSnapshot(changes: Partial<Run> = {}): Snapshot {
  const facts = { offsets: ["5"], layout: NOT_READ, lineage: NOT_READ, logHistory: NOT_READ, mirrorSource: NOT_READ };
  return { formatVersion: 1, run: sampleRun(changes), scope: { destination: "table", identity: null }, facts };
}

/** The bundle of one run. */
export function sampleBundle(snapshot: Snapshot = sampleSnapshot()): Bundle {
  return {
    format: BUNDLE_FORMAT,
    formatVersion: 1,
    exportedAt: snapshot.run.finishedAt,
    subject: { kind: "run", id: snapshot.run.id },
    incident: null,
    runs: [{ status: "finished", repeats: null, snapshot }],
  };
}
