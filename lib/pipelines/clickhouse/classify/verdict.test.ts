import { expect, test } from "vitest";
import { diagnose } from "@/lib/investigation/diagnose";
import { gap } from "@/lib/model/observed";
import { insertedAs, STRICT } from "../rules.fixture";
import { valueIn, worldOf, type World } from "./history.fixture";

const CAUSE = { reason: "The check needs more than one run may hold.", remedy: "Raise the limit." };

const LOGS: Record<string, (world: World) => void> = {
  "name no batch": ({ facts }) => {
    Object.assign(valueIn(facts, "ledger"), { written: [], anyInsert: false });
  },
  "leave a batch open": (world) => {
    insertedAs(world, { ending: "open", partRows: 0 });
  },
};

const READS: Record<string, (world: World) => void> = {
  "the look-up fails": ({ facts }) => {
    facts.rows = gap(CAUSE.reason, CAUSE.remedy);
  },
  "the records are cut short": ({ facts }) => {
    Object.assign(valueIn(facts, "records"), { partitions: new Map(), shortfall: CAUSE });
  },
};

test.each(Object.keys(LOGS).flatMap((logs) => Object.keys(READS).map((read) => [logs, read] as const)))(
  "where the logs %s and %s, the verdict says what stopped the check by id",
  (logs, read) => {
    const batch = { story: "written", size: 3 } as const;
    const world = worldOf({ partitions: [[batch, batch]], ...STRICT });
    world.scope.connector = null;
    LOGS[logs]?.(world);
    READS[read]?.(world);
    const { outcome, verdict } = diagnose(world.scope, world.facts);

    expect(outcome).toBe("cannot-tell");
    expect(verdict.detail).toContain(CAUSE.reason);
  },
);
