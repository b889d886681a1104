import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { createShare, openLink } from "@/lib/access/verbs/grants";
import { runFrom } from "@/lib/incidents/runs.fixture";
import { openIncident } from "@/lib/incidents/verbs/change";
import { bundleSchema } from "@/lib/model/bundle";
import type { Evidence } from "@/lib/model/evidence";
import type { Audience, Subject } from "@/lib/model/share";
import { rerun } from "@/lib/runs/verbs/start";
import { listAudit } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { as, finishedAs, newRoom, refusalOf } from "@/lib/service/context.fixture";
import { sampleEvidence } from "../evidence.fixture";
import { exportFile, exportIncidentFile } from "./export-file";

async function linkTo(ctx: ServiceContext, subject: Subject, audience: Audience): Promise<ServiceContext> {
  return openLink(ctx, (await createShare(ctx, subject, { audience })).path.slice("/s/".length));
}

async function csvOf(changes: Partial<Evidence>): Promise<{ name: string; rows: string[][] }> {
  const ctx = await newRoom();
  const id = await finishedAs(ctx, runFrom("PL", 3, { evidence: [sampleEvidence(changes)] }));
  const { name, text } = await exportFile(ctx, id, "evidence-e1.csv");
  return { name: name.replace(id, "ID"), rows: parse(text) };
}

test("an evidence table's headings and cells cannot run in a spreadsheet", async () => {
  const rows = [
    ["@SUM(A1)", "-9007199254740993"],
    ['a,"b"\nc', null],
  ];
  expect(await csvOf({ columns: ["=1+1", "offset"], rows, rowCount: 2 })).toEqual({
    name: "rowtrace-orders-ID-evidence-e1.csv",
    rows: [
      ["'=1+1'", "offset"],
      ["'@SUM(A1)'", "-9007199254740993"],
      ['a,"b"\nc', ""],
    ],
  });
});

test.each<[Partial<Evidence>, string]>([
  [{ truncated: true, rowCount: 1200 }, "Cut short: these are the first 1 of 1,200 rows."],
  [{ error: "Timed out" }, "Incomplete: this call failed."],
  [{ error: "Denied", columns: [], rows: [], rowCount: 0 }, "Incomplete: this call failed."],
])("a table that is not whole says so in its name and its last row: %o", async (changes, said) => {
  const { name, rows } = await csvOf(changes);
  expect(name).toBe("rowtrace-orders-ID-evidence-e1-incomplete.csv");
  expect(rows.at(-1)?.[0]).toContain(said);
});

test("every export takes the right to see detail, and is in the audit log", async () => {
  const ctx = await newRoom();
  const run = await finishedAs(ctx, runFrom("PL", 3, { evidence: [sampleEvidence()] }));
  const { id } = await openIncident(ctx, { runs: [run] });
  const exportAll = async (reader: ServiceContext): Promise<string[]> => [
    await refusalOf(exportFile(reader, run, "postmortem.md")),
    await refusalOf(exportFile(reader, run, "bundle.json")),
    await refusalOf(exportFile(reader, run, "evidence-e1.csv")),
    await refusalOf(exportIncidentFile(reader, id, "postmortem.md")),
    await refusalOf(exportIncidentFile(reader, id, "bundle.json")),
  ];
  for (const reader of [as(ctx, "viewer"), await linkTo(ctx, { kind: "incident", id }, "manager")]) {
    expect(new Set(await exportAll(reader))).toEqual(new Set(["forbidden"]));
  }
  expect(await refusalOf(exportFile(ctx, run, "evidence-e2.csv"))).toBe("not-found");
  expect(await refusalOf(exportIncidentFile(ctx, id, "constructor"))).toBe("not-found");
  expect(await listAudit(ctx, { action: "export" })).toEqual([]);

  expect(new Set(await exportAll(await linkTo(ctx, { kind: "incident", id }, "engineer")))).toEqual(
    new Set(["allowed"]),
  );
  const logged = (await listAudit(ctx, { action: "export" })).reverse();
  expect(logged.map(({ actor, target, detail }) => `${actor.kind} ${target?.kind} ${detail}`)).toEqual([
    "link run postmortem.md",
    "link run bundle.json",
    "link run evidence-e1.csv",
    "link incident postmortem.md",
    "link incident bundle.json",
  ]);
});

test("a link to one run exports nothing of the run that it repeats but the comparison", async () => {
  const ctx = await newRoom();
  const loss = await finishedAs(ctx, runFrom("PL", 3, { evidence: [sampleEvidence({ text: "PLANTED" })] }));
  const id = await finishedAs(ctx, runFrom("PP", 4), loss);
  const link = await linkTo(ctx, { kind: "run", id }, "engineer");
  for (const file of ["bundle.json", "postmortem.md"]) {
    expect((await exportFile(ctx, id, file)).text).toContain("PLANTED");
    expect((await exportFile(link, id, file)).text).not.toContain("PLANTED");
  }
  expect((await exportFile(link, id, "postmortem.md")).text).toContain("The missing record is back.");
});

test("a run that is under way is left out of a bundle, and has no files of its own", async () => {
  const ctx = await newRoom();
  const loss = await finishedAs(ctx, runFrom("PL", 3));
  const { id } = await openIncident(ctx, { runs: [loss] });
  const investigate: ServiceContext["investigate"] = (_request, { signal }) =>
    new Promise((_resolve, reject) => {
      signal.addEventListener("abort", () => {
        reject(new Error("Cancelled"));
      });
    });
  const running = await rerun({ ...ctx, investigate }, loss);
  expect(bundleSchema.parse(JSON.parse((await exportIncidentFile(ctx, id, "bundle.json")).text)).runs).toHaveLength(1);
  expect((await exportIncidentFile(ctx, id, "postmortem.md")).text).toContain("A run was under way");
  expect(await refusalOf(exportFile(ctx, running.id, "bundle.json"))).toBe("conflict");
});
