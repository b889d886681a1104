import { expect, test } from "vitest";
import { createShare, listNamedShares, openLink } from "@/lib/access/verbs/grants";
import { runFrom } from "@/lib/incidents/runs.fixture";
import { addNote, deleteIncident, openIncident } from "@/lib/incidents/verbs/change";
import { getIncident } from "@/lib/incidents/verbs/read";
import type { Subject } from "@/lib/model/share";
import { listAudit } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { finishedAs, newRoom, refusalOf } from "@/lib/service/context.fixture";
import { getRun } from "@/lib/service/find";
import { deleteRun } from "./start";

async function night() {
  const ctx = await newRoom();
  const first = await finishedAs(ctx, runFrom("PL", 3));
  const { id: incident } = await openIncident(ctx, { runs: [first] });
  return { ctx, incident, first, second: await finishedAs(ctx, runFrom("PP", 4), first) };
}

async function secretFor(ctx: ServiceContext, subject: Subject): Promise<string> {
  return (await createShare(ctx, subject, { audience: "engineer" })).path.slice("/s/".length);
}

test("a run goes with its links, and its incident and the audit log say so", async () => {
  const { ctx, incident, first, second } = await night();
  const secret = await secretFor(ctx, { kind: "run", id: first });
  expect(await refusalOf(deleteRun(await openLink(ctx, secret), first))).toBe("forbidden");
  await deleteRun(ctx, first);
  expect([await refusalOf(getRun(ctx, first)), await refusalOf(openLink(ctx, secret))]).toEqual([
    "not-found",
    "not-found",
  ]);
  expect(await ctx.store.runs.snapshot(first)).toBeNull();
  expect(await listNamedShares(ctx)).toEqual([]);
  expect(JSON.stringify(await getIncident(ctx, incident))).toContain(`Deleted the run ${first}.`);
  expect(await listAudit(ctx, { action: "run.delete" })).toMatchObject([{ target: { kind: "run", id: first } }]);

  expect(await refusalOf(deleteRun(ctx, second))).toBe("conflict");
  expect(await refusalOf(getRun(ctx, second))).toBe("allowed");
});

test.each([
  [{}, "allowed", "Its runs stay."],
  [{ runs: "delete" }, "not-found", "With 2 runs."],
])("an incident that is deleted with %j takes its notes and links", async (input, ofRuns, detail) => {
  const { ctx, incident, first, second } = await night();
  await addNote(ctx, incident, { text: "A customer's address" });
  const secret = await secretFor(ctx, { kind: "incident", id: incident });
  await deleteIncident(ctx, incident, input);
  expect(await refusalOf(getIncident(ctx, incident))).toBe("not-found");
  expect(await refusalOf(openLink(ctx, secret))).toBe("not-found");
  expect(await ctx.store.incidents.events(incident)).toEqual([]);
  expect([await refusalOf(getRun(ctx, first)), await refusalOf(getRun(ctx, second))]).toEqual([ofRuns, ofRuns]);
  expect(await listAudit(ctx, { action: "incident.delete" })).toMatchObject([{ detail }]);
});
