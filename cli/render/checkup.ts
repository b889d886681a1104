import type { Check, Checkup, GrantScript, Issue, PipelineCheckup } from "@/lib/model/checkup";
import { groupBy } from "@/lib/model/grouping";
import { CHECK_LABELS, horizonReach, horizonTitle, seeIssues, summariseCheckup } from "@/lib/wording/checkup";
import { listed } from "@/lib/wording/count";
import { shellCommand } from "@/lib/wording/shell";
import { joinBlocks, neutralise, paragraph, spellOutControls, type Style, type Tone } from "./layout";

const MARKS: Record<Check["status"], { symbol: string; tone: Tone }> = {
  ok: { symbol: "✓", tone: "green" },
  warning: { symbol: "!", tone: "yellow" },
  problem: { symbol: "✗", tone: "red" },
  "not-tried": { symbol: "?", tone: "magenta" },
};

/** What needs doing comes last, where it stays on the screen. `configFile` is the one that was named, if any. */
export function renderCheckup(checkup: Checkup, style: Style, configFile?: string): string {
  const { pipelines, issues, grants, store } = checkup;
  const [first] = pipelines;
  const config = configFile === undefined ? [] : ["--config", configFile];
  const next = shellCommand("rowtrace", "investigate", ...config, "--pipeline", first?.pipeline ?? "", "--last", "1h");
  return joinBlocks([
    ...pipelines.flatMap((pipeline) => pipelineBlocks(style, pipeline, checkup.checkedAt)),
    marked(
      style,
      store.opens ? "ok" : "problem",
      store.opens ? `The store opens: ${store.location ?? ""}` : "The store does not open.",
      0,
    ),
    ...issues.map((issue) => issueLines(style, issue, pipelines.length > 1)),
    ...grants.map((script) => grantLines(style, script)),
    [
      ...paragraph(style, summariseCheckup(checkup), 0, "bold"),
      checkup.ok ? `Next: ${neutralise(next)}` : "Mend the problems, then run this again.",
    ],
  ]);
}

function marked(style: Style, status: Check["status"], text: string, indent: number): string[] {
  const { symbol, tone } = MARKS[status];
  const [head = "", ...rest] = paragraph(style, text, indent + 2);
  return [`${" ".repeat(indent)}${style.paint(tone, symbol)} ${head.trimStart()}`, ...rest];
}

function pipelineBlocks(
  style: Style,
  { pipeline, timezone, checks, horizons }: PipelineCheckup,
  at: string,
): string[][] {
  const systems = [...groupBy(checks, ({ system }) => system)].flatMap(([system, own]) => [
    ...paragraph(style, system, 2),
    // Checks that came out alike share a line.
    ...[...groupBy(own, (check) => `${check.status} ${check.detail} ${seeIssues(check)}`).values()].flatMap((alike) =>
      alike[0] ? marked(style, alike[0].status, checkText(alike[0], alike), 4) : [],
    ),
  ]);
  const reaches = horizons.flatMap((horizon) => {
    const reach = horizonReach(horizon, at, timezone);
    return paragraph(style, `${horizonTitle(horizon)}: ${reach && `${reach}. `}${horizon.detail}`, 4);
  });
  return [
    [...paragraph(style, `Pipeline ${pipeline}`, 0, "bold"), ...systems],
    reaches.length > 0 ? [...paragraph(style, `How far back it can see (${timezone})`, 2), ...reaches] : [],
  ];
}

function checkText(check: Check, alike: Check[]): string {
  const titles = alike.map(({ title }) => title).join(", ");
  const lead = check.status === "not-tried" ? `${CHECK_LABELS[check.status]}: ` : "";
  const after = [check.detail, seeIssues(check)].filter(Boolean).join(" ");
  return `${lead}${titles}${after && `. ${after}`}`;
}

function issueLines(style: Style, { number, severity, cause, fix, pipelines }: Issue, several: boolean): string[] {
  const where = several && pipelines.length > 0 ? ` in ${listed(pipelines, 5)}` : "";
  return [
    ...paragraph(style, `[${number}] ${CHECK_LABELS[severity]}${where}`, 0, MARKS[severity].tone),
    ...paragraph(style, cause, 4),
    ...paragraph(style, `Fix: ${fix}`, 4),
  ];
}

/** Not wrapped and not indented, so that it can be pasted. */
function grantLines(style: Style, { where, text }: GrantScript): string[] {
  return [...paragraph(style, `Missing access. ${where}:`, 0, "bold"), ...spellOutControls(text).split("\n")];
}
