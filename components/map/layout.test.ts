import { expect, test } from "vitest";
import type { EstateMap } from "@/lib/model/health";
import { layOut } from "./layout";

// A hundred pipelines, of which each four fill one table.
const chains = Array.from({ length: 100 }, (_, n) => [`topic ${n}`, `writer ${n}`, `table ${n >> 2}`]);
const parts: EstateMap["parts"] = [...new Set(chains.flat())].map((key) => ({
  key,
  kind: "topic",
  name: key,
  health: "ok",
  pipelines: [],
}));
const links = chains.flatMap(([topic = "", writer = "", table = ""]) => [
  { from: topic, to: writer },
  { from: writer, to: table },
]);

test("joined parts share an island, in which no box hides another or leaves the frame", () => {
  const islands = layOut({ parts, links }, 1000);

  expect(islands.map(({ boxes, lines }) => [boxes.length, lines.length])).toEqual(Array(25).fill([9, 8]));
  for (const { boxes, width, height } of islands)
    for (const a of boxes) {
      expect(a.x >= 0 && a.y >= 0 && a.x + a.width <= width + 0.01 && a.y + a.height <= height + 0.01).toBe(true);
      expect(
        boxes.filter((b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height),
      ).toEqual([a]);
    }
});
