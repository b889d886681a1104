import { INCIDENT_STATUS_LABELS, STANDING_LABELS, type Briefing } from "@/lib/model/briefing";
import type { TimelineEntry } from "@/lib/model/incident";
import type { Subject } from "@/lib/model/share";
import { formatInstant, formatWindow } from "@/lib/wording/time";
import { blocks, fenced, list, prose, text } from "./markdown";
import {
  beforeAndAfterOf,
  causeOf,
  failoverOf,
  followUpsOf,
  impactOf,
  queriesOf,
  uncheckedOf,
  type Chapter,
} from "./post-mortem-sections";

export interface PostMortem {
  subject: Subject;
  briefing: Briefing;
  /** The briefing's period first. Empty where no run has finished. */
  chapters: Chapter[];
  timeline: TimelineEntry[];
  writtenAt: string;
}

const KINDS: Record<TimelineEntry["kind"], string> = {
  "first-loss": "First loss",
  detection: "Detected",
  run: "Run",
  repair: "Repair confirmed",
  opened: "Opened",
  change: "Change",
  note: "Note",
};

const periodName = ({ pipeline, window, timezone }: Pick<Briefing, "pipeline" | "window" | "timezone">): string =>
  text(`${pipeline}, ${formatWindow(window, timezone)} ${timezone}`);

function factsOf({ subject, briefing, writtenAt }: PostMortem): string {
  const { incident, timezone, asOf, recorded } = briefing;
  const at = (instant: string): string => text(`${formatInstant(instant, timezone)} ${timezone}`);
  const facts = [
    `**${incident ? "Incident" : "Run"}:** ${text(subject.id)}${recorded ? ", recorded by another installation" : ""}`,
    incident !== null && `**Status:** ${INCIDENT_STATUS_LABELS[incident.status]}`,
    incident !== null && `**Owner:** ${text(incident.owner ?? "none")}`,
    `**Pipeline and period:** ${periodName(briefing)}`,
    asOf !== null && `**As of:** ${at(asOf)}`,
    `**Exported:** ${at(writtenAt)}`,
  ];
  return list(facts.filter((fact) => fact !== false));
}

function summaryOf({ briefing, chapters: [lead] }: PostMortem): string {
  const { causes, otherPeriods, checking, deadline, timezone } = briefing;
  const answer = ({ standing, headline }: Pick<Briefing, "standing" | "headline">): string =>
    `**${STANDING_LABELS[standing]}.** ${text(headline)}`;
  return blocks(
    answer(briefing),
    list(causes.map((cause) => `Cause, ${cause.certainty}: ${text(cause.text)}`)),
    lead ? `The latest run says: ${prose(`${lead.latest.verdict.headline} ${lead.latest.verdict.detail}`)}` : null,
    deadline?.passed === true &&
      `**The deadline for recovery has passed:** it was about ${text(`${formatInstant(deadline.at, timezone)} ${timezone}`)}.`,
    checking && "A run was under way at the time of export, and may change this.",
    otherPeriods.length > 0 &&
      blocks("Other periods:", list(otherPeriods.map((period) => `${periodName(period)}: ${answer(period)}`))),
  );
}

function entryOf({ at, kind, text: said, runId, event }: TimelineEntry, zone: string): string {
  const source = text(event ? event.author : `run ${runId ?? ""}`);
  const lead = `**${formatInstant(at, zone, { seconds: true })}** ${KINDS[kind]} (${source}):`;
  if (!event) return `${lead} ${prose(said)}`;
  // A note of several lines is often a pasted log, whose layout matters.
  return said.includes("\n") ? blocks(lead, fenced(said)) : `${lead} ${text(said)}`;
}

export function writePostMortem(postMortem: PostMortem): string {
  const { briefing, chapters, timeline } = postMortem;
  const { incident, affects, timezone } = briefing;
  const each = (tell: (chapter: Chapter) => string): string =>
    blocks(...chapters.flatMap((one) => [chapters.length > 1 && `### ${periodName(one.latest)}`, tell(one)])) ||
    "No run has a result yet.";
  const document = blocks(
    `# Post-mortem: ${incident ? text(incident.title) : periodName(briefing)}`,
    factsOf(postMortem),
    "## Summary",
    summaryOf(postMortem),
    "## Impact",
    affects.length > 0 && `What relies on this data: ${text(affects.join("; "))}`,
    each(impactOf),
    chapters.some(({ latest }) => latest.failover) && blocks("## Failover", each(failoverOf)),
    "## Timeline",
    `Times are in ${text(timezone)}.`,
    list(timeline.map((entry) => entryOf(entry, timezone))),
    "## Cause",
    each(causeOf),
    "## Before and after",
    each(beforeAndAfterOf),
    "## What could not be checked",
    briefing.standing === "unconfirmed" && "A later run could not decide whether the repair worked.",
    each(uncheckedOf),
    "## Follow-ups",
    each(followUpsOf),
    "## Evidence queries",
    each(queriesOf),
  );
  return `${document}\n`;
}
