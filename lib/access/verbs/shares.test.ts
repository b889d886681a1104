import { expect, onTestFinished, test, vi } from "vitest";
import { runFrom } from "@/lib/incidents/runs.fixture";
import { openIncident, removeRun } from "@/lib/incidents/verbs/change";
import { compareRun, getIncident, getIncidentBriefing, getRunBriefing } from "@/lib/incidents/verbs/read";
import type { Audience, Subject } from "@/lib/model/share";
import { getRunLinks } from "@/lib/runs/verbs/list-runs";
import { listAudit } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { finishedAs, newRoom, refusalOf } from "@/lib/service/context.fixture";
import { getRun } from "@/lib/service/find";
import { everythingIn } from "@/lib/store/store.fixture";
import { createShare, listShares, openLink, revokeShare } from "./grants";

async function night() {
  const ctx = await newRoom();
  const first = await finishedAs(ctx, runFrom("PL", 3));
  const { id: incident } = await openIncident(ctx, { runs: [first] });
  const second = await finishedAs(ctx, runFrom("PP", 4), first);
  const stranger = await finishedAs(ctx, runFrom("PP", 5));
  return { ctx, incident, first, second, stranger };
}

async function share(ctx: ServiceContext, subject: Subject, audience: Audience, more: object = {}) {
  const made = await createShare(ctx, subject, { audience, ...more });
  return { ...made, secret: made.path.slice("/s/".length) };
}

test.each([
  ["run", "manager", ["briefing"]],
  ["run", "engineer", ["briefing", "run", "comparison"]],
  ["incident", "manager", ["incidentBriefing"]],
  ["incident", "engineer", ["briefing", "run", "comparison", "earlier", "withEarlier", "incidentBriefing", "incident"]],
] as const)("a link to a %s for a %s reaches only %j", async (kind, audience, reached) => {
  const { ctx, incident, first, second, stranger } = await night();
  const { secret } = await share(ctx, { kind, id: kind === "run" ? second : incident }, audience);
  const holder = await openLink(ctx, secret);
  const attempts = {
    briefing: () => getRunBriefing(holder, second),
    run: () => getRun(holder, second),
    comparison: () => compareRun(holder, second),
    earlier: () => getRun(holder, first),
    withEarlier: () => compareRun(holder, second, first),
    incidentBriefing: () => getIncidentBriefing(holder, incident),
    incident: () => getIncident(holder, incident),
    stranger: () => getRunBriefing(holder, stranger),
    absent: () => getRun(holder, "absent"),
    reshare: () => createShare(holder, { kind: "run", id: second }, { audience: "engineer" }),
  };
  for (const [name, attempt] of Object.entries(attempts)) {
    const expected = reached.some((allowed) => allowed === name) ? "allowed" : "forbidden";
    expect([name, await refusalOf(attempt())]).toEqual([name, expected]);
  }
});

test("a link to a run does not name its incident", async () => {
  const { ctx, second } = await night();
  const holder = await openLink(ctx, (await share(ctx, { kind: "run", id: second }, "engineer")).secret);
  expect(await getRunLinks(holder, second)).toEqual({ incident: null, repeats: null });
});

test("a run that leaves an incident leaves its links", async () => {
  const { ctx, incident, first } = await night();
  const holder = await openLink(ctx, (await share(ctx, { kind: "incident", id: incident }, "engineer")).secret);
  await removeRun(ctx, incident, first);
  expect(await refusalOf(getRun(holder, first))).toBe("forbidden");
});

test("a revoked, an expired and a wrong link get the same answer", async () => {
  const { ctx, first } = await night();
  const subject = { kind: "run", id: first } as const;
  const revoked = await share(ctx, subject, "manager");
  const expiring = await share(ctx, subject, "manager", { expiresIn: "1h" });
  await revokeShare(ctx, revoked.id);
  await revokeShare(ctx, revoked.id);
  expect(await refusalOf(openLink(ctx, expiring.secret))).toBe("allowed");
  vi.setSystemTime(expiring.expiresAt ?? "");
  onTestFinished(() => void vi.useRealTimers());

  const answers = await Promise.all(
    [revoked.secret, expiring.secret, expiring.id].map((secret) => openLink(ctx, secret).catch(String)),
  );
  expect(answers).toEqual(Array(3).fill(expect.stringContaining("Ask for a new one")));
  expect((await listShares(ctx, subject)).map(({ status }) => status).sort()).toEqual(["expired", "revoked"]);
  expect(await listAudit(ctx, { action: "share.revoke" })).toHaveLength(1);
});

test("the secret is nowhere in the store", async () => {
  const { ctx, first } = await night();
  const { secret, id } = await share(ctx, { kind: "run", id: first }, "engineer");
  const stored = await everythingIn(ctx.store);
  expect(secret).toMatch(/^rts[\da-f]{48}$/);
  expect([stored.includes(id), stored.includes(secret.slice(3))]).toEqual([true, false]);
});

test.each([
  [{}, "invalid audience"],
  [{ audience: "manager", expiresIn: "7" }, "invalid expiresIn"],
  [{ audience: "manager", expiresIn: "99999999w" }, "invalid expiresIn"],
  [{ audience: "manager", expires: "7d" }, "invalid"],
])("%j makes no link", async (input, refusal) => {
  const { ctx, first } = await night();
  expect(await refusalOf(createShare(ctx, { kind: "run", id: first }, input))).toBe(refusal);
  expect(await listShares(ctx)).toEqual([]);
});

test("a link lasts a week unless it is told otherwise", async () => {
  const { ctx, first } = await night();
  const daysOf = async (more: object) => {
    const { createdAt, expiresAt } = await share(ctx, { kind: "run", id: first }, "manager", more);
    return expiresAt && Math.round((Date.parse(expiresAt) - Date.parse(createdAt)) / 86_400_000);
  };
  const choices = [{}, { expiresIn: null }, { expiresIn: "" }, { expiresIn: "2d" }, { expiresIn: "never" }];
  expect(await Promise.all(choices.map(daysOf))).toEqual([7, 7, 7, 2, null]);
});

test("a link's use is recorded, once for each hour in which it is used", async () => {
  const { ctx, first } = await night();
  const { id, secret } = await share(ctx, { kind: "run", id: first }, "manager");
  await Promise.all([openLink(ctx, secret), openLink(ctx, secret)]);
  vi.setSystemTime(Date.now() + 3_600_000);
  onTestFinished(() => void vi.useRealTimers());
  await openLink(ctx, secret);
  const entry = { actor: { kind: "link", name: id }, target: { kind: "run", id: first } };
  expect(await listAudit(ctx, { action: "share.open" })).toMatchObject([entry, entry]);
});
