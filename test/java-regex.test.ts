import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { runJava } from "@/lab";
import { wholeMatch } from "@/lib/kafka/topic/java-regex";

const NAMES = ["a", "A", "b", "z", "x", "1", "-", ".", "_", "aa", "ab", "a1", "a.b", "a-b", "A1"];
const IN_CLASS = String.raw`a b z 1 - ] ^ . && [a] \d \w \Qa-\E \p{Digit} \p{Lower} \x61 \b`.split(" ");
const PIECES = String.raw`a b A 1 - . _ * + ? *+ *? {2} {0,1} | ^ $ \. \d \w \W \b \Qa.\E \Q\E \A \z \Z \h \x61 \x{61}
  \u0061 \0141 \1 (a) (a)? (?:a|b) (?<n>a) \k<n> (?=a) (?!b) (?i) (?i:a) \p{Lower} \p{Lu} \p{Punct} \P{Digit}`.split(
  /\s+/,
);

test("a pattern that Java takes matches the same names here, or is declined", async () => {
  const members = fc.array(fc.constantFrom(...IN_CLASS), { minLength: 1, maxLength: 3 });
  const piece = fc.oneof(
    { weight: 3, arbitrary: fc.constantFrom(...PIECES) },
    { weight: 1, arbitrary: members.map((inner) => `[${inner.join("")}]`) },
  );
  const patterns = fc
    .sample(fc.array(piece, { minLength: 1, maxLength: 3 }), { seed: 1, numRuns: 20_000 })
    .map((pieces) => pieces.join(""));
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-test-"));
  onTestFinished(() => {
    fs.rmSync(folder, { recursive: true });
  });
  const file = path.join(folder, "patterns");
  fs.writeFileSync(file, patterns.join("\n"));
  const inJava = (await runJava(path.join(import.meta.dirname, "support/WholeMatches.java"), [file, ...NAMES])).split(
    "\n",
  );

  const compared = patterns.flatMap((pattern, index) => {
    const [java, own] = [inJava[index], wholeMatch(pattern)];
    if (java === "invalid" || own === null) return [];
    return { pattern, same: java === NAMES.map((name) => Number(own.test(name))).join("") };
  });
  expect(compared.length).toBeGreaterThan(patterns.length / 3);
  const differing = new Set(compared.flatMap(({ pattern, same }) => (same ? [] : pattern)));
  expect([...differing].sort((a, b) => a.length - b.length).join("  ")).toBe("");
});
