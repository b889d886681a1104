import { problem, warning, type Fault, type Judgement } from "@/lib/core/doctor/findings";
import type { SinkRows, TopicRecord } from "@/lib/model/facts/records";
import { groupBy, sumOf } from "@/lib/model/grouping";
import type { FieldMapping } from "@/lib/model/pipeline";
import { formatCount, listed, plural } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";
import { looksLikeZoneShift, type Placement } from "../table/placement";

export type Sampled = Pick<TopicRecord, "id" | "eventMs" | "digest"> & {
  /** The group has committed past it, so it should have a row. */
  passed: boolean;
  /** Null where it was not looked up. */
  rows: SinkRows[] | null;
};

const nameOf = ({ from, field }: FieldMapping): string =>
  field === null ? "the key" : `\`${field}\`${from === "key" ? " in the key" : ""}`;
const share = (part: number, whole: number): string => `${formatCount(part)} of ${plural(whole, "sampled record")}`;

/** A record that was sent twice is one record. Only another record with the same id counts. */
export function countRepeats(sample: Pick<Sampled, "id" | "digest">[]): number {
  const byId = groupBy(
    sample.filter(({ id }) => id !== null),
    ({ id }) => id,
  );
  return sumOf([...byId.values()], (same) => new Set(same.map(({ digest }) => digest)).size - 1);
}

/** `versions` is set where the sink keeps one row for many records by design. */
export function judgeIdentity(sample: Sampled[], identity: FieldMapping[], sink: string, versions: boolean): Judgement {
  const fields = listed(identity.map(nameOf));
  const columns = listed(identity.map(({ column }) => `\`${column}\``));
  const withId = sample.filter(({ id }) => id !== null);
  const faults: Fault[] = [];
  if (withId.length < sample.length) {
    const fault = (withId.length === 0 ? problem : warning)(
      `In ${share(sample.length - withId.length, sample.length)}, ${fields} is missing or does not fit ${columns} of ${sink}.`,
      "Check `identity` against the records. One without an id cannot be looked up.",
    );
    if (withId.length === 0) return { faults: [fault] };
    faults.push(fault);
  }
  const repeats = countRepeats(withId);
  if (repeats > 0 && !versions) {
    faults.push(
      (repeats * 10 > withId.length ? problem : warning)(
        `${fields} is not unique: ${share(repeats, withId.length)} repeat another's, so another record's row could pass for a lost one.`,
        "Name a field that is unique in `identity`, or list several that are unique together.",
      ),
    );
  }
  const asked = withId.filter(({ rows }) => rows !== null);
  if (asked.length === 0) return { faults, untried: `The sampled ids could not be looked up in ${sink}.` };
  const found = asked.filter(({ rows }) => rows?.length).length;
  const due = asked.filter(({ passed }) => passed);
  const missing = due.filter(({ rows }) => !rows?.length).length;
  if (found === 0 && due.length === 0) {
    return { faults, untried: `The consumer has passed no sampled record, and ${sink} has none of them yet.` };
  }
  if (found === 0) {
    faults.push(
      problem(
        `${sink} has no row for any of ${plural(due.length, "sampled record")} that the consumer has passed, going by ${fields} and ${columns}.`,
        "Check `identity` and `sink`. If they are right, these rows are missing: run `rowtrace investigate`.",
      ),
    );
  } else if (missing > 0) {
    faults.push(
      warning(
        `${sink} has no row for ${share(missing, due.length)} that the consumer has passed.`,
        "The others were found, so `identity` fits. Run `rowtrace investigate` to see what became of these.",
      ),
    );
  }
  return { faults, detail: `${share(found, sample.length)} found by ${columns}.` };
}

/** For each record that has a time and rows, how far the nearest row's time is from its own. Zero where they agree. */
export function timeDifferences(sample: Sampled[], placement: Pick<Placement, "sameTime">): number[] {
  return sample.flatMap(({ eventMs, rows }) => {
    const times = (rows ?? []).flatMap((row) => row.eventMs ?? []);
    if (eventMs === null || times.length === 0) return [];
    if (times.some((rowMs) => placement.sameTime(eventMs, rowMs))) return [0];
    return [Math.min(...times.map((rowMs) => Math.abs(rowMs - eventMs)))];
  });
}

export function judgeEventTime(
  sample: Sampled[],
  eventTime: FieldMapping,
  sink: string,
  placement: Pick<Placement, "sameTime">,
): Judgement {
  const [field, column] = [nameOf(eventTime), `\`${eventTime.column}\``];
  const timeless = sample.filter(({ eventMs }) => eventMs === null).length;
  const faults: Fault[] = [];
  if (timeless > 0) {
    const fault = (timeless === sample.length ? problem : warning)(
      `In ${share(timeless, sample.length)}, ${field} is missing or is not a time.`,
      "Set `eventTime.field` to a field that holds ISO 8601 text or an epoch.",
    );
    if (timeless === sample.length) return { faults: [fault] };
    faults.push(fault);
  }
  const differences = timeDifferences(sample, placement);
  if (differences.length === 0)
    return { faults, untried: "The records have times, but no row was found to compare them with." };
  const off = differences.filter((ms) => ms !== 0);
  const [first] = off;
  if (first !== undefined) {
    const shifted = first >= 60_000 && off.every((ms) => ms >= 60_000 && looksLikeZoneShift(ms));
    faults.push(
      (off.length * 2 > differences.length ? problem : warning)(
        `In ${share(off.length, differences.length)}, ${field} differs from ${column} of ${sink}, in one by ${formatDuration(first)}. A run calls such rows misplaced.`,
        shifted
          ? "That looks like a time zone. Check the pipeline's `timezone`, in which a time without a zone is read."
          : "Check that `eventTime` names a field and the column that it is written to.",
      ),
    );
  }
  return { faults, detail: `${share(differences.length - off.length, differences.length)} agree with ${column}.` };
}
