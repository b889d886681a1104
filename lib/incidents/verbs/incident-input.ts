import { z } from "zod";
import { parseDurationMs } from "@/lib/input/duration";
import { InputError } from "@/lib/input/errors";
import { parseTimeMs, parseTimezone } from "@/lib/input/time";
import type { Member } from "@/lib/model/actor";
import { INCIDENT_LIMITS, type IncidentEvent } from "@/lib/model/incident";
import { INCIDENT_STATUSES } from "@/lib/model/incident-status";
import { blame, fields, oneOf, typedLine } from "@/lib/service/parse-input";
import { newId } from "@/lib/store/ids";
import { dayIn } from "@/lib/wording/time";

const DAY_MS = 86_400_000;
const YEAR_MS = 366 * DAY_MS;

export const incidentChangeSchema = fields("An incident", {
  title: typedLine("the title", INCIDENT_LIMITS.titleLength).min(1, "Give the incident a title.").optional(),
  status: oneOf("The status", INCIDENT_STATUSES).optional(),
  owner: typedLine("the owner", INCIDENT_LIMITS.ownerLength).nullish(),
  nextUpdateAt: typedLine("the next update", 100).nullish().describe("A time, or a duration from now such as 30m."),
  timezone: typedLine("the time zone", 100).optional().describe("For a time with no offset. Defaults to the run's."),
});

export const runIdSchema: z.ZodString = typedLine("the run's id", 64).min(1, "Name a run.");

/** A time of day with no date is the next time that the clocks show it. */
function nextTimeMs(typed: string, zone: string, now: Date): number {
  if (!/^\d{1,2}:\d{2}$/.test(typed)) return parseTimeMs(typed, zone, now);
  const today = dayIn(now.getTime(), zone);
  const ms = parseTimeMs(`${today} ${typed}`, zone, now);
  return ms > now.getTime() ? ms : parseTimeMs(`${dayIn(Date.parse(today) + DAY_MS, "UTC")} ${typed}`, zone, now);
}

/** Undefined leaves it as it is, and null or a blank clears it. */
export function nextUpdateIn(
  { nextUpdateAt: typed, timezone }: z.output<typeof incidentChangeSchema>,
  defaultZone: string,
  now: Date,
): string | null | undefined {
  if (!typed) return typed === undefined ? undefined : null;
  const zone = timezone ? blame("timezone", () => parseTimezone(timezone)) : defaultZone;
  return blame("nextUpdateAt", () => {
    const span = /^(?:in\s+)?([\d.]+\s*[a-z].*)$/i.exec(typed)?.[1];
    const ms = span ? now.getTime() + parseDurationMs(span) : nextTimeMs(typed, zone, now);
    if (Math.abs(ms - now.getTime()) > YEAR_MS) throw new InputError("Give a time within a year of today.");
    return new Date(ms).toISOString();
  });
}

export function eventBy({ name }: Member, kind: IncidentEvent["kind"], text: string): IncidentEvent {
  return { id: newId(), at: new Date().toISOString(), kind, author: name, audience: "engineers", text };
}
