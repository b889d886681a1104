import { describe, expect, test } from "vitest";
import { incidentSchema } from "@/lib/model/incident";
import { getRunLinks } from "@/lib/runs/verbs/list-runs";
import { rerun, startRun } from "@/lib/runs/verbs/start";
import { listAudit } from "@/lib/service/access";
import { as, finishedAs, newRoom, refusalOf } from "@/lib/service/context.fixture";
import { runFrom } from "../runs.fixture";
import { addNote, addRun, changeIncident, deleteNote, nextUpdateIn, openIncident, removeRun } from "./change";
import { compareRun, getIncident, getIncidentBriefing, getRunBriefing, listIncidents } from "./read";

async function opened(input: object = {}) {
  const ctx = await newRoom();
  const run = await finishedAs(ctx, runFrom("PLLP", 3));
  const { id } = await openIncident(ctx, { runs: [run], ...input });
  return { ctx, run, id };
}

describe("runs", () => {
  test("a repeat joins the incident, and the run that it repeats stays as it was", async () => {
    const { ctx, run, id } = await opened();
    const before = await getRunBriefing(ctx, run);
    const again = await finishedAs(ctx, runFrom("PPPP", 4), run);

    const incident = await getIncident(ctx, id);
    expect(incidentSchema.parse(incident)).toEqual(incident);
    expect(incident).toMatchObject({
      leadRunId: again,
      briefing: { standing: "repaired", affects: ["Daily report"] },
      comparison: { recovered: 2 },
    });
    expect(await getRunBriefing(ctx, run)).toEqual(before);
    expect((await getRunBriefing(ctx, again)).standing).toBe("repaired");
    expect(await compareRun(ctx, again)).toEqual(incident.comparison);
    expect(await getRunLinks(ctx, again)).toEqual({ incident: { id, title: incident.title }, repeats: run });
  });

  test("an incident opened on a repeat has the loss too", async () => {
    const ctx = await newRoom();
    const first = await finishedAs(ctx, runFrom("PL", 3));
    const incident = await openIncident(ctx, { runs: [await finishedAs(ctx, runFrom("PP", 4), first)] });
    expect([incident.runs[0]?.id, incident.briefing.standing]).toEqual([first, "repaired"]);
  });

  test("the gravest period leads, and taking its run out is on the record", async () => {
    const { ctx, run, id } = await opened();
    const other = await finishedAs(ctx, runFrom("PP", 4, { pipeline: "refunds" }));
    expect((await addRun(ctx, id, { run: other })).briefing).toMatchObject({
      standing: "missing",
      otherPeriods: [{ pipeline: "refunds", standing: "clear" }],
    });
    expect(await refusalOf(compareRun(ctx, other, run))).toBe("invalid with");
    const { timeline } = await removeRun(ctx, id, run);
    expect(timeline.map(({ text }) => text)).toContain(`Took out the run ${run}.`);
    expect(await refusalOf(removeRun(ctx, id, other))).toBe("conflict");
  });

  test("a run is in one incident only, and a refusal stores nothing", async () => {
    const { ctx, run } = await opened();
    const free = await finishedAs(ctx, runFrom("PP", 4));
    expect(await refusalOf(openIncident(ctx, { runs: [free, run] }))).toBe("conflict runs");
    expect([(await listIncidents(ctx)).length, (await getRunLinks(ctx, free)).incident]).toEqual([1, null]);
  });

  test("a window with no answer keeps an incident from looking clear, and a failed repeat does not", async () => {
    const ctx = await newRoom();
    const clear = await finishedAs(ctx, runFrom("PP", 3));
    const { id } = await openIncident(ctx, { runs: [clear] });
    await (
      await rerun(ctx, clear)
    ).done;
    expect((await getIncidentBriefing(ctx, id)).standing).toBe("clear");

    const failed = await startRun(ctx, { pipeline: "orders", last: "1h" });
    await failed.done;
    const { briefing } = await addRun(ctx, id, { run: failed.id });
    expect(briefing).toMatchObject({ standing: "not-checked", otherPeriods: [{ standing: "clear" }] });
  });

  test("the headline says when other pipelines lack records too", async () => {
    const { ctx, id } = await opened();
    const run = await finishedAs(ctx, runFrom("PL", 4, { pipeline: "refunds" }));
    expect((await addRun(ctx, id, { run })).briefing.headline).toMatch(
      /^2 of 4 .* More are missing in 1 other pipeline\.$/,
    );
  });

  test("the headline of a repair does not pass one pipeline's count off as the whole", async () => {
    const ctx = await newRoom();
    const runs = [];
    for (const pipeline of ["orders", "refunds"]) {
      runs.push(await finishedAs(ctx, runFrom("PL", 3, { pipeline })));
      runs.push(await finishedAs(ctx, runFrom("PP", 4, { pipeline })));
    }
    const { id } = await openIncident(ctx, { runs });
    expect((await getIncidentBriefing(ctx, id)).headline).toMatch(
      /1 of 1 .* More were recovered in 1 other pipeline\.$/,
    );
  });

  test("a run that failed is not checked, and its error is kept from viewers", async () => {
    const ctx = await newRoom();
    const { id: run, done } = await startRun(ctx, { pipeline: "orders", last: "1h" });
    expect(JSON.stringify(await done)).toContain("PLANTED");
    const { id } = await openIncident(ctx, { runs: [run] });
    const viewer = as(ctx, "viewer");
    const seen = [await getIncidentBriefing(viewer, id), await getRunBriefing(viewer, run)];
    expect(seen.map(({ standing }) => standing)).toEqual(["not-checked", "not-checked"]);
    expect(JSON.stringify(seen)).not.toContain("PLANTED");
  });
});

