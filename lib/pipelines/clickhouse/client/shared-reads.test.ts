import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { together } from "./shared-reads";

const listing = (askers: string[]) => Promise.resolve(askers.join(""));

test("one query answers those who asked before it was sent, and the next all who asked while it ran", async () => {
  let end = (): void => undefined;
  const slow = (askers: string[]) =>
    new Promise<string>((resolve) => {
      end = () => {
        resolve(askers.join(""));
      };
    });
  const asked = [together("one", "a", slow), together("one", "b", slow), together("other", "c", listing)];
  await asked[2];
  for (const late of ["d", "e"]) {
    asked.push(together("one", late, listing));
    await nextTurn();
    await nextTurn();
  }
  end();

  expect((await Promise.all(asked)).map(({ answer }) => answer)).toEqual(["ab", "ab", "c", "de", "de"]);
});

test("one asker's fault takes no other's answer with it", async () => {
  const send = (askers: string[]) => (askers.includes("a") ? Promise.reject(new Error("Denied.")) : listing(askers));
  const [first, denied, last] = ["b", "a", "c"].map((asker) => together("one", asker, send));

  await expect(denied).rejects.toThrow("Denied.");
  expect([await first, await last]).toEqual([
    { answer: "b", askers: ["b"] },
    { answer: "c", askers: ["c"] },
  ]);
});
