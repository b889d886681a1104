import { expect, test } from "vitest";
import type { Holder } from "@/lib/model/sign-in";
import { everythingIn, newStore, sameStore } from "./store.fixture";

const HOLDER: Holder = { kind: "oidc", id: "subject", stamp: "issuer" };
const HOUR = 3_600_000;

test("a session that one server starts opens on another, until either ends it", async () => {
  const one = await newStore();
  const other = await sameStore(one);
  expect(await other.sessions.cookieKey()).toBe(await one.sessions.cookieKey());
  const secret = await one.sessions.create(HOLDER, HOUR);
  expect(await other.sessions.holder(secret, HOUR)).toEqual(HOLDER);
  expect(await other.sessions.holder(await one.sessions.create(HOLDER, -1), HOUR)).toBeNull();
  await other.sessions.end(secret);
  expect(await one.sessions.holder(secret, HOUR)).toBeNull();
});

test("a token is stored hashed, and is revoked once", async () => {
  const store = await newStore();
  const wanted = { label: "cron", role: "viewer", createdBy: "oncall", expiresAt: null } as const;
  const { token, secret } = await store.tokens.create(HOLDER, wanted);
  await store.tokens.markUsed(token.id);
  expect((await store.tokens.bySecret(secret))?.token.lastUsedAt).toMatch(/Z$/);
  const revoked = await Promise.all([store.tokens.revoke(token.id), store.tokens.revoke(token.id)]);
  expect(revoked.toSorted()).toEqual([false, true]);
  expect(await store.tokens.list()).toMatchObject([{ token: { status: "revoked" }, holder: HOLDER }]);
  const stored = await everythingIn(store);
  expect([stored.includes(token.id), stored.includes(secret.slice(3))]).toEqual([true, false]);
});

test("what the provider last said of a person replaces what it said before", async () => {
  const { oidcUsers } = await newStore();
  await oidcUsers.remember(HOLDER, { name: "Old", groups: ["oncall"] });
  await oidcUsers.remember(HOLDER, { name: "New", groups: [] });
  expect(await oidcUsers.find(HOLDER)).toEqual({ name: "New", groups: [] });
});

test("forgetting a source's attempts leaves those of the others", async () => {
  const { attempts } = await newStore();
  const admit = (sourceKey: string) =>
    attempts.admit({ nameKey: "name", sourceKey }, { perSource: 1, perName: 2, windowMs: HOUR });
  expect([await admit("a"), await admit("a"), await admit("b"), await admit("c")]).toEqual([true, false, true, false]);
  await attempts.forget({ nameKey: "name", sourceKey: "a" });
  expect([await admit("b"), await admit("a")]).toEqual([false, true]);
});
