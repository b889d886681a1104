import { describe, expect, test } from "vitest";
import { createShare } from "@/lib/access/verbs/grants";
import { runFrom } from "@/lib/incidents/runs.fixture";
import { addNote, changeIncident, deleteNote, openIncident, removeRun } from "@/lib/incidents/verbs/change";
import { getIncident, getRunBriefing, listIncidents } from "@/lib/incidents/verbs/read";
import { bundleSchema, type Bundle } from "@/lib/model/bundle";
import { getRunLinks, listRuns } from "@/lib/runs/verbs/list-runs";
import { rerun } from "@/lib/runs/verbs/start";
import { listAudit } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { as, finishedAs, newRoom, refusalOf } from "@/lib/service/context.fixture";
import { exportFile, exportIncidentFile } from "./export-file";
import { importBundle } from "./import-bundle";

const send = (ctx: ServiceContext, bundle: Bundle) => importBundle(ctx, Buffer.from(JSON.stringify(bundle)));
const notesOf = async (ctx: ServiceContext, id: string): Promise<string[]> =>
  (await ctx.store.incidents.events(id)).filter(({ kind }) => kind === "note").map(({ text }) => text);

async function night() {
  const [home, away] = [await newRoom(), await newRoom()];
  const loss = await finishedAs(home, runFrom("PPLLP", 3));
  const { id } = await openIncident(home, { runs: [loss], title: "Orders are short", owner: "On-call" });
  const note = await addNote(home, id, { text: "Looking.", audience: "everyone" });
  const bundle = async (from = home): Promise<Bundle> => {
    // Bundles are ordered by the millisecond of their export.
    for (const began = Date.now(); Date.now() === began;);
    return bundleSchema.parse(JSON.parse((await exportIncidentFile(from, id, "bundle.json")).text));
  };
  const runBundle = async (runId: string) => Buffer.from((await exportFile(home, runId, "bundle.json")).text);
  const repair = () => finishedAs(home, runFrom("PPPPP", 4), loss);
  return { home, away, loss, id, note, bundle, runBundle, repair };
}

test("an incident shows elsewhere as it does at home, marked as imported", async () => {
  const { home, away, loss, id, bundle, repair } = await night();
  await (await rerun(home, loss)).done.catch(() => null);
  const repaired = await repair();
  const subject = { kind: "incident", id };
  expect(await send(away, await bundle())).toEqual({ subject, changed: true, runsAdded: 3, notesAdded: 1 });

  const [there, here] = [await getIncident(away, id), await getIncident(home, id)];
  expect(there.briefing).toEqual({ ...here.briefing, recorded: true });
  expect(there.briefing).toMatchObject({ standing: "repaired", affects: ["Daily report"] });
  expect(there).toMatchObject({ imported: true, timeline: here.timeline, comparison: here.comparison });
  expect(there.runs.map(({ status, recorded }) => `${status} ${recorded}`).sort()).toEqual([
    "failed true",
    "finished true",
    "finished true",
  ]);
  expect(await getRunLinks(away, repaired)).toMatchObject({ repeats: loss });
  expect(await listAudit(away)).toMatchObject([{ action: "import", target: subject, detail: "3 runs and 1 note" }]);
});

test("a run's bundle brings the runs that it repeats, so a repair still reads as one", async () => {
  const { away, runBundle, repair } = await night();
  const id = await repair();
  expect(await importBundle(away, await runBundle(id))).toMatchObject({ subject: { kind: "run", id }, runsAdded: 2 });
  expect(await getRunBriefing(away, id)).toMatchObject({ standing: "repaired", recorded: true });
  expect(await listIncidents(away)).toEqual([]);
});

test("a bundle holds nothing of a share link or of the audit log", async () => {
  const { home, id } = await night();
  const share = await createShare(home, { kind: "incident", id }, { audience: "engineer", label: "PLANTED" });
  const { text } = await exportIncidentFile(home, id, "bundle.json");
  expect(text).not.toMatch(new RegExp(`PLANTED|${share.id}|${share.path.slice(3)}|share\\.create`));
});

test("only an investigator imports", async () => {
  const { away, bundle } = await night();
  expect(await refusalOf(send(as(away, "viewer"), await bundle()))).toBe("forbidden");
  expect(await refusalOf(send({ ...away, actor: { kind: "anonymous" } }, await bundle()))).toBe("unauthenticated");
});

