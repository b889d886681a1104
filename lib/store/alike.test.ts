import fc from "fast-check";
import { beforeEach, describe, expect, inject, test } from "vitest";
import type { Bundle } from "@/lib/model/bundle";
import type { IncidentEvent, IncidentHeader } from "@/lib/model/incident";
import { atomically } from "./database";
import { newId } from "./ids";
import { escapeText, unescapeText } from "./postgres/pool";
import { sampleBundle, sampleRun, sampleSnapshot } from "./snapshot.fixture";
import type { Store } from "./store";
import { newPlace, newStore, storeAt, tablesOf } from "./store.fixture";

// Where SQLite and PostgreSQL differ by themselves.

const AT = "2026-12-24T03:00:00.000Z";
let store: Store;

beforeEach(async () => {
  store = await newStore();
});

const begin = (id: string, pipeline = "orders") =>
  store.runs.begin({ ...sampleRun(), id, pipeline, startedAt: AT, recorded: false }, null);

function event(text: string): IncidentEvent {
  return { id: newId(), at: AT, kind: "note", author: "oncall", audience: "engineers", text };
}

async function open(id: string, runIds: string[], note = ""): Promise<void> {
  const times = { nextUpdateAt: null, createdAt: AT, updatedAt: AT };
  const header: IncidentHeader = { id, title: "", status: "open", owner: null, imported: false, ...times };
  await store.incidents.create(header, runIds, event(note), () => new Error("filed"));
}

const found = async (word: string) =>
  (await store.incidents.list({ words: [word], allNotes: true, limit: 9 })).map(({ id }) => id);

const together = <T>(count: number, call: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, index) => call(index)));

/** Opens the pool's connections, so that calls start at once and not each as its connection comes. */
const warmUp = () => together(10, () => store.ping());

describe("text", () => {
  test("sorts by its bytes, whatever the database's language", async () => {
    const names = ["B", "Z", "_x", "a-b", "ab", "é"];
    for (const name of names.toReversed()) await begin(name, name);
    expect(await store.runs.pipelineIds()).toEqual(names);
    const first = await store.runs.list({ limit: 3 });
    const second = await store.runs.list({ limit: 3, before: first.at(-1) });
    expect([...first, ...second].map(({ id }) => id)).toEqual(names.toReversed());
  });

  test("keeps a NUL and a backslash, and is searched past them", async () => {
    const note = "key \0\uFFFF\uFFFE C:\\logs 100% gone";
    await begin("run1", "INVOICES");
    await open("one", ["run1"], note);
    expect(await store.incidents.events("one")).toMatchObject([{ text: note }]);
    for (const word of ["gone", "c:\\LOGS", "0%", "\0", "invoices"]) expect(await found(word), word).toEqual(["one"]);
    for (const word of ["1%g", "g_ne", "gone\0"]) expect(await found(word), word).toEqual([]);
    expect(await store.runs.state("run1\0")).toBeNull();
  });

  test("comes back from PostgreSQL's spelling as it was", () => {
    const text = fc.string({ unit: fc.constantFrom("\0", "\uFFFF", "\uFFFE", "a") });
    fc.assert(
      fc.property(text, (typed) => !escapeText(typed).includes("\0") && unescapeText(escapeText(typed)) === typed),
      { seed: 1 },
    );
  });
});

test("counts and sums are numbers", async () => {
  await store.bundles.add(sampleBundle());
  const totals = tablesOf(store)
    .selectFrom("run_snapshots")
    .select(({ fn }) => [fn.countAll().as("count"), fn.sum("formatVersion").as("sum")]);
  expect(await totals.execute()).toEqual([{ count: 1, sum: sampleSnapshot().formatVersion }]);
});

describe("calls that race", () => {
  test("migrate a new store once", async () => {
    const place = await newPlace();
    // One thread cannot open SQLite twice at once, since it waits for the lock by blocking.
    const [first] = await together(typeof place === "string" ? 1 : 4, () => storeAt(place));
    const versions = await tablesOf(first as Store)
      .selectFrom("migrations")
      .select("version")
      .orderBy("version")
      .execute();
    expect(versions.length).toBeGreaterThan(4);
    expect(versions).toEqual(versions.map((_, index) => ({ version: index + 1 })));
  });

  test("admit no more sign-in attempts than the limit, and each takes back one", async () => {
    const attempt = { nameKey: "name", sourceKey: "source" };
    const admitted = async () => {
      const answers = await together(20, () =>
        store.attempts.admit(attempt, { perSource: 5, perName: 20, windowMs: 1e6 }),
      );
      return answers.filter(Boolean).length;
    };
    expect(await admitted()).toBe(5);
    await together(3, () => store.attempts.takeBack(attempt));
    expect(await admitted()).toBe(3);
  });

  test("agree on one key for cookies", async () => {
    expect(new Set(await together(8, () => store.sessions.cookieKey())).size).toBe(1);
  });

  test("leave an incident one run, and keep every change to it", async () => {
    const ids = ["a", "b", "c", "d", "e", "f"];
    for (const id of ids) await begin(id);
    await open("one", ids);
    await together(8, () =>
      store.incidents.change("one", (now) => ({ header: { ...now, title: `${now.title}x` }, event: event("") })),
    );
    await Promise.all(ids.map((id) => store.incidents.removeRun("one", id, event(""))));
    expect(await store.incidents.runs("one")).toHaveLength(1);
    expect(await store.incidents.header("one")).toMatchObject({ title: "xxxxxxxx" });
  });

  test("import a bundle once", async () => {
    const times = { nextUpdateAt: null, createdAt: AT, updatedAt: AT };
    const bundle: Bundle = {
      ...sampleBundle(),
      subject: { kind: "incident", id: "one" },
      incident: { title: "T", status: "open", owner: null, ...times, events: [event("once")] },
    };
    await warmUp();
    const results = await together(8, () => store.bundles.add(bundle));
    expect(results.filter(({ changed }) => changed)).toMatchObject([{ runsAdded: 1, notesAdded: 1 }]);
  });

  test("leave no link to a run that was deleted", async () => {
    await warmUp();
    for (const id of Array.from({ length: 20 }, newId)) {
      await begin(id);
      const link = { audience: "manager", label: null, createdBy: "oncall", expiresAt: null } as const;
      await Promise.allSettled([store.shares.create({ ...link, subject: { kind: "run", id } }), store.deleter.run(id)]);
      expect(await store.runs.summary(id)).toBeNull();
    }
    expect(await store.shares.list()).toEqual([]);
  });

  test.runIf(inject("postgres"))("do not wait for a transaction on other rows", async () => {
    await begin("slow");
    await atomically(tablesOf(store), async (tx) => {
      await tx.updateTable("runs").set({ error: "held" }).where("id", "=", "slow").execute();
      await begin("quick");
    });
    expect(await store.runs.list({ limit: 9 })).toHaveLength(2);
  });
});
