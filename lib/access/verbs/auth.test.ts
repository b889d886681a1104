import os from "node:os";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import type { Account } from "@/lib/config/sign-in-schema";
import { ANONYMOUS, OPERATOR } from "@/lib/model/actor";
import { actorOf } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { newRoom } from "@/lib/service/context.fixture";
import type { ServiceError } from "@/lib/service/errors";
import { everythingIn } from "@/lib/store/store.fixture";
import { hashPassword } from "../password";
import { WorkQueue } from "../work-queue";
import { createToken, listTokens, openToken, revokeToken } from "./grants";
import { openSession, signOut } from "./sessions";
import { hashNewPassword, signInWithPassword, type Visitor } from "./sign-in";

const PASSWORD = "night-shift-7c41";
const ONCALL: Account = { name: "oncall", role: "investigator", passwordHash: await hashPassword(PASSWORD) };
const HOUR = 3_600_000;

let operator: ServiceContext;
let server: ServiceContext;

function serverWith(accounts: Account[], sessionLengthMs = HOUR): ServiceContext {
  const signIn = { accounts: new Map(accounts.map((account) => [account.name, account])), oidc: null, sessionLengthMs };
  return { ...operator, actor: undefined, config: { ...operator.config, signIn } };
}

const signIn = (name = "oncall", password = PASSWORD, visitor: Visitor = { address: "a" }) =>
  signInWithPassword(server, { name, password }, visitor);

const outcome = (attempt: Promise<unknown>): Promise<string> =>
  attempt.then(
    () => "in",
    (error: unknown) => `${(error as ServiceError).code}: ${(error as ServiceError).message}`,
  );

/** Keeps each hash in the queue until `release`, however fast this machine is. */
function holdHashing(): { offered: () => number; release: () => void } {
  let release = (): void => undefined;
  const released = new Promise<void>((resolve) => (release = resolve));
  const offer = Reflect.get(WorkQueue.prototype, "offer");
  const spy = vi.spyOn(WorkQueue.prototype, "offer").mockImplementation(function (
    this: WorkQueue,
    sender,
    job,
    urgent,
  ) {
    return offer.call(this, sender, () => released.then(job), urgent);
  });
  onTestFinished(() => {
    release();
    spy.mockRestore();
  });
  return { offered: () => spy.mock.calls.length, release };
}

async function sessionOfOncall(): Promise<{ cookie: string; ctx: ServiceContext }> {
  const cookie = (await signIn()).session.value;
  return { cookie, ctx: (await openSession(server, cookie)) ?? expect.unreachable() };
}

const pass = (ms: number) => vi.setSystemTime(Date.now() + ms);

beforeEach(async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  operator = { ...(await newRoom()), actor: { ...OPERATOR, name: os.userInfo().username } };
  server = serverWith([ONCALL]);
});

afterEach(() => {
  vi.useRealTimers();
});

test("a context with no actor is the operator's only where there is no sign-in", () => {
  expect(actorOf(server)).toBe(ANONYMOUS);
  expect(actorOf({ ...operator, actor: undefined })).toBe(OPERATOR);
  expect(actorOf({ ...operator, config: server.config })).toEqual({ ...OPERATOR, name: os.userInfo().username });
});

test("a session ends at sign-out, at the next sign-in from its browser, and when its time is up", async () => {
  const first = (await signIn(" OnCall ")).session.value;
  const second = (await signIn("oncall", PASSWORD, { address: "a", session: first })).session.value;
  const third = (await signIn()).session.value;
  expect(await openSession(server, first)).toBeNull();
  expect((await openSession(server, second))?.actor).toEqual({ kind: "account", name: "oncall", role: "investigator" });
  await signOut(server, second);
  expect(await openSession(server, second)).toBeNull();
  pass(HOUR - 1);
  expect(await openSession(server, third)).not.toBeNull();
  expect(await openSession(serverWith([ONCALL], HOUR / 2), third)).toBeNull();
  pass(1);
  expect(await openSession(serverWith([ONCALL], 2 * HOUR), third)).toBeNull();
});

test("a change to an account reaches its sessions and tokens", async () => {
  const { cookie, ctx } = await sessionOfOncall();
  const { secret } = await createToken(ctx, { label: "cron", role: "investigator" });

  const demoted = serverWith([{ ...ONCALL, role: "viewer" }]);
  expect((await openSession(demoted, cookie))?.actor).toMatchObject({ role: "viewer" });
  expect((await openToken(demoted, secret)).actor).toMatchObject({ role: "viewer" });

  const renewed = serverWith([{ ...ONCALL, passwordHash: await hashPassword("another password") }]);
  for (const changed of [renewed, serverWith([{ ...ONCALL, name: "other" }])]) {
    expect(await openSession(changed, cookie)).toBeNull();
    await expect(openToken(changed, secret)).rejects.toMatchObject({ code: "unauthenticated" });
    expect(await listTokens({ ...changed, actor: OPERATOR })).toMatchObject([{ status: "orphaned" }]);
  }
});

test("parallel guesses get five tries, the same for a name that exists and one that does not", async () => {
  const guess = async (name: string) =>
    (await Promise.all(Array.from({ length: 12 }, () => outcome(signIn(name, "wrong"))))).toSorted();
  const real = await guess("oncall");
  expect(real.filter((answer) => answer.startsWith("unauthenticated"))).toHaveLength(5);
  expect(real.filter((answer) => answer.includes("Too many attempts"))).toHaveLength(7);
  expect(await guess("nobody")).toEqual(real);

  expect(await outcome(signIn())).toContain("Too many attempts");
  expect(await outcome(signIn("oncall", PASSWORD, { address: "b" }))).toBe("in");
  pass(5 * 60_000);
  expect(await outcome(signIn())).toBe("in");
});

