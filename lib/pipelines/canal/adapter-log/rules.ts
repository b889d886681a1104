import type { Case } from "@/lib/core/case";
import { isDelayed } from "@/lib/core/delay";
import { code, timePhrase } from "@/lib/core/phrases";
import type { Draft, Rule } from "@/lib/core/stage";
import {
  LOG_GRACE_MS,
  type AdapterLog,
  type FailureCause,
  type Occurrences,
  type Phase,
  type TimeSpan,
} from "@/lib/model/adapter-log";
import { greatest, least, sumOf } from "@/lib/model/grouping";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import { hasLoss } from "../classify/window";

const CHECK_THE_ZONE = "If the adapter's clock is in another zone, give that as the run's time zone.";
const WHEN: Record<Phase, string> = { before: "before the window", during: "in the window", after: "after the window" };
const NEAREST_FIRST = ["during", "after", "before"] as const;
const MOST_CAUSES_NAMED = 3;

const spanOf = (spans: TimeSpan[]): TimeSpan => ({
  firstMs: Math.min(...spans.map(({ firstMs }) => firstMs)),
  lastMs: Math.max(...spans.map(({ lastMs }) => lastMs)),
});

type Shortfall = Pick<Draft, "summary" | "detail" | "nextStep">;

/** An idle adapter logs nothing, so the log is held against the window's messages and not against its bounds. */
function uncovered({ scope, segments }: Case, { files }: AdapterLog): Shortfall | null {
  const near = files.filter(({ firstMs, lastMs }) => firstMs < scope.toMs + LOG_GRACE_MS && lastMs >= scope.fromMs);
  if (near.length === 0) {
    return {
      summary: "The adapter's log does not cover the window",
      detail: "No file of it has a line from the window.",
      nextStep: `Give the log of that time, from each adapter of the group. ${CHECK_THE_ZONE}`,
    };
  }
  const { firstMs, lastMs } = spanOf(near);
  const firstMessageMs = least(segments.map((segment) => segment.firstMs)) ?? Infinity;
  const lastMessageMs = greatest(segments.map((segment) => segment.lastMs)) ?? -Infinity;
  const gaps = [
    ...(firstMs > firstMessageMs + LOG_GRACE_MS ? ["starts after the window's first message"] : []),
    ...(lastMs < lastMessageMs - LOG_GRACE_MS ? ["ends before the window's last message"] : []),
  ];
  if (gaps.length === 0) return null;
  return {
    summary: "The adapter's log covers only part of the window",
    detail: `It ${listed(gaps)}.`,
    nextStep: `Add the neighbouring files. ${CHECK_THE_ZONE}`,
  };
}

function cutOff({ files }: AdapterLog): Shortfall | null {
  const names = files.filter(({ partial }) => partial).map(({ name }) => code(name));
  if (names.length === 0) return null;
  return {
    summary: "The adapter's log is partial",
    detail: `${listed(names, 3)} ${agree(names.length, "is", "are")} cut off or damaged. What came before that was read, so the counts may be too low.`,
    nextStep: "Copy it again, once the adapter has finished packing it.",
  };
}

function aboutOthers({ named, otherDestinations, files }: AdapterLog): Shortfall | null {
  if (named || files.every(({ foreign }) => foreign === 0)) return null;
  const others = otherDestinations.length > 0 ? listed(otherDestinations.map(code), 3) : "other indexes";
  return {
    summary: "The adapter's log never names this pipeline",
    detail: `Where its lines name anything, it is ${others}.`,
    nextStep: "Give the log of the adapter that reads this topic, or check `canal.destination` and `sink.index`.",
  };
}

function howItWasRead(investigated: Case, { files, timezone }: AdapterLog): string {
  const counted = files.filter(({ repeated }) => !repeated);
  const { firstMs, lastMs } = spanOf(counted);
  const entries = sumOf(counted, (file) => file.entries);
  const foreign = sumOf(counted, (file) => file.foreign);
  const repeats = files.length - counted.length;
  return [
    `The log has ${plural(entries, "entry", "entries")} in ${plural(counted.length, "file")}, from ${timePhrase(investigated, firstMs, true)} to ${timePhrase(investigated, lastMs, true)}.`,
    `Its times name no zone, and were read as ${timezone}. The minute after the window counts as in it.`,
    ...(foreign > 0 ? [`Left out: ${plural(foreign, "entry", "entries")} of other destinations or indexes.`] : []),
    ...(repeats > 0 ? [`Left out: ${plural(repeats, "file")} with the same content as another.`] : []),
  ].join(" ");
}

