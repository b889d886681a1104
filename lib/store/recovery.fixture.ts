import type { Journey } from "@/lib/model/journey";
import type { Plan, Suspect, Triage } from "@/lib/model/plan";
import type { RiskCheck } from "@/lib/model/risk";

const SUSPECT: Suspect = {
  partition: 2,
  offset: "6",
  id: "9007199254740994",
  column: "quantity",
  problem: '`quantity` is "2 boxes", which is no UInt16.',
  certainty: "inferred",
};

/** A lost record's. */
export function sampleJourney(changes: Partial<Journey> = {}): Journey {
  return {
    id: "9007199254740993",
    bucket: "lost",
    lastStage: "insert",
    kafka: { partition: 2, offset: "5", timestamp: "2026-12-24T01:30:00.000Z" },
    records: 1,
    batch: "orders-2-5-7",
    deadLetter: null,
    tablePartitions: [],
    rows: 0,
    note: "Its insert failed, and the consumer went on.",
    ...changes,
  };
}

export function samplePlan(changes: Partial<Plan> = {}): Plan {
  const where = { partition: 2, bucket: "lost", source: "topic" } as const;
  return {
    ongoing: { answer: "no", detail: "Every later batch was written.", evidence: [] },
    ranges: [
      { ...where, topic: "orders", firstOffset: "5", lastOffset: "7", records: 3, until: "2026-12-31T01:00:00.000Z" },
    ],
    records: ["9007199254740993", "9007199254740994", "9007199254740995"].map((id, index) => ({
      ...where,
      id,
      offset: String(5 + index),
    })),
    recordsComplete: true,
    suspects: [SUSPECT],
    steps: [
      {
        kind: "save",
        title: "Save the 3 records",
        detail: "This only reads.",
        command: "kcat -C -t orders -p 2 -o 5 -c 3",
      },
      { kind: "mend", title: "Mend 1 record", detail: "Keep its id.", command: null },
    ],
    warnings: [{ kind: "duplicates", summary: "Other consumers will see these twice", detail: "Tell their owners." }],
    ...changes,
  };
}

export function sampleTriage(): Triage {
  const counts = { records: 3, alreadyInTable: 1 };
  const batches = [{ ...counts, partition: 2, firstOffset: "5", lastOffset: "7", suspects: [SUSPECT] }];
  return {
    ...counts,
    topic: "orders-dlq",
    complete: false,
    causes: [{ ...counts, cause: "Code: 27. Cannot parse input", takenFrom: "trace", batchCount: 1, batches }],
    evidence: ["e1"],
  };
}

export function sampleCheck(status: RiskCheck["status"]): RiskCheck {
  const found = status === "clear" ? { detail: "", fix: null } : { detail: "What was found.", fix: "What to do." };
  return { rule: `risk.${status}`, title: "Failed batches are kept", status, ...found, evidence: ["e1"] };
}
