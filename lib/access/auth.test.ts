import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { groupsIn } from "./oidc";
import { hashPassword, verifyPassword } from "./password";
import { seal, unseal } from "./seal";
import { localPath } from "./verbs/sessions";
import { WorkQueue } from "./work-queue";

test("a hash is salted, needs no quoting, and matches its password however an accent was typed", async () => {
  const [hash, other] = await Promise.all([hashPassword("caf\u00e9 at 3am"), hashPassword("caf\u00e9 at 3am")]);
  expect(hash).toMatch(/^[a-z\d.]+$/);
  expect(other).not.toBe(hash);
  expect(await verifyPassword("cafe\u0301 at 3am", hash)).toBe(true);
  expect(await verifyPassword("cafe at 3am", hash)).toBe(false);
  expect(await verifyPassword("", undefined)).toBe(false);
});

test("next keeps a local path", () => {
  expect(localPath("/runs/a?view=plan&q=%2F%2F#e4")).toBe("/runs/a?view=plan&q=%2F%2F#e4");
});

test.each([
  "https://a.example",
  "//a.example",
  "/\\a.example",
  "/\t/a.example",
  "/.//a.example",
  "/x/..//a.example",
  "javascript:alert(1)",
  "/sign-in?next=/sign-in",
  "/auth/oidc/callback",
  undefined,
  [["/a", "/b"]],
])("next=%j goes to the front page", (typed) => {
  expect(localPath(typed)).toBe("/");
});

test("next never leaves the site, and always fits in a header", () => {
  const part = fc.constantFrom("/", "\\", ".", "..", "%2e", "%2f", "\t", "\r\n", "@", ":", "?", "#", "é", "a.example");
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      const path = localPath(`/${parts.join("")}`);
      expect(new URL(path, "https://rowtrace.example").origin).toBe("https://rowtrace.example");
      expect(path).toMatch(/^[!-~]+$/);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a seal opens only whole, with its key, and for its purpose", async () => {
  const [key, schema] = ["k".repeat(48), z.object({ id: z.string() })];
  const { value } = await seal(key, "browser", { id: "a" }, 60_000);
  expect(await unseal(key, "browser", schema, value)).toEqual({ id: "a" });
  expect(await unseal(key, "session", schema, value)).toBeNull();
  expect(await unseal("x".repeat(48), "browser", schema, value)).toBeNull();
  for (const broken of [value.slice(0, -9), value.slice(1), "*******", "%"]) {
    expect(await unseal(key, "browser", schema, broken)).toBeNull();
  }
});

test("groups come from a list, one name, a claim named by a URL, or a path", () => {
  expect(groupsIn({ groups: ["a", 7, {}] }, "groups")).toEqual(["a", "7"]);
  expect(groupsIn({ groups: "data oncall" }, "groups")).toEqual(["data oncall"]);
  expect(groupsIn({ "https://a.example/groups": ["a"] }, "https://a.example/groups")).toEqual(["a"]);
  expect(groupsIn({ realm_access: { roles: ["a"] } }, "realm_access.roles")).toEqual(["a"]);
  expect(groupsIn({}, "realm_access.roles")).toBeNull();
});

test("the queue bounds what runs and what waits, puts urgent work first, and outlives a failure", async () => {
  const queue = new WorkQueue({ running: 1, waiting: 2, perSender: 1 });
  const order: string[] = [];
  const job = (name: string) => () => Promise.resolve(order.push(name));
  let fail: (error: Error) => void = () => undefined;
  const first = queue.offer("first", () => new Promise((_resolve, reject) => (fail = reject)));
  expect(queue.offer("first", job("greedy"), true)).toBeNull();
  const waiting = [queue.offer("a", job("a")), queue.offer("b", job("b"))];
  expect(queue.offer("c", job("refused"))).toBeNull();
  waiting.push(queue.offer("d", job("urgent"), true));
  await Promise.resolve();
  expect(order).toEqual([]);
  fail(new Error("broke"));
  await expect(first).rejects.toThrow("broke");
  for (const done of waiting) await done;
  await queue.offer("first", job("later"));
  expect(order).toEqual(["urgent", "a", "b", "later"]);
});
