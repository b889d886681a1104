import type { Evidence } from "@/lib/model/evidence";
import type { Run } from "@/lib/model/run";
import { formatCount, plural } from "@/lib/wording/count";
import { blocks, fenced, text } from "../markdown";
import { findingsOf, runsOf, type Chapter } from "./chapter";

/** A look-up lists thousands of ids. */
const MOST_CHARACTERS = 4000;

/** The calls that the findings cite. With none, the first of each stage. */
function citedIn(run: Run): Evidence[] {
  const cited = findingsOf(run, "failing", "warning", "unknown").flatMap(({ evidence }) => evidence);
  const ids = new Set(cited.length > 0 ? cited : run.stages.flatMap(({ evidence }) => evidence.slice(0, 1)));
  return run.evidence.filter(({ id }) => ids.has(id));
}

function describe(call: Evidence): string {
  const answer = call.error === null ? plural(call.rowCount, "row") : `failed: ${text(call.error.slice(0, 300))}`;
  const left = call.text.length - MOST_CHARACTERS;
  return blocks(
    `Evidence ${text(call.id)}: ${text(call.title)} (${answer})`,
    fenced(call.text.slice(0, MOST_CHARACTERS), call.source === "clickhouse" ? "sql" : "sh"),
    left > 0 && `Cut short by ${formatCount(left)} characters, so it will not run. Copy it from the run's page.`,
  );
}

export function queriesOf(chapter: Chapter): string {
  return blocks(
    ...runsOf(chapter).flatMap((run) => {
      const cited = citedIn(run);
      const share = `${formatCount(cited.length)} of the ${plural(run.evidence.length, "call")}`;
      return [`These are ${share} that run ${text(run.id)} recorded.`, ...cited.map(describe)];
    }),
  );
}
