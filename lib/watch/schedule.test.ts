import { expect, test } from "vitest";
import { pacerOf } from "./schedule";

/** The seconds at which each pipeline's rounds begin, in five intervals. */
function begun(pipelines: number, everySeconds: number): number[][] {
  const mayBegin = pacerOf(Array.from({ length: pipelines }, () => ({ everyMs: 1000 * everySeconds })));
  const rounds = Array.from({ length: pipelines }, (): number[] => []);
  for (let second = 0; second < 5 * everySeconds; second++)
    for (const own of rounds)
      if (second >= (own.at(-1) ?? -Infinity) + everySeconds && mayBegin(1000 * second)) own.push(second);
  return rounds;
}

test.for([
  [100, 60, 44],
  [20, 60, 0],
  [30, 3600, 12],
] as const)("%i pipelines every %i s are spread out once, and then never held up", ([pipelines, every, lastStart]) => {
  const rounds = begun(pipelines, every);
  expect(rounds.at(-1)?.[0]).toBe(lastStart);
  for (const own of rounds) expect(own).toEqual([0, 1, 2, 3, 4].map((turn) => (own[0] ?? NaN) + turn * every));
});