describe("changes", () => {
  test("only the fields that are given change, and each change is in the timeline and the audit log", async () => {
    const { ctx, id } = await opened({ title: " Orders\nmissing ", owner: "On-call", nextUpdateAt: "in 30m" });
    await Promise.all([changeIncident(ctx, id, { status: "monitoring" }), changeIncident(ctx, id, { owner: "" })]);
    const incident = await changeIncident(ctx, id, { status: "monitoring" });
    expect(incident).toMatchObject({ title: "Orders missing", status: "monitoring", owner: null });
    expect(Date.parse(incident.nextUpdateAt ?? "") - Date.parse(incident.createdAt)).toBe(30 * 60_000);
    const changes = ["Cleared the owner.", "Set the status to Monitoring."];
    const inTimeline = incident.timeline.filter(({ kind }) => kind === "change").map(({ text }) => text);
    const logged = (await listAudit(ctx, { action: "incident.change" })).map(({ detail }) => detail);
    expect([inTimeline.sort(), logged.sort()]).toEqual([changes, changes]);
  });

  test("a next update with no offset is in the run's zone, unless another is named", async () => {
    const { ctx, id } = await opened();
    const day = new Date(Date.now() + 2 * 86_400_000).toISOString().slice(0, 10);
    const at = async (more: object) =>
      (await changeIncident(ctx, id, { nextUpdateAt: `${day}T09:00`, ...more })).nextUpdateAt;
    expect([await at({}), await at({ timezone: "UTC" })]).toEqual([`${day}T00:00:00.000Z`, `${day}T09:00:00.000Z`]);
  });

  test.each([
    ["09:00", "2026-12-25T00:00:00.000Z"],
    ["9am", "2026-12-25T00:00:00.000Z"],
    ["9:30", "2026-12-25T00:30:00.000Z"],
    ["2:15 PM", "2026-12-24T05:15:00.000Z"],
    ["12am", "2026-12-24T15:00:00.000Z"],
    ["23:30", "2026-12-24T14:30:00.000Z"],
  ])("%s is the next time that the clocks show it", (nextUpdateAt, expected) => {
    expect(nextUpdateIn({ nextUpdateAt }, "Asia/Tokyo", new Date("2026-12-24T03:00:00Z"))).toBe(expected);
  });

  test.each([
    ["30", "has no unit. Write 30m"],
    ["13pm", "not on the clock"],
    ["2026-12-24 11:59", "has passed"],
  ])("a next update of %s is refused", (nextUpdateAt, why) => {
    expect(() => nextUpdateIn({ nextUpdateAt }, "Asia/Tokyo", new Date("2026-12-24T03:00:00Z"))).toThrow(why);
  });

  test("an overdue update may be sent back as it was read", () => {
    const nextUpdateAt = "2026-12-24T02:00:00.000Z";
    expect(nextUpdateIn({ nextUpdateAt }, "UTC", new Date("2026-12-24T03:00:00Z"), nextUpdateAt)).toBe(nextUpdateAt);
  });

  test.each([
    [{ title: "  " }, "invalid title"],
    [{ title: "x".repeat(201) }, "invalid title"],
    [{ status: "closed" }, "invalid status"],
    [{ nextUpdateAt: "soon" }, "invalid nextUpdateAt"],
    [{ nextUpdateAt: "99999999999w" }, "invalid nextUpdateAt"],
    [{ nextUpdateAt: "1h", timezone: "Mars" }, "invalid timezone"],
    [{ ownr: "x" }, "invalid"],
    [null, "invalid"],
  ])("%j is refused", async (input, refusal) => {
    const { ctx, id } = await opened();
    expect(await refusalOf(changeIncident(ctx, id, input))).toBe(refusal);
  });
});

