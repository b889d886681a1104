import { expect } from "vitest";
import type { Run } from "@/lib/model/run";
import { findingsOf } from "./run";

/** The lab's broker keeps one replica. With nothing wrong, its stage has that note and no other finding. */
export function expectKafkaClear(run: Run): void {
  expect(findingsOf(run, "kafka")).toMatchObject([
    { rule: "kafka.weak-durability", effect: "info", standing: true, summary: "The topic has one replica" },
  ]);
}
