import { expect } from "vitest";
import type { Run } from "@/lib/model/run";
import { findingsOf } from "./run";

/** The lab's broker keeps one replica. With nothing wrong, its stage has that warning and no other finding. */
export function expectKafkaClear(run: Run): void {
  expect(findingsOf(run, "kafka")).toMatchObject([
    { rule: "kafka.weak-durability", effect: "warning", summary: "The topic has one replica" },
  ]);
}
