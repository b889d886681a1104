import { periodOf, wasRechecked, type Period } from "@/lib/incidents/periods";
import { timelineOf } from "@/lib/incidents/timeline";
import { getRunBriefing } from "@/lib/incidents/verbs/briefings";
import { compareRun } from "@/lib/incidents/verbs/compare-run";
import { loadIncident } from "@/lib/incidents/verbs/load-incident";
import type { IncidentHeader } from "@/lib/model/incident";
import type { Run } from "@/lib/model/run";
import type { ServiceContext } from "@/lib/service/context";
import { resultsOf } from "@/lib/service/find";
import type { Chapter } from "../post-mortem/chapter";
import { writePostMortem } from "../post-mortem/post-mortem";
import { exportableAncestors } from "./export-ancestors";

// For verbs that have checked the actor already.

function chapterOf(period: Period): Chapter {
  const { run, atWorst, comparison } = period;
  return wasRechecked(period)
    ? { latest: run, baseline: atWorst, comparison }
    : { latest: run, baseline: null, comparison: null };
}

export async function postMortemOfRun(ctx: ServiceContext, run: Run): Promise<string> {
  const repeated = await resultsOf(ctx, await exportableAncestors(ctx, run.id));
  const earlier = repeated.filter(({ finishedAt }) => Date.parse(finishedAt) <= Date.parse(run.finishedAt));
  const chapter = chapterOf(periodOf(earlier, run));
  return writePostMortem({
    subject: { kind: "run", id: run.id },
    briefing: await getRunBriefing(ctx, run.id),
    // A link to this run alone is given the comparison, though not the earlier run.
    chapters: [{ ...chapter, comparison: chapter.comparison ?? (await compareRun(ctx, run.id)) }],
    timeline: timelineOf([], [...earlier, run], []),
    writtenAt: new Date().toISOString(),
  });
}

export async function postMortemOfIncident(ctx: ServiceContext, header: IncidentHeader): Promise<string> {
  const { runs, finished, events, periods, briefing } = await loadIncident(ctx, header);
  return writePostMortem({
    subject: { kind: "incident", id: header.id },
    briefing,
    chapters: periods.map(chapterOf),
    timeline: timelineOf(runs, finished, events),
    writtenAt: new Date().toISOString(),
  });
}