const logRead: Rule = {
  id: "consumer.log-read",
  meaning:
    "What time the log spans, the zone it was read in and what was left out. It says so if the log does not cover the window, is partial or never names the pipeline, and that is a warning where rows are lost. It cannot notice a missing adapter's log, or a wrong zone that still overlaps the window.",
  check: (investigated) => {
    const { adapterLog } = investigated.facts;
    const label = "Log falls short";
    if (!adapterLog.ok) {
      const { evidence, reason: detail, remedy: nextStep } = adapterLog;
      // With no evidence, no log was given.
      if (evidence.length === 0) return null;
      return { effect: "warning", label, summary: "The adapter's log was not used", detail, nextStep, evidence };
    }
    const { value: log } = adapterLog;
    const evidence = adapterLog.evidence.slice(-1);
    const how = howItWasRead(investigated, log);
    const shortfalls = [uncovered(investigated, log), cutOff(log), aboutOthers(log)].filter((found) => found !== null);
    const [first] = shortfalls;
    if (!first) {
      const summary = `The adapter's log was read, with its times in ${log.timezone}`;
      return { effect: "info", label: "Log read", summary, detail: how, nextStep: null, evidence };
    }
    return {
      // A window with nothing to explain is no worse for a log that explains nothing.
      effect: hasLoss(investigated) ? "warning" : "info",
      label,
      summary: first.summary,
      detail: [...shortfalls.map(({ detail }) => detail), how].join(" "),
      nextStep: shortfalls.map(({ nextStep }) => nextStep).join(" "),
      evidence,
    };
  },
};

const phaseOf = (seen: Occurrences): Phase => NEAREST_FIRST.find((phase) => seen[phase] > 0) ?? "before";

/** The log explains and never decides: it fails the stage only where the index has already shown harm. */
function weigh(phase: Phase, harmed: boolean): Pick<Draft, "effect" | "certainty"> {
  if (phase === "during") return { effect: harmed ? "failing" : "warning" };
  // An adapter that is behind handles the window's messages later.
  return phase === "after" && harmed ? { effect: "warning", certainty: "inferred" } : { effect: "info" };
}

function onLog(check: (investigated: Case, log: AdapterLog) => Omit<Draft, "evidence"> | null): Rule["check"] {
  return (investigated) => {
    const { adapterLog } = investigated.facts;
    const draft = adapterLog.ok ? check(investigated, adapterLog.value) : null;
    return draft && { ...draft, evidence: adapterLog.evidence };
  };
}

function elsewhere(seen: Occurrences): string[] {
  const others = NEAREST_FIRST.filter((phase) => phase !== phaseOf(seen) && seen[phase] > 0);
  const counts = others.map((phase) => `${formatCount(seen[phase])} ${WHEN[phase]}`);
  return counts.length === 0 ? [] : [`The log also has ${listed(counts)}.`];
}

function causeSentence(investigated: Case, { type, field, text, seen }: FailureCause): string {
  const what = `${type === null ? "An error" : code(type)}${field === null ? "" : ` on the field ${code(field)}`}`;
  const times = plural(seen.before + seen.during + seen.after, "time");
  return `${what}, ${times} since ${timePhrase(investigated, seen.firstMs, true)}${text === null ? "" : `: ${code(text)}`}.`;
}

const failures: Rule = {
  id: "consumer.log-failures",
  meaning:
    "Writes failed, with each error's type, the field of a mapping error, and when the log first has it. Also that the adapter switched the destination off. It cannot name the rows. Only a bulk's first refused item is logged, and it may be from an earlier batch.",
  cause: "The loader's attempts to update the search index failed.",
  check: onLog((investigated, { events, causes }) => {
    // A log that was filtered may have kept only the lines that follow from a failure.
    const seen = events.failure ?? events["row-error"] ?? events.retry ?? events.stopped;
    if (!seen) return null;
    const phase = phaseOf(seen);
    const own = causes.filter((cause) => cause.seen[phase] > 0);
    const field = own.find((cause) => cause.field !== null)?.field ?? null;
    const detail = [
      ...own.slice(0, MOST_CAUSES_NAMED).map((cause) => causeSentence(investigated, cause)),
      own.length > MOST_CAUSES_NAMED && "The counts list more kinds of error.",
      own.length === 0 && "The lines that would give the cause are not in this log.",
      ...elsewhere(seen),
      events.stopped &&
        `It ran out of retries and switched the destination off at ${timePhrase(investigated, events.stopped.lastMs, true)}.`,
    ];
    return {
      ...weigh(phase, hasLoss(investigated) || isDelayed(investigated)),
      label: "Writes failed",
      summary: `The adapter logged ${plural(seen[phase], "failed write")} ${WHEN[phase]}${field === null ? "" : `, with a mapping error on ${code(field)}`}`,
      detail: detail.filter(Boolean).join(" "),
      nextStep:
        field === null
          ? "Remove the cause that the sample lines name."
          : `Make the adapter's mapping file and the index agree on ${code(field)}, then restart the adapter. A column that holds an object needs an entry in \`objFields\`.`,
    };
  }),
};

