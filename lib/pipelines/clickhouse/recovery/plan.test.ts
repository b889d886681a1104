import { expect, it } from "vitest";
import { diagnose } from "@/lib/investigation/diagnose";
import { NOT_READ, observed } from "@/lib/model/observed";
import type { Plan } from "@/lib/model/plan";
import { claimUpstream, valueIn, worldOf, type Batch, type History, type World } from "../classify/history.fixture";
import { deleteUpTo, recordsOf } from "../rules.fixture";

function planFor(
  stories: Batch["story"][],
  history: Partial<History> = {},
  change?: (world: World) => void,
): Plan | null {
  const world = worldOf({ partitions: [stories.map((story) => ({ story, size: 3 }))], ...history });
  change?.(world);
  return diagnose(world.scope, world.facts).plan;
}

const commandsOf = (plan: Plan | null, kind: string) =>
  plan?.steps.flatMap((step) => (step.kind === kind ? [step.command] : []));
const readsOf = (plan: Plan | null) =>
  plan?.files?.map(({ name, reads }) => [
    name.split("-")[0],
    ...reads.map((read) => `${read.topic} ${read.firstOffset}-${read.lastOffset}`),
  ]);
const warningsOf = (plan: Plan | null) => plan?.warnings.map(({ kind, summary }) => `${kind}: ${summary}`);

it("is absent when all is well", () => {
  expect(planFor(["written", "waiting"])).toBeNull();
});

it("only warns where a replay is tempting and nothing is missing", () => {
  const plan = planFor(["late", "shifted"]);
  expect(plan?.steps).toEqual([]);
  expect(warningsOf(plan)).toEqual([
    "duplicates: Do not replay 3 records whose insert only looks unfinished",
    "duplicates: Do not replay 3 records under another day or time",
  ]);
});

it("keeps deleted rows out of the replay of lost ones, and warns against a rewind", () => {
  const plan = planFor(["failed", "deleted"]);
  expect(readsOf(plan)).toEqual([
    ["replay", "orders 0-2"],
    ["undelete", "orders 3-5"],
  ]);
  expect(commandsOf(plan, "replay")).toEqual(plan?.files?.map(({ name }) => expect.stringContaining(name) as string));
  expect(warningsOf(plan)).toContain("deduplicated: Rewinding the group would restore nothing");
});

it("sends nothing without having searched the topic for an earlier replay", () => {
  const searched = (whole: boolean) => (world: World) => (world.facts.replays = observed({ found: [], whole }, []));
  expect(planFor(["failed"], { identity: false }, searched(false))?.mayMissReplay).toBe(true);
  expect(planFor(["failed"], { identity: false }, searched(true))?.mayMissReplay).toBeUndefined();
});

it("sends no dead letter whose key may have a newer value, where the topic may be compacted", () => {
  const filesWith = (change: (world: World) => void) =>
    planFor(["written", "dead", "written"], {}, (world) => {
      deleteUpTo(world, 6n);
      change(world);
    })?.files;
  expect(filesWith(() => undefined)).toHaveLength(1);
  expect(filesWith(({ facts }) => (valueIn(facts, "topicSettings").compacted = true))).toEqual([]);
  expect(filesWith(({ facts }) => (facts.topicSettings = NOT_READ))).toEqual([]);
});

it("takes records that the topic has deleted from the dead letters, or else from upstream", () => {
  const plan = planFor(["written", "dead", "unsent", "written"], {}, (world) => {
    deleteUpTo(world, 9n);
  });
  expect(plan?.ranges).toMatchObject([
    { firstOffset: "3", lastOffset: "5", source: "dead-letter-topic", until: "2026-12-31T01:00:00.003Z" },
    { firstOffset: "6", lastOffset: "8", source: "upstream", until: null },
  ]);
  expect(readsOf(plan)).toEqual([["replay", "orders-dlq 0-0", "orders-dlq 1-1", "orders-dlq 2-2"]]);
  expect(plan?.steps.find(({ kind }) => kind === "resend")?.title).toBe("Send 3 records again from upstream");
  expect(plan?.recordsComplete).toBe(false);
});

it("checks the repair against the same count from upstream", () => {
  const plan = planFor(["written"], {}, (world) => {
    claimUpstream(world, 5);
    world.facts.upstreamCount.evidence = [];
  });
  expect(commandsOf(plan, "verify")).toEqual([expect.stringMatching(/ --count 5$/)]);
});

it("counts and sends only one of two copies, as after a replay that failed too", () => {
  const plan = planFor(["failed", "failed"], {}, (world) => {
    const records = recordsOf(world);
    for (const [index, { id, digest, eventMs }] of records.slice(0, 3).entries()) {
      Object.assign(records[index + 3] ?? {}, { id, digest, eventMs });
    }
  });
  expect(readsOf(plan)).toEqual([["replay", "orders 0-2"]]);
  expect(plan?.ranges).toMatchObject([{ firstOffset: "0", lastOffset: "2", records: 3 }]);
});

it("warns of different records that share an id", () => {
  const plan = planFor(["failed"], {}, (world) => {
    for (const record of recordsOf(world)) record.id = "0.0";
  });
  expect(warningsOf(plan)).toContain("duplicates: 1 id would have more than one row");
});

it("names the error of a batch with no suspect beside another batch's suspect", () => {
  const plan = planFor(["failed", "failed"], {}, (world) => {
    Object.assign(recordsOf(world)[1] ?? {}, { misfit: { column: "n", problem: "Too big." } });
  });
  expect(plan?.steps.find(({ kind }) => kind === "mend")?.detail).toMatch(
    /`orders:0:1`: Too big\. No record stands out in the batch from `orders:0:3`.*Code: 27/,
  );
});

it("says that the loss has stopped only when later records are known to be written", () => {
  expect(planFor(["failed", "written"])?.ongoing.answer).toBe("no");
  expect(planFor(["written", "failed"])?.ongoing.answer).toBe("unknown");
  const notLoggedLater = ({ facts }: World) => {
    for (const bounds of valueIn(facts, "bounds").partitions) bounds.windowEnd = 6n;
  };
  expect(planFor(["failed", "written", "unsent"], {}, notLoggedLater)?.ongoing.answer).toBe("unknown");
});
