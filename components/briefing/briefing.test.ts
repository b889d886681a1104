import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { PreferencesProvider } from "@/components/shell/preferences";
import { STANDING_LOOKS } from "@/components/verdict/badges";
import { briefingOf } from "@/lib/incidents/briefing";
import { periodOf } from "@/lib/incidents/periods";
import { hour, runFrom } from "@/lib/incidents/runs.fixture";
import { STANDINGS, type Briefing } from "@/lib/model/briefing";
import { BriefingView } from "./briefing-view";
import { tilesOf } from "./figure-tiles";

function briefed(picture: string, at = 4, earlier?: string): Briefing {
  const period = periodOf(earlier ? [runFrom(earlier, 2)] : [], runFrom(picture, 3));
  return briefingOf(period, undefined, new Date(hour(at)));
}

const tiles = (briefing: Briefing): string =>
  tilesOf(briefing)
    .map(({ count, label }) => `${count ?? "?"} ${label}`)
    .join(", ");

function wordsOf(briefing: Briefing, at = 4): string {
  const children = createElement(BriefingView, { briefing, now: new Date(hour(at)) });
  const page = createElement(PreferencesProvider, {
    initial: { zone: { kind: "pipeline" }, theme: "system" },
    children,
  });
  return renderToStaticMarkup(page).replace(/<[^>]+>/g, "");
}

test("only a clear or a repaired standing is green", () => {
  expect(STANDINGS.filter((standing) => STANDING_LOOKS[standing].tone === "good")).toEqual(["repaired", "clear"]);
});

test.each([
  ["0 delayed, 0 missing", briefed("PPP")],
  ["0 delayed, 2 recoverable, 0 gone", briefed("PLL")],
  ["? delayed, 1 recoverable, ? gone, 1 not yet known", briefed("PL?")],
  ["? delayed, ? missing, 2 not yet known", briefed("P??")],
  ["? delayed, ? missing", { ...briefed(""), standing: "cannot-tell" as const }],
  ["0 delayed, 2 may be gone, ? gone", briefed("PLL", 100)],
  ["0 delayed, 0 missing, 2 recovered", briefed("PPP", 4, "PLL")],
  ["0 delayed, 0 missing, 1 wrong day or time", briefed("PM")],
  ["? delayed, 2 recoverable, ? gone", briefed("P??", 4, "PLL")],
])("a zero is shown only where it is certain: %s", (expected, briefing) => {
  expect(tiles(briefing)).toBe(expected);
});

test("a deadline that has passed is not offered as one to meet", () => {
  expect(wordsOf(briefed("PL"))).toContain("Recover before about 27 Dec 00:00.");
  expect(wordsOf(briefed("PL", 100))).toContain("Passed at about 27 Dec 00:00.");
  expect(wordsOf(briefed("PL", 100))).not.toContain("Recover before");
});

test("an update is overdue once its time has come, unless the incident is resolved", () => {
  const incident = { title: "T", owner: "On-call", nextUpdateAt: hour(9), updatedAt: hour(4), updates: [] };
  const open: Briefing = { ...briefed("PL"), incident: { ...incident, status: "open" } };
  expect(wordsOf(open, 8)).toContain("On-call · 24 Dec 09:00");
  expect(wordsOf(open, 10)).toContain("On-call · Overdue since 24 Dec 09:00");
  expect(wordsOf({ ...open, incident: { ...incident, status: "resolved" } }, 10)).not.toContain("09:00");
});

test("steps that are all fine are not shown under a standing that is not", () => {
  const stages: Briefing["stages"] = [{ id: "kafka", status: "ok" }];
  expect(wordsOf({ ...briefed("PP"), stages })).toContain("Queue Fine");
  expect(wordsOf({ ...briefed("P??", 4, "PLL"), stages })).not.toContain("Fine");
});