test("guesses from many addresses are limited too, but never shut out a browser that has signed in before", async () => {
  const browser = (await signIn()).browser.value;
  const flood = Array.from({ length: 30 }, (_, index) => outcome(signIn("oncall", "wrong", { address: `${index}` })));
  expect(await outcome(signIn("oncall", PASSWORD, { address: "a", browser }))).toBe("in");
  const answers = await Promise.all(flood);
  expect(answers.filter((answer) => answer.includes("Too many attempts"))).toHaveLength(10);
  expect(await outcome(signIn("oncall", PASSWORD, { address: "new" }))).toContain("Too many attempts");
  expect(await outcome(signIn("oncall", PASSWORD, { address: "new", browser }))).toBe("in");

  // Its cookie buys nothing for another account, and only five tries for its own.
  server = serverWith([{ ...ONCALL, passwordHash: await hashPassword("another password") }]);
  expect(await outcome(signIn("oncall", "another password", { address: "new", browser }))).toContain("Too many");
  server = serverWith([ONCALL]);
  const own = Array.from({ length: 6 }, () => outcome(signIn("oncall", "wrong", { address: "a", browser })));
  expect((await Promise.all(own)).filter((answer) => answer.includes("Too many attempts"))).toHaveLength(1);
});

test("one address cannot fill the queue, and being turned away from it costs no attempt", async () => {
  const hashing = holdHashing();
  const flood = Array.from({ length: 5 }, (_, index) => outcome(signIn(`name${index}`, "wrong")));
  await expect.poll(hashing.offered, { timeout: 30_000 }).toBe(5);
  for (let again = 0; again < 5; again++) expect(await outcome(signIn())).toContain("signing in at once");
  const other = outcome(signIn("oncall", PASSWORD, { address: "b" }));
  await expect.poll(hashing.offered, { timeout: 30_000 }).toBe(11);
  hashing.release();
  expect(await other).toBe("in");
  await Promise.all(flood);
  expect(await outcome(signIn())).toBe("in");
});

test("the store holds no password, even one typed as a name, and no token", async () => {
  await outcome(signIn(PASSWORD, "oncall"));
  await outcome(signIn("oncall", "mistyped-9e02"));
  const { cookie, ctx } = await sessionOfOncall();
  const { id, secret } = await createToken(ctx, { label: "cron", role: "viewer" });
  await revokeToken(ctx, id);
  await revokeToken(ctx, id);
  await signOut(server, cookie);

  const log = (await server.store.audit.list({ limit: 10 })).toReversed();
  expect(log.map(({ actor, action, detail }) => [actor.name, action, detail])).toEqual([
    ["", "sign-in.refused", "No account has the name that was given."],
    ["", "sign-in.refused", "Wrong password for oncall."],
    ["oncall", "sign-in", "As investigator."],
    ["oncall", "token.create", '"cron", as viewer, until revoked.'],
    ["oncall", "token.revoke", '"cron".'],
    ["oncall", "sign-out", ""],
  ]);
  const stored = await everythingIn(operator.store);
  expect(stored).toContain(id);
  for (const hidden of [PASSWORD, "mistyped-9e02", secret.slice(3)]) expect(stored.includes(hidden)).toBe(false);
});

test("a token records its use, makes no tokens, and stops at its expiry or revocation", async () => {
  const brief = await createToken(operator, { label: "brief", role: "investigator", expiresIn: "1h" });
  const bearer = await openToken(server, brief.secret);
  expect(await listTokens(bearer)).toMatchObject([{ lastUsedAt: new Date().toISOString() }]);
  await expect(createToken(bearer, { label: "heir", role: "viewer" })).rejects.toMatchObject({ code: "forbidden" });

  const lasting = await createToken(operator, { label: "lasting", role: "viewer" });
  pass(HOUR);
  await expect(openToken(server, brief.secret)).rejects.toMatchObject({ code: "unauthenticated" });
  await expect(listTokens(await openToken(server, lasting.secret))).rejects.toMatchObject({ code: "forbidden" });
  await revokeToken(operator, lasting.id);
  await expect(openToken(server, lasting.secret)).rejects.toMatchObject({ code: "unauthenticated" });
});

test.each([
  [{ label: " ", role: "viewer" }, "label"],
  [{ label: "a", role: "admin" }, "role"],
  [{ label: "a", role: "viewer", expiresIn: "soon" }, "expiresIn"],
  [{ label: "a", role: "viewer", expiresIn: "99999999999d" }, "expiresIn"],
])("%j is refused at its field", async (input, field) => {
  await expect(createToken(operator, input)).rejects.toMatchObject({ code: "invalid", field });
});

test("a password from a file is read as an editor or a shell saves it", async () => {
  for (const bytes of [Buffer.from(`${PASSWORD}\n`), Buffer.from(`\uFEFF${PASSWORD}\r\n`, "utf16le")]) {
    server = serverWith([{ ...ONCALL, passwordHash: await hashNewPassword(bytes) }]);
    expect(await outcome(signIn())).toBe("in");
  }
  await expect(hashNewPassword(Buffer.from("\n"))).rejects.toThrow("8 to 1000 characters");
  await expect(hashNewPassword(Buffer.from("first line\nsecond line"))).rejects.toThrow("one line");
  await expect(hashNewPassword(Buffer.from("caf\xe9 at 3am", "latin1"))).rejects.toThrow("not UTF-8");
});
