import fc from "fast-check";
import { expect, it } from "vitest";
import { bucketOf } from "@/lib/core/classification";
import { diagnose } from "@/lib/investigation/diagnose";
import { allRecords } from "@/lib/model/facts/records";
import type { Undecodable } from "@/lib/model/record-format";
import { STORIES, worldOf, type Batch } from "./history.fixture";
import { classify } from "./window";

const PROBLEM: Undecodable = { kind: "registry", reason: "It is down.", remedy: "Start it.", evidence: [] };

const batch = fc.record({
  story: fc.constantFrom(...(Object.keys(STORIES) as Batch["story"][])),
  size: fc.integer({ min: 1, max: 3 }),
});

it("a record that is not decoded is never missing, and is present only if an insert wrote it", () => {
  const histories = fc.array(fc.array(batch, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 2 });
  const property = fc.property(histories, fc.integer({ min: 1, max: 3 }), (partitions, every) => {
    const { scope, facts, truth, replayed } = worldOf({ partitions });
    for (const record of allRecords(facts.records).filter((_record, index) => index % every === 0)) {
      Object.assign(record, { id: null, eventMs: null, undecoded: { problem: PROBLEM, hides: "row" } });
    }
    for (const { partition, start, record, decision } of classify(scope, facts).entries) {
      if (!record?.undecoded) continue;
      const place = `${partition} ${start}`;
      const isUnwritten = replayed.has(place) || ["lost", "deadLettered"].includes(truth.get(place) ?? "");
      const allowed = isUnwritten ? ["unknown"] : truth.get(place) === "pending" ? ["pending"] : ["present", "unknown"];
      expect(allowed).toContain(bucketOf(decision));
    }
    const stage = diagnose(scope, facts).stages.find(({ id }) => id === "partition");
    expect(stage?.findings).toContainEqual(
      expect.objectContaining({ rule: "partition.undecoded", nextStep: "Start it." }),
    );
  });
  fc.assert(property, { seed: 6, numRuns: 100 });
});
