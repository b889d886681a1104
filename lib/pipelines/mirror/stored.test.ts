import { expect, it } from "vitest";
import { storedFacts } from "@/lib/investigation/snapshot";
import { mirroredWorld } from "./mirror.fixture";
import { sourceWindowIn } from "./stored";

it("tells from a stored run which of the source's offsets it compared", () => {
  const wasCompared = sourceWindowIn(storedFacts(mirroredWorld({ source: "abc", target: "abc" }).facts));
  expect([0n, 2n, 3n].map((offset) => wasCompared({ partition: 0, offset }))).toEqual([true, true, false]);
  expect(wasCompared({ partition: 1, offset: 0n })).toBe(false);
});
