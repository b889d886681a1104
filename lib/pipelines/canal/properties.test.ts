import fc from "fast-check";
import { expect, it } from "vitest";
import { bucketOf } from "@/lib/core/classification";
import { flat, tell, type Message, type Story, type Values } from "./canal.fixture";

const value = fc.constantFrom("a", "b", "c", null);
const step = fc.record({
  id: fc.constantFrom("1", "2"),
  deletes: fc.constantFrom(false, false, false, true),
  set: fc.record({ x: value, y: value }, { requiredKeys: [] }),
  dropped: fc.constantFrom(false, false, true),
  partition: fc.constantFrom(0, 1),
});
const share = fc.integer({ min: 0, max: 12 });
const plot = fc.record({
  steps: fc.array(step, { minLength: 1, maxLength: 10 }),
  faulty: fc.boolean(),
  spread: fc.constantFrom("by id", "by id", "stamped", "unstamped"),
  windowEnd: share,
  committed: fc.oneof(share, fc.constant(12)),
  ahead: share,
  maxRecords: fc.constantFrom(1000, 1000, 1000, 5),
});
type Plot = (typeof plot extends fc.Arbitrary<infer Made> ? Made : never) & {
  upserts?: boolean;
  /** With it, a DELETE becomes a change of id where the other id is free. canal-adapter ignores the old id. */
  moves?: "ignores" | "follows";
};

interface Played {
  story: Story;
  /** The table once every message has been sent, and once the committed ones had been. */
  tables: { last: Map<string, Values>; committed: Map<string, Values> };
  rows: { id: string; message: Message; applied: boolean; shown: (document?: Values) => boolean }[];
}

/** A table, canal, and an adapter that drops some rows, has applied more than it has committed, and may be behind. */
function play({ steps, faulty, spread, windowEnd, committed, ahead, maxRecords, upserts, moves }: Plot): Played {
  const table = new Map<string, Values>();
  // Shows that the ids are the right ones, and that both fields are copied.
  const documents = new Map<string, Values>([["0", { x: "a", y: "a" }]]);
  const rows: Played["rows"] = [
    { id: "0", message: { value: flat("INSERT", [{ id: "0", x: "a", y: "a" }]) }, applied: true, shown: () => true },
  ];
  let atCommit = new Map(table);
  for (const [index, { id, deletes, set, dropped, partition }] of steps.entries()) {
    const was = table.get(id);
    const free = id === "1" ? "2" : "1";
    const place = {
      partition: spread === "by id" ? Number(id) % 2 : partition,
      open: index >= committed,
      ...(index >= windowEnd && { when: "after" as const }),
    };
    const es = spread === "stamped" ? index + 1 : 1;
    if (moves && was && deletes && !table.has(free)) {
      table.set(free, was).delete(id);
      const applied = moves === "follows" && !dropped;
      if (applied) documents.set(free, was).delete(id);
      else if (upserts && !dropped) documents.set(free, documents.get(free) ?? {});
      const message = { value: flat("UPDATE", [{ id: free, ...was }], { old: [{ id }], es }), ...place };
      rows.push({ id, message, applied, shown: () => applied });
      continue;
    }
    const now: Values = { x: "a", y: "a", ...was, ...set };
    const changed = Object.keys(now).filter((column) => now[column] !== was?.[column]);
    const type = !was ? "INSERT" : deletes || changed.length === 0 ? "DELETE" : "UPDATE";
    const only = (from: Values = {}): Values => Object.fromEntries(changed.map((name) => [name, from[name] ?? null]));
    if (type === "DELETE") table.delete(id);
    else table.set(id, now);
    if (index < committed) atCommit = new Map(table);

    const applied =
      index < committed + ahead && !(faulty && dropped) && (type !== "UPDATE" || upserts === true || documents.has(id));
    if (applied && type === "DELETE") documents.delete(id);
    else if (applied) documents.set(id, type === "INSERT" ? now : { ...documents.get(id), ...only(now) });
    const rest = { old: type === "UPDATE" ? [only(was)] : null, es };
    const message: Message = {
      value: flat(type, [{ id, ...(type === "DELETE" ? was : now) }], rest),
      ...place,
    };
    const shown = (document?: Values): boolean =>
      type === "DELETE" ? !document : changed.some((name) => document?.[name] === now[name]);
    rows.push({ id, message, applied, shown });
  }
  const story = { messages: rows.map(({ message }) => message), documents: Object.fromEntries(documents), maxRecords };
  return { story, tables: { last: table, committed: atCommit }, rows };
}

