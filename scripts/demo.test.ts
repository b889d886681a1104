import fs from "node:fs";
import { expect, it } from "vitest";
import { readBundle } from "@/lib/exports/read-bundle";

const folder = new URL("../demo/", import.meta.url);

it("the recorded demo opens, and shows each kind of outcome that the live one does", async () => {
  const files = fs.readdirSync(folder).sort();
  const bundles = await Promise.all(files.map((file) => readBundle(fs.readFileSync(new URL(file, folder)), 10)));
  const runs = bundles.flatMap((bundle) => bundle.runs);
  expect(runs.map((run) => run.status === "finished" && run.snapshot.run.outcome)).toEqual([
    "rows-missing",
    "rows-missing",
    "delayed",
    "rows-wrong",
    "all-accounted-for",
    "rows-missing",
    "rows-missing",
  ]);
});
