import { watchStatusOf } from "@/lib/model/watch";
import { logOf, type ServiceContext } from "@/lib/service/context";
import { repeat, type Background } from "@/lib/service/repeat";
import { summaryIn } from "@/lib/wording/words";
import { pacerOf } from "../schedule";
import { raiseCondition } from "./raise-alert";
import { Round, WATCHER, type Watched } from "./round";

const POLL_MS = 250;
const RENEW_MS = 2000;
const RETRY_MS = 5000;
const LATENESS_MS = 5000;
/** How long the checks of a server that was killed wait for another. */
const LEASE_MS = 30_000;
/** Besides the runs that people start. */
const MOST_ROUNDS_AT_ONCE = 40;

async function takeTurn(ctx: ServiceContext, pipeline: Watched, stopping: AbortSignal): Promise<void> {
  const { watches } = ctx.store;
  const claimed = await watches.claim(pipeline.id, LEASE_MS);
  if (!claimed) return;
  const { lease, state } = claimed;
  const ended = new AbortController();
  const end = (): void => {
    ended.abort();
  };
  if (stopping.aborted) end();
  stopping.addEventListener("abort", end);
  const renewing = setInterval(() => {
    watches.renew(lease, LEASE_MS).then(
      (held) => {
        if (!held) end();
      },
      // A store that stays away fails the save, and one that is back in time has cost nothing.
      () => undefined,
    );
  }, RENEW_MS);
  const round = new Round(ctx, pipeline, lease, state, ended.signal);
  let nextMs = round.nextMs;
  try {
    await round.make();
  } catch (error) {
    nextMs = ended.signal.aborted ? Date.now() : Math.min(nextMs, Date.now() + RETRY_MS);
    if (!stopping.aborted) throw error;
  } finally {
    clearInterval(renewing);
    stopping.removeEventListener("abort", end);
    await watches.release(lease, nextMs);
  }
}

/** Apart from the rounds, since it has to speak when they do not. */
async function reportLateness(ctx: ServiceContext, { id, watch }: Watched): Promise<void> {
  const standing = await ctx.store.watches.standing(id);
  const holds = watchStatusOf(watch, standing, [], Date.now()).state === "overdue";
  const until = standing?.checkedUntil;
  const summary = summaryIn((words) => {
    if (!holds) return words.say("They have caught up.");
    return until
      ? words.say("Nothing after {at} has been checked, so a loss would go unnoticed.", {
          at: `${words.instant(until, "UTC")} UTC`,
        })
      : words.say("Nothing has been checked, so a loss would go unnoticed.");
  });
  await raiseCondition(ctx, id, { condition: "late", holds, ...summary });
}

/**
 * Checks each pipeline that asks for it, on its schedule. Servers that share a store share the work. Stopping interrupts a
 * check that is under way, and the next server to start makes it again.
 */
export function startWatching(server: ServiceContext): Background {
  const ctx: ServiceContext = { ...server, actor: WATCHER, active: new Map() };
  const watched = new Map([...ctx.config.pipelines].filter((entry): entry is [string, Watched] => !!entry[1].watch));
  if (watched.size === 0) return { stop: () => Promise.resolve() };
  const rounds = new Map<string, Promise<void>>();
  const failed = (pipeline: string) => (err: unknown) => {
    logOf(ctx).error({ event: "check.failed", pipeline, err }, "A check could not be made. It will be tried again.");
  };

  const mayBegin = pacerOf([...watched.values()].map(({ watch }) => watch));
  let enrolled = false;
  let latenessDueMs = 0;
  const startDue = async (stopping: AbortSignal): Promise<void> => {
    if (!enrolled) for (const { id, watch } of watched.values()) await ctx.store.watches.enrol(id, watch.everyMs);
    enrolled = true;
    if (Date.now() >= latenessDueMs) {
      latenessDueMs = Date.now() + LATENESS_MS;
      for (const pipeline of watched.values()) await reportLateness(ctx, pipeline).catch(failed(pipeline.id));
    }
    for (const id of await ctx.store.watches.due()) {
      const pipeline = watched.get(id);
      if (!pipeline || rounds.has(id) || rounds.size >= MOST_ROUNDS_AT_ONCE || !mayBegin(Date.now())) continue;
      const turn = takeTurn(ctx, pipeline, stopping).catch(failed(id));
      rounds.set(
        id,
        turn.finally(() => rounds.delete(id)),
      );
    }
  };
  const polling = repeat(ctx, "check", POLL_MS, startDue, RETRY_MS);

  return {
    stop: async () => {
      await polling.stop();
      await Promise.all(rounds.values());
    },
  };
}
