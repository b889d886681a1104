import { expect, test } from "vitest";
import { generate } from "@/lab/generate/generate";
import { ingredientsOf, planOf } from "@/lab/generate/plan";
import { generateRoutes } from "@/lab/generate/routes";
import { formatHistory, passed } from "@/lab/generate/summary";

const SEEDS = [4, 68, 82, 161, 194, 292, 330, 350, 354, 383, 649, 676, 796];

test("the fixed seeds hold every ingredient that the generator has", () => {
  const ingredients = (seeds: number[]) => new Set(seeds.flatMap((seed) => ingredientsOf(planOf(seed))));
  expect(ingredients(SEEDS)).toEqual(ingredients(Array.from({ length: 1000 }, (_, index) => index + 1)));
});

test("generated histories are accounted for with identity, without it and on the sampled path", async () => {
  const results = await generate(SEEDS, SEEDS.length);

  expect(results.filter((result) => !passed(result)).map(formatHistory)).toEqual([]);
  expect(results.filter(({ runs }) => runs.length >= 2)).toHaveLength(SEEDS.length);
});

test("generated routes give no false green and no false loss", { tags: "long" }, async () => {
  const results = await generateRoutes([8, 12, 17, 232, 388], 5);

  expect(results.filter((result) => !passed(result)).map(formatHistory)).toEqual([]);
  expect(results.flatMap(({ runs }) => runs)).toHaveLength(5);
});