describe("notes and search", () => {
  test("a note that is sent again under its id is stored once", async () => {
    const { ctx, id } = await opened();
    const note = { id: "0123456789abcdef", text: "Asked the sender." };
    const [first, second] = await Promise.all([addNote(ctx, id, note), addNote(ctx, id, note)]);
    expect(second).toEqual(first);
    expect(await refusalOf(addNote(ctx, id, { ...note, text: "Another." }))).toBe("conflict id");
    expect((await getIncident(ctx, id)).timeline.filter(({ kind }) => kind === "note")).toHaveLength(1);
    expect(await listAudit(ctx, { action: "note.add" })).toHaveLength(1);
  });

  test("a viewer neither sees nor finds a note for engineers", async () => {
    const { ctx, id } = await opened();
    const viewer = as(ctx, "viewer");
    const hidden = await addNote(ctx, id, { text: "Order 7542 is the bad one" });
    await addNote(ctx, id, { text: "Replay\r\nstarted", audience: "everyone" });
    const { incident } = await getIncidentBriefing(viewer, id);
    expect(incident?.updates).toEqual([{ at: expect.any(String) as string, text: "Replay\nstarted" }]);

    const found = async (who: typeof ctx, search: string) => (await listIncidents(who, { search })).length;
    expect([await found(ctx, "7542"), await found(viewer, "7542"), await found(viewer, "replay")]).toEqual([1, 0, 1]);
    await deleteNote(ctx, id, hidden.id);
    expect(await found(ctx, "7542")).toBe(0);
  });

  test.each([
    [{ search: "ÜBERWEISUNG 100%" }, 1],
    [{ search: "überweisung refunds" }, 0],
    [{ search: "1_0" }, 0],
    [{ search: "' OR 1=1 --" }, 0],
    [{ search: "platform ORDERS" }, 1],
    [{ status: "open", pipeline: "orders" }, 1],
    [{ status: "resolved" }, 0],
    [{ pipeline: "refunds" }, 0],
  ])("%j finds %i", async (filter, count) => {
    const { ctx } = await opened({ title: "Überweisung 100% lost", owner: "Platform" });
    expect(await listIncidents(ctx, filter)).toHaveLength(count);
  });

  test("pages follow on from each other", async () => {
    const { ctx } = await opened();
    for (const at of [4, 5]) await openIncident(ctx, { runs: [await finishedAs(ctx, runFrom("P", at))] });
    const first = await listIncidents(ctx, { limit: "2" });
    const rest = await listIncidents(ctx, { before: first.at(-1)?.id });
    expect([first.length, [...first, ...rest]]).toEqual([2, await listIncidents(ctx)]);
  });
});
