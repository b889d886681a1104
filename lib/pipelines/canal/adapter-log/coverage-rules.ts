import type { Case } from "@/lib/core/case";
import { code, timePhrase } from "@/lib/core/phrases";
import type { Draft, Rule } from "@/lib/core/stage";
import { LOG_GRACE_MS, type AdapterLog, type TimeSpan } from "@/lib/model/adapter-log";
import { greatest, least, sumOf } from "@/lib/model/grouping";
import { agree, listed, plural } from "@/lib/wording/count";

const CHECK_THE_ZONE = "If the adapter's clock is in another zone, give that as the run's time zone.";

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

export const logRead: Rule = {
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
      effect: (investigated.accounting?.lost ?? 0) > 0 ? "warning" : "info",
      label,
      summary: first.summary,
      detail: [...shortfalls.map(({ detail }) => detail), how].join(" "),
      nextStep: shortfalls.map(({ nextStep }) => nextStep).join(" "),
      evidence,
    };
  },
};
