import {
  titleOf,
  type Check,
  type Checkup,
  type GrantScript,
  type Issue,
  type PipelineCheckup,
} from "@/lib/model/checkup";
import { distinct, groupBy } from "@/lib/model/grouping";
import { CHECK_LABELS, horizonReach, horizonTitle, seeIssues, summariseCheckup } from "@/lib/wording/checkup";
import { listed, plural } from "@/lib/wording/count";
import { shellCommand } from "@/lib/wording/shell";
import { joinBlocks, labelled, MARKS, neutralise, paragraph, spellOutControls, type Lines, type Style } from "./layout";

const CHECK_MARKS = { ok: MARKS.ok, warning: MARKS.warning, problem: MARKS.failing, "not-tried": MARKS.unknown };

/** What needs doing comes last, where it stays on the screen. `configFile` is the one that was named, if any. */
export function renderCheckup(checkup: Checkup, style: Style, configFile?: string): string {
  const { pipelines, issues, grants, store } = checkup;
  const [first] = pipelines;
  // A pipeline with several topics is listed once for each.
  const byId = groupBy(pipelines, ({ pipeline }) => pipeline);
  const config = configFile === undefined ? [] : ["--config", configFile];
  const next = shellCommand("rowtrace", "investigate", ...config, "--pipeline", first?.pipeline ?? "", "--last", "1h");
  return joinBlocks(style, [
    ...(byId.size > 1
      ? [
          [...byId].map(([id, own]) => summaryLine(id, own)),
          paragraph("For one pipeline's checks, add --pipeline ID.", 0, "dim"),
        ]
      : pipelines.flatMap((pipeline) => pipelineBlocks(pipeline, checkup.checkedAt))),
    store.opens
      ? marked("ok", `The store opens: ${store.location ?? ""}`)
      : marked("problem", "The store does not open."),
    ...issues.map((issue) => issueLines(issue, pipelines.length > 1)),
    ...grants.map(grantLines),
    [
      paragraph(summariseCheckup(checkup), 0, "bold"),
      checkup.ok ? `Next: ${neutralise(next)}` : "Mend the problems, then run this again.",
    ],
  ]);
}

function marked(status: Check["status"], text: string, indent = 0): Lines {
  return labelled(CHECK_MARKS[status].symbol, CHECK_MARKS[status].tone, text, indent);
}

const BY_GRAVITY: Check["status"][] = ["problem", "not-tried", "warning"];

function summaryLine(id: string, own: PipelineCheckup[]): Lines {
  const checks = own.flatMap((checkup) => checkup.checks);
  const gravest = BY_GRAVITY.find((status) => checks.some((check) => check.status === status)) ?? "ok";
  const passed = checks.filter(({ status }) => status === "ok").length;
  const issues = distinct(checks.flatMap((check) => check.issues)).sort((a, b) => a - b);
  return marked(
    gravest,
    `${id}: ${passed} of ${plural(checks.length, "check")} passed. ${seeIssues({ issues })}`.trim(),
  );
}

function pipelineBlocks(checkup: PipelineCheckup, at: string): Lines[] {
  const { timezone, checks, horizons } = checkup;
  const systems = [...groupBy(checks, ({ system }) => system)].map(([system, own]) => [
    paragraph(system, 2),
    // Checks that came out alike share a line.
    [...groupBy(own, (check) => `${check.status} ${check.detail} ${seeIssues(check)}`).values()].map((alike) =>
      alike[0] ? marked(alike[0].status, checkText(alike[0], alike), 4) : null,
    ),
  ]);
  const reaches = horizons.map((horizon) => {
    const reach = horizonReach(horizon, at, timezone);
    return paragraph(`${horizonTitle(horizon)}: ${reach && `${reach}. `}${horizon.detail}`, 4);
  });
  return [
    [paragraph(`Pipeline ${titleOf(checkup)}`, 0, "bold"), systems],
    reaches.length > 0 && [paragraph(`How far back it can see (${timezone})`, 2), reaches],
  ];
}

function checkText(check: Check, alike: Check[]): string {
  const titles = alike.map(({ title }) => title).join(", ");
  const lead = check.status === "not-tried" ? `${CHECK_LABELS[check.status]}: ` : "";
  const after = [check.detail, seeIssues(check)].filter(Boolean).join(" ");
  return `${lead}${titles}${after && `. ${after}`}`;
}

function issueLines({ number, severity, cause, fix, pipelines }: Issue, several: boolean): Lines {
  const where = several && pipelines.length > 0 ? ` in ${listed(pipelines, 5)}` : "";
  return [
    paragraph(`[${number}] ${CHECK_LABELS[severity]}${where}`, 0, CHECK_MARKS[severity].tone),
    paragraph(cause, 4),
    paragraph(`Fix: ${fix}`, 4),
  ];
}

/** Not wrapped and not indented, so that it can be pasted. */
function grantLines({ where, text }: GrantScript): Lines {
  return [paragraph(`Missing access. ${where}:`, 0, "bold"), spellOutControls(text)];
}
