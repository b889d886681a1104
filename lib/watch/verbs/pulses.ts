import { setTimeout as sleep } from "node:timers/promises";
import { SharedReads } from "@/lib/kafka/shared-reads";
import type { Pulse } from "@/lib/model/health";
import type { Pipeline } from "@/lib/model/pipeline";
import { kindOf } from "@/lib/pipelines";
import { keptFor, logOf, type ServiceContext } from "@/lib/service/context";

/** However many people look, the sources are read no more often than this. While nobody looks, they are not read. */
const EVERY_MS = 10_000;
/** An older reading does not speak for the present. */
const OLDEST_MS = 120_000;
const LAGS_KEPT = 20;

export interface Reading {
  pulse: Pulse;
  atMs: number;
  /** The oldest first. */
  lags: number[];
}

interface Followed {
  pipeline: Pipeline;
  reading: Reading | null;
  askedMs: number;
  underWay: Promise<void> | null;
}

const CRASHED: Pulse = {
  symptoms: [{ health: "unknown", summary: "Rowtrace failed to read it.", detail: "The server's log says why." }],
  ...{ writer: null, lag: null, lastRowMs: null, links: [], evidence: [] },
};

const usable = ({ reading }: Followed): Reading | null =>
  reading && Date.now() - reading.atMs < OLDEST_MS ? reading : null;

async function readAgain(ctx: ServiceContext, one: Followed, reads: SharedReads): Promise<void> {
  const { pipeline } = one;
  const pulse = await kindOf(pipeline)
    .pulse(pipeline, reads)
    .catch((err: unknown) => {
      logOf(ctx).error({ event: "status.failed", pipeline: pipeline.id, err }, "A pipeline could not be read.");
      return CRASHED;
    });
  const lags = pulse.lag === null ? [] : [...(usable(one)?.lags ?? []), pulse.lag].slice(-LAGS_KEPT);
  Object.assign(one, { reading: { pulse, atMs: Date.now(), lags }, underWay: null });
}

/**
 * The latest reading of each configured pipeline, or null where there is none yet. A read that is under way is waited for
 * until it is `patienceMs` old, so that a source which hangs delays only the first to ask.
 */
export async function readPulses(ctx: ServiceContext, patienceMs: number): Promise<Map<string, Reading | null>> {
  const known = keptFor(ctx, "pulses", () => new Map<string, Followed>());
  for (const id of known.keys()) if (!ctx.config.pipelines.has(id)) known.delete(id);
  const all = [...ctx.config.pipelines.values()].map((pipeline) => {
    const earlier = known.get(pipeline.id);
    const isSame =
      earlier && (earlier.pipeline === pipeline || JSON.stringify(earlier.pipeline) === JSON.stringify(pipeline));
    const one = isSame ? Object.assign(earlier, { pipeline }) : { pipeline, reading: null, askedMs: 0, underWay: null };
    known.set(pipeline.id, one);
    return one;
  });
  const nowMs = Date.now();
  const due = all.filter(({ underWay, askedMs }) => !underWay && nowMs - askedMs >= EVERY_MS);
  if (due.length > 0) {
    const reads = new SharedReads(new AbortController().signal);
    // Not at once, since starting hundreds of reads takes time that the answer should not wait for.
    const started = sleep(0);
    const round = due.map((one) => {
      one.askedMs = nowMs;
      return (one.underWay = started.then(() => readAgain(ctx, one, reads)));
    });
    void Promise.all(round).finally(() => {
      reads.close();
    });
  }
  const awaited = all.filter(({ underWay, askedMs }) => underWay && nowMs - askedMs < patienceMs);
  if (awaited.length > 0) {
    const leftMs = patienceMs - (nowMs - Math.max(...awaited.map(({ askedMs }) => askedMs)));
    await Promise.race([
      Promise.all(awaited.flatMap(({ underWay }) => underWay ?? [])),
      sleep(leftMs, null, { ref: false }),
    ]);
  }
  return new Map(all.map((one) => [one.pipeline.id, usable(one)]));
}