const acknowledged: Rule = {
  id: "consumer.log-acknowledged",
  meaning:
    "The adapter committed batches that had failed (`Error sync but ACK!`). It cannot say which offsets they held, or that all their rows are missing. The index takes the rest of a bulk.",
  cause: "The loader gave up on some batches, and marked them as done.",
  check: onLog((investigated, { events: { acknowledged: seen } }) => {
    if (!seen) return null;
    const phase = phaseOf(seen);
    const batches = plural(seen[phase], "batch", "batches");
    const detail = [
      "After its last retry the adapter logs `Error sync but ACK!` and commits the batch, so the group shows no lag while rows are missing.",
      `The first such line is from ${timePhrase(investigated, seen.firstMs, true)}.`,
      ...elsewhere(seen),
    ];
    const widen = seen.before + seen.after > 0 ? " Investigate those other times too: rows may be missing there." : "";
    return {
      ...weigh(phase, hasLoss(investigated)),
      label: "Gave up on batches",
      summary: `The adapter acknowledged ${batches} that had failed, ${WHEN[phase]}`,
      detail: detail.join(" "),
      nextStep: `Set \`retries: -1\`, or \`terminateOnException: true\` from 1.1.6, so that a failed batch waits in Kafka.${widen}`,
    };
  }),
};

const growingBulk: Rule = {
  id: "consumer.log-growing-bulk",
  meaning:
    "One refusal came back in batch after batch, with no restart or success in between. A stack trace through `commitBulk` shows that the bulk had reached 1,000 actions, after which each attempt writes one row. It cannot give the bulk's size, which the adapter does not log, so the growth is inferred. With the `tracer` logger at `TRACE` the requests are in the log, and their actions are counted.",
  cause: "The loader kept resending one bad record, which made later batches fail too.",
  check: onLog((investigated, { bulk }) => {
    if (!bulk) return null;
    const { fromMs, toMs } = investigated.scope;
    const { firstMs, lastMs, attempts, batches, fullAtMs, actions, endedAtMs } = bulk;
    const at = (ms: number): string => timePhrase(investigated, ms, true);
    const phase = lastMs < fromMs ? "before" : firstMs < toMs + LOG_GRACE_MS ? "during" : "after";
    const detail = [
      `From ${at(firstMs)} to ${at(lastMs)} the same refusal came back in ${plural(attempts, "attempt")} at ${plural(batches, "batch", "batches")}.`,
      "The adapter empties its bulk only after a success, so the refused document is sent again with every later row.",
      actions && `The requests grew from ${formatCount(actions.first)} to ${plural(actions.last, "action")}.`,
      fullAtMs !== null &&
        `By ${at(fullAtMs)} it had reached 1,000 actions. From there each attempt sends its first row, fails, and skips the rest of the batch.`,
      endedAtMs === null ? "The log shows no restart after it." : `It was over by ${at(endedAtMs)}.`,
    ];
    return {
      ...weigh(phase, hasLoss(investigated) || isDelayed(investigated)),
      certainty: actions ? "proven" : "inferred",
      label: "Bulk keeps growing",
      summary:
        phase === "during"
          ? "The adapter's bulk keeps growing: it is never reset after a failure"
          : `The adapter's bulk kept growing ${WHEN[phase]}`,
      detail: detail.filter(Boolean).join(" "),
      nextStep:
        endedAtMs === null
          ? "Correct the mapping, then restart the adapter before you replay anything. A corrected mapping file is reloaded, but the bulk stays as it is."
          : null,
    };
  }),
};

const notLoaded: Rule = {
  id: "consumer.log-not-loaded",
  meaning:
    "The Elasticsearch adapter failed to load in the window, or at its last start before it. It cannot see a later start in a file that was not given.",
  cause: "The part of the loader that writes to the search index did not start.",
  check: onLog((investigated, { notLoadedAtMs }) =>
    notLoadedAtMs === null
      ? null
      : {
          effect: hasLoss(investigated) ? "failing" : "info",
          certainty: "inferred",
          label: "Adapter did not load",
          summary: `The Elasticsearch adapter failed to load at ${timePhrase(investigated, notLoadedAtMs, true)}`,
          detail: "canal-adapter then goes on reading and committing, with nothing to write the rows.",
          nextStep:
            "Read the stack trace under `Load canal adapter: … failed`, remove its cause and restart the adapter.",
        },
  ),
};

export const adapterLogRules: Rule[] = [failures, acknowledged, growingBulk, notLoaded, logRead];
