import { expect, test, vi } from "vitest";
import type { Range } from "@/lib/model/offset-map";
import { sampleRun } from "@/lib/store/snapshot.fixture";
import { styleFor } from "./layout";
import { progressLine } from "./progress";
import { renderRun } from "./run";

const PIPE = styleFor({}, {});

test("a run reads as a verdict, a count and a chain", () => {
  expect(renderRun(sampleRun(), PIPE, "/data")).toMatchInlineSnapshot(`
    "orders, 24 Dec 2026, 01:00 to 02:00 UTC

    ROWS MISSING
    3 of 11 records never reached ClickHouse.

    11 records
       8  present
       3  lost
    3 records can be recovered until about 31 Dec 01:00 UTC.

    ✓ Clear    Kafka      3 partitions · all in sync
    ✗ Failing  Connector  3 dropped
        The connector dropped a batch.
          It tolerates every error and has no dead-letter topic.
          Next: Replay the three records.
          (connector.dropped, proven; evidence e1)

    Ranges that are not present
      lost: orders partition 2, offsets 5 to 7

    Every record was looked up by id.

    Run run1 is stored in /data. For its queries and their rows, open it in the dashboard (rowtrace
    serve), or add --json.
    "
  `);
});

test("colour is for terminals that want it", () => {
  const render = (isTTY: boolean, env = {}) => renderRun(sampleRun(), styleFor({ isTTY }, env), "/data");
  expect(render(true)).toContain("\x1b[31mROWS MISSING");
  expect(render(true, { NO_COLOR: "1" })).toBe(render(false));
  expect(render(false)).not.toContain("\x1b");
});

test("prose wraps to a narrow terminal", () => {
  const lines = renderRun(sampleRun(), styleFor({ columns: 40 }, {}), "/data").split("\n");
  expect(lines.filter((line) => line.length > 40)).toEqual([]);
});

test("control characters in data reach the terminal as text", () => {
  const verdict = { headline: "a\x1b[2Jb\rc\x9bd\u202Ee", detail: "", stage: null };
  expect(renderRun(sampleRun({ verdict }), PIPE, "/data")).toContain("a\\u001b[2Jb c\\u009bd\\u202ee");
});

test("a long list of ranges is cut, losses first", () => {
  const pending: Range = { topic: "orders", partition: 0, firstOffset: "1", lastOffset: "1", bucket: "pending" };
  const ranges = [...Array.from({ length: 30 }, () => pending), ...sampleRun().ranges];
  const text = renderRun(sampleRun({ ranges, accounting: null }), PIPE, "/data");
  expect(text).toContain("not present\n  lost: orders partition 2");
  expect(text).toContain("and 11 more");
  expect(text).toContain("could not be counted");
});

test("progress is drawn only on a terminal", () => {
  vi.stubEnv("TERM", "xterm");
  const write = vi.fn();
  const progress = { activity: "Reading offsets", stepsDone: 1, stepsTotal: 5, stages: [] };
  for (const isTTY of [false, true]) progressLine({ isTTY, write }).show(progress);
  expect(write.mock.calls).toEqual([["\r\x1b[2K[1/5] Reading offsets"]]);
});