async function check(
  arbitrary: fc.Arbitrary<Plot>,
  test: (played: Played, told: Awaited<ReturnType<typeof tell>>) => void,
): Promise<void> {
  const property = fc.asyncProperty(arbitrary, async (made) => {
    const played = play(made);
    test(played, await tell(played.story));
  });
  await fc.assert(property, { seed: 20_230_616, numRuns: 400 });
}

it("never calls a row lost that the adapter applied to a document that is right", () =>
  check(plot, ({ rows, story, tables }, { entries }) => {
    for (const { partition, start, record } of entries.filter(({ decision }) => bucketOf(decision) === "lost")) {
      const row = rows.filter(({ message }) => (message.partition ?? 0) === partition)[Number(start)];
      expect(row).toMatchObject({ applied: false, message: { open: false } });
      expect(story.documents[record?.id ?? ""]).not.toEqual(tables.last.get(record?.id ?? ""));
    }
  }));

it("is never green over a document that differs from its row, once the adapter has caught up", () =>
  check(
    plot.map((made) => ({ ...made, faulty: true, windowEnd: 12, committed: 12 })),
    ({ story, tables }, { diagnosis }) => {
      const right = ["1", "2"].every(
        (id) => JSON.stringify(story.documents[id]) === JSON.stringify(tables.last.get(id)),
      );
      expect(right || diagnosis.outcome !== "all-accounted-for").toBe(true);
    },
  ));

it("is never green over a document that only rows before a dropped one of the window wrote", () =>
  check(
    plot.map((made) => ({ ...made, faulty: true, committed: 12, maxRecords: 1000 })),
    ({ rows, story }, { diagnosis }) => {
      for (const id of ["1", "2"]) {
        const own = rows.filter((row) => row.id === id);
        const last = own.findLastIndex(({ message }) => message.when !== "after");
        const abandoned = last >= 0 && own.slice(last).every(({ applied }) => !applied);
        // A document can look like a row that it never got, and an absent one like any DELETE.
        const excused = own.slice(last).some(({ shown }) => shown(story.documents[id] as Values | undefined));
        if (abandoned && !excused) expect(diagnosis.outcome).not.toBe("all-accounted-for");
      }
    },
  ));

it("is never green over an upsert's stub or the orphan of a changed id", () =>
  check(
    fc
      .tuple(plot, fc.boolean(), fc.constantFrom("ignores", "follows"))
      .map(([made, upserts, moves]) => ({ ...made, upserts, moves, faulty: true, windowEnd: 12, committed: 12 })),
    ({ story, tables, rows }, { diagnosis, entries }) => {
      const right = ["1", "2"].every((id) => {
        const [document, row] = [story.documents[id] as Values | undefined, tables.last.get(id)];
        return document && row ? ["x", "y"].every((name) => (document[name] ?? null) === row[name]) : document === row;
      });
      expect(right || diagnosis.outcome !== "all-accounted-for").toBe(true);
      if (rows.every(({ applied }) => applied))
        expect(entries.filter(({ decision }) => bucketOf(decision) === "lost")).toEqual([]);
    },
  ));

it("decides every row of a whole history, and finds a loss just where a document is wrong", () =>
  check(
    plot.map((made) => ({ ...made, spread: "by id", windowEnd: 12, committed: 12, maxRecords: 1000 })),
    ({ story, tables, rows }, { accounting, diagnosis }) => {
      const wrong = ["1", "2"].filter(
        (id) => JSON.stringify(story.documents[id]) !== JSON.stringify(tables.last.get(id)),
      );
      expect(accounting?.total).toBe(rows.length);
      expect([...new Set(diagnosis.plan?.records.map(({ id }) => id))].sort()).toEqual(wrong);
    },
  ));
