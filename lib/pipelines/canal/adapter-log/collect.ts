import type { Cell, Recorder } from "@/lib/core/evidence/recorder";
import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import type { Collection } from "@/lib/kafka/collection";
import { LOG_EVENTS, type AdapterLog, type LogEventKind, type Occurrences } from "@/lib/model/adapter-log";
import { MASKED } from "@/lib/model/evidence";
import { evidenceOf, observed, type Observed } from "@/lib/model/observed";
import { clip } from "@/lib/wording/count";
import { shellCommand } from "@/lib/wording/shell";

const LONGEST_SAMPLE = 600;
const LONGEST_CAUSE = 300;

const MEANINGS: Record<LogEventKind, string> = {
  failure: "A write failed",
  "row-error": "A row failed",
  retry: "Batch retried",
  acknowledged: "Failed, but acknowledged",
  stopped: "Switched off",
  "not-loaded": "The adapter did not load",
  start: "The adapter started",
};

const iso = (ms: number): string => new Date(ms).toISOString();

/** The summary as it may be stored. Secrets go before a text is shortened, which could cut one in half. */
function storable(log: AdapterLog, { redactor, mask }: Recorder): AdapterLog {
  const shown = (text: string, most: number): string => clip(redactor.clean(text), most);
  return {
    ...log,
    causes: log.causes.map(({ field, text, ...cause }) => ({
      ...cause,
      // The keys inside a masked object are part of its value.
      field: mask && field !== null ? field.replace(/\..*/, "") : field,
      text: mask || text === null ? null : shown(text, LONGEST_CAUSE),
    })),
    samples: log.samples.map((line) => ({ ...line, text: mask ? MASKED : shown(line.text, LONGEST_SAMPLE) })),
  };
}

function countRow(what: string, { before, during, after, firstMs, lastMs }: Occurrences): Cell[] {
  return [what, before, during, after, iso(firstMs), iso(lastMs)];
}

/** Each with the command that shows the same of the log itself. */
function tablesOf({ samples, events, causes, files }: AdapterLog) {
  const print = shellCommand("gzip", "-cdf", "--", ...files.map(({ name }) => name));
  const errors = `${print} | grep -aE ' ERROR |Load canal adapter'`;
  return [
    {
      title: "Log: sample lines",
      text: `${errors} | cut -c 1-${LONGEST_SAMPLE}`,
      columns: ["time", "what", "line", "file"],
      rows: samples.map(({ atMs, kind, text, file }) => [iso(atMs), MEANINGS[kind], text, file]),
    },
    {
      title: "Log: counts",
      text: `${errors} | sed 's/^[^]]*] //' | cut -c 1-160 | sort | uniq -c | sort -rn`,
      columns: ["what", "before", "in_window", "after", "first", "last"],
      rows: [
        ...LOG_EVENTS.flatMap((kind) => (events[kind] ? [countRow(MEANINGS[kind], events[kind])] : [])),
        ...causes.map(({ type, field, seen }) =>
          countRow(`Failed with ${type ?? "an error of no type"}${field === null ? "" : ` on ${field}`}`, seen),
        ),
      ],
    },
    {
      title: "Log: files",
      text: `${print} | grep -aE ' (TRACE|DEBUG|INFO|WARN|ERROR) ' | sed -n '1p;$p' | cut -c 1-160`,
      columns: ["file", "read", "entries", "of_others", "first", "last"],
      rows: files.map(({ name, gzipped, partial, repeated, entries, foreign, firstMs, lastMs }) => {
        const read = repeated ? "a repeat, counted once" : partial ? "gzip, cut off" : gzipped ? "gzip" : "plain";
        return [name, read, entries, foreign, iso(firstMs), iso(lastMs)];
      }),
    },
  ];
}

/** The log was read before the run began. This keeps its summary as evidence, and the log itself is kept nowhere. */
export async function collectAdapterLog(
  { recorder }: Pick<Collection, "recorder">,
  read: AdapterLog,
): Promise<Observed<AdapterLog>> {
  const log = storable(read, recorder);
  const kept: Observed<null>[] = [];
  for (const { title, text, ...table } of tablesOf(log)) {
    const call = { source: "adapter", title, text, address: "the log given", cells: HOLDS_NO_CONTENT } as const;
    kept.push(await recorder.record(call, () => Promise.resolve({ ...table, value: null })));
  }
  return kept.find((table) => !table.ok) ?? observed(log, evidenceOf(...kept));
}
