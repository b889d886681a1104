import fs from "node:fs";
import { expect, it } from "vitest";
import { decodeRecording } from "@/lib/store/recording";

const folder = new URL("../demo/", import.meta.url);

it("the recorded demo opens, and shows each kind of outcome that the live one does", async () => {
  const files = fs.readdirSync(folder).sort();
  const snapshots = await Promise.all(files.map((file) => decodeRecording(fs.readFileSync(new URL(file, folder)))));
  expect(snapshots.map((snapshot) => snapshot?.run.outcome)).toEqual([
    "rows-missing",
    "rows-missing",
    "delayed",
    "rows-wrong",
    "all-accounted-for",
  ]);
});
