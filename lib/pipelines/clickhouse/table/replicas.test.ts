import { expect, it } from "vitest";
import { observed } from "@/lib/model/observed";
import { without, worldOf } from "../classify/history.fixture";
import { ledgerOutage, reachDoubt } from "../ledger/coverage-gaps";

/** For each replica that answered: its shard, how many replicas it says the shard has, and whether it is behind. */
type Heard = [string, number, boolean][];

it.each<[string, Heard | null, { ledger: boolean; missingIds: boolean }]>([
  [
    "every replica answered",
    [
      ["a", 2, false],
      ["a", 2, false],
    ],
    { ledger: true, missingIds: true },
  ],
  [
    "every replica answered, one of them behind",
    [
      ["a", 2, true],
      ["a", 2, false],
    ],
    { ledger: true, missingIds: true },
  ],
  ["one of two answered, up to date", [["a", 2, false]], { ledger: false, missingIds: true }],
  ["one of two answered, behind", [["a", 2, true]], { ledger: false, missingIds: false }],
  ["the one that answered is read-only and knows of no others", [["a", 0, true]], { ledger: false, missingIds: false }],
  [
    "one shard is whole and the other's replica is behind",
    [
      ["a", 1, false],
      ["b", 2, true],
    ],
    { ledger: false, missingIds: false },
  ],
  ["system.replicas is denied", null, { ledger: false, missingIds: false }],
])("what is trusted when %s", (_name, heard, trusted) => {
  const { facts: whole } = worldOf({ partitions: [], table: { engine: "ReplicatedMergeTree" } });
  const replicas = heard?.map(([path, totalReplicas, behind], index) => ({
    node: String(index),
    path,
    totalReplicas,
    behind,
  }));
  const facts = replicas ? { ...whole, replicas: observed(replicas, []) } : without(whole, ["replicas"]);
  expect({ ledger: ledgerOutage(facts) === null, missingIds: reachDoubt(facts) === null }).toEqual(trusted);
});