describe("importing again", () => {
  test("changes nothing, even at the same moment or at home", async () => {
    const { home, away, id, bundle } = await night();
    const file = await bundle();
    const results = await Promise.all([send(away, file), send(away, file)]);
    expect(results.map(({ changed }) => changed).sort()).toEqual([false, true]);
    expect(await send(away, await bundle())).toMatchObject({ changed: false });
    expect(await notesOf(away, id)).toEqual(["Looking."]);

    const before = await getIncident(home, id);
    expect(await send(home, file)).toMatchObject({ changed: false });
    expect(await getIncident(home, id)).toEqual(before);
  });

  test("brings new runs, notes and fields, and keeps what was done here", async () => {
    const { home, away, id, note, bundle, repair } = await night();
    await send(away, await bundle());
    await repair();
    await addNote(home, id, { text: "Replayed." });
    await changeIncident(home, id, { status: "resolved", owner: "Data platform" });
    await changeIncident(away, id, { owner: "Support" });
    await deleteNote(away, id, note.id);
    await addNote(away, id, { text: "Seen here." });

    expect(await send(away, await bundle())).toMatchObject({ changed: true, runsAdded: 1, notesAdded: 1 });
    expect(await getIncident(away, id)).toMatchObject({
      status: "resolved",
      owner: "Support",
      briefing: { standing: "repaired" },
    });
    expect(await notesOf(away, id)).toEqual(["Replayed.", "Seen here."]);
  });

  test("does not put back a run that was taken out here", async () => {
    const { away, id, bundle, repair } = await night();
    const repaired = await repair();
    await send(away, await bundle());
    await removeRun(away, id, repaired);
    await send(away, await bundle());
    expect((await getIncident(away, id)).runs).toHaveLength(1);
  });

  test("with an older bundle undoes nothing", async () => {
    const { home, away, id, note, bundle } = await night();
    const older = await bundle();
    await deleteNote(home, id, note.id);
    await changeIncident(home, id, { status: "resolved" });
    await send(away, await bundle());
    expect(await send(away, older)).toMatchObject({ changed: false });
    expect([(await getIncident(away, id)).status, await notesOf(away, id)]).toEqual(["resolved", []]);
  });

  test("completes a run that had looked interrupted", async () => {
    const { away, loss, id, bundle, repair } = await night();
    const repaired = await repair();
    const whole = await bundle();
    const runs = whole.runs.map((run): Bundle["runs"][number] =>
      run.status === "finished" && run.snapshot.run.id === loss
        ? { status: "interrupted", repeats: null, header: run.snapshot.run, error: null }
        : run,
    );
    await send(away, { ...whole, runs });
    expect(await send(away, whole)).toMatchObject({ runsAdded: 1 });
    expect((await getIncident(away, id)).briefing.standing).toBe("repaired");
    expect(await getRunLinks(away, repaired)).toMatchObject({ repeats: loss, incident: { id } });
  });
});

describe("a bundle whose ids are taken is refused whole", () => {
  type Night = Awaited<ReturnType<typeof night>>;
  const renamed = (bundle: Bundle, from: string, to: string): Bundle =>
    JSON.parse(JSON.stringify(bundle).replaceAll(from, to)) as Bundle;
  const stateOf = async (ctx: ServiceContext) => [await listRuns(ctx, {}), await listIncidents(ctx)];
  const ownIncident = async ({ away }: Night) =>
    openIncident(away, { runs: [await finishedAs(away, runFrom("PL", 1))] });

  test.each<[string, RegExp, (night: Night) => Promise<Bundle>]>([
    ["by a run", /Another run/, async (it) => renamed(await it.bundle(), it.loss, (await ownIncident(it)).leadRunId)],
    [
      "by an incident",
      /Another incident with/,
      async (it) => renamed(await it.bundle(), it.id, (await ownIncident(it)).id),
    ],
    [
      "by a note",
      /has a note/,
      async (it) => {
        const note = await addNote(it.away, (await ownIncident(it)).id, { text: "Ours." });
        return renamed(await it.bundle(), it.note.id, note.id);
      },
    ],
    [
      "by a run that is in an incident here",
      /Take it out/,
      async ({ away, loss, bundle, runBundle, repair }) => {
        await importBundle(away, await runBundle(loss));
        await openIncident(away, { runs: [loss] });
        await repair();
        return bundle();
      },
    ],
  ])("%s", async (_name, message, prepare) => {
    const it = await night();
    const bundle = await prepare(it);
    const before = await stateOf(it.away);
    await expect(send(it.away, bundle)).rejects.toMatchObject({
      code: "conflict",
      message: expect.stringMatching(message) as string,
    });
    expect(await stateOf(it.away)).toEqual(before);
  });

  test("when it comes home with more than it left with", async () => {
    const { home, away, id, bundle } = await night();
    await send(away, await bundle());
    await addNote(away, id, { text: "From elsewhere." });
    await expect(send(home, await bundle(away))).rejects.toThrow("was made here");
    expect(await notesOf(home, id)).toEqual(["Looking."]);
  });
});
