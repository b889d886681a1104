import { compareRuns } from "@/lib/incidents/compare";
import { firstLossIn } from "@/lib/incidents/timeline";
import { eventBy, newIncident } from "@/lib/incidents/verbs/change";
import { loadIncident } from "@/lib/incidents/verbs/read";
import type { Member } from "@/lib/model/actor";
import { distinct } from "@/lib/model/grouping";
import { INCIDENT_LIMITS } from "@/lib/model/incident";
import type { Pipeline } from "@/lib/model/pipeline";
import type { Trail } from "@/lib/model/request";
import type { Run } from "@/lib/model/run";
import type { Check, WatchSettings } from "@/lib/model/watch";
import type { PendingAction, WatchState } from "@/lib/model/watch-state";
import { withinHeap } from "@/lib/pipelines/heap";
import { launch } from "@/lib/runs/verbs/launch";
import { audit } from "@/lib/service/access";
import { logOf, type ServiceContext } from "@/lib/service/context";
import { resultsOf } from "@/lib/service/find";
import { newId } from "@/lib/store/ids";
import type { Lease } from "@/lib/store/watches";
import { clip } from "@/lib/wording/count";
import { formatInstant } from "@/lib/wording/time";
import { advance, withIncidentsResolved, type Checked } from "../advance";
import {
  firstState,
  nextWindow,
  queuesOf,
  searchedMsOf,
  withNeighboursJoined,
  type Rules,
  type Task,
} from "../schedule";
import { raiseAlert, raiseCondition } from "./raise-alert";

// Each incident keeps room for the run that shows each of its windows repaired.
const MOST_LOSSES_PER_INCIDENT = INCIDENT_LIMITS.runs / 2;

export type Watched = Pipeline & { watch: WatchSettings };

/** One pipeline's turn: the time since the last check, then the windows that are still open. */
export class Round {
  readonly #startedMs = Date.now();
  readonly #rules: Rules;
  #state: WatchState;

  constructor(
    private readonly ctx: ServiceContext,
    private readonly pipeline: Watched,
    private readonly lease: Lease,
    stored: WatchState | null,
    /** Fires when the server stops, or the lease is lost. */
    private readonly signal: AbortSignal,
  ) {
    this.#rules = { ...pipeline.watch, maxRecords: withinHeap(pipeline.limits).maxRecords };
    this.#state = stored ?? firstState(pipeline.watch, this.#startedMs);
  }

  get nextMs(): number {
    return this.#startedMs + this.#rules.everyMs;
  }

  async make(): Promise<void> {
    // An incident that a killed server had yet to open would otherwise pass for a closed one.
    if (this.#state.pendingActions.length > 0) await this.#save(this.#state);
    if (this.#state.pendingActions.length === 0) this.#state = await this.#lessCleared();
    // Also fixes where a new watch begins, should its first check not end.
    await this.#save(withNeighboursJoined(await this.#lessResolved(), this.#rules));
    for (let task; (task = nextWindow(this.#state, this.#rules, this.#startedMs));) await this.#check(task);
    for (const queue of queuesOf(this.#state, this.#rules, this.#startedMs)) {
      for (const task of queue) {
        await this.#check(task);
        const after = this.#state.open.find(({ window }) => window.from === task.window.from);
        const wasSplit = after?.window.to !== task.window.to;
        const gotNowhere = after && !wasSplit && (after.undecided !== null || task.again?.undecided === null);
        // New records come before a backlog of old ones.
        if (gotNowhere || Date.now() >= this.nextMs) break;
      }
    }
  }

  /** Its alerts were ended if the pipeline was not watched for a while, and what still holds must call again. */
  async #lessCleared(): Promise<WatchState> {
    const { conditions = [], alert } = this.#state;
    if (conditions.length === 0 && !alert) return this.#state;
    const open = (await this.ctx.store.alerts.openConditions()).filter(({ pipeline }) => pipeline === this.pipeline.id);
    return {
      ...this.#state,
      conditions: conditions.filter((one) => open.some(({ thread }) => thread === `${this.pipeline.id}/${one}`)),
      alert: open.some(({ event }) => event === "cannot-tell") ? alert : null,
    };
  }

  async #lessResolved(): Promise<WatchState> {
    const resolved = [];
    for (const id of distinct(this.#state.open.flatMap(({ loss }) => (loss ? [loss.incidentId] : [])))) {
      if (((await this.ctx.store.incidents.header(id))?.status ?? "resolved") === "resolved") resolved.push(id);
    }
    return withIncidentsResolved(this.#state, resolved, this.#startedMs);
  }

  async #check(task: Task): Promise<void> {
    const { ctx, pipeline, signal } = this;
    signal.throwIfAborted();
    const startedMs = Date.now();
    const request = {
      pipeline,
      window: task.window,
      upstream: null,
      edges: task.edges ?? undefined,
      searchedMs: searchedMsOf(task),
      isCheck: true,
    };
    const { id: runId, done, trail: left } = await launch(ctx, request, { signal });
    const [ended, trail = { seen: null, kept: [] }] = await Promise.all([done, left]);
    signal.throwIfAborted();
    const run = ended.status === "finished" ? ended.run : null;
    const facts = { repair: await this.#repair(task, run), joinable: await this.#joinable(task) };
    const checked = {
      task,
      runId,
      run,
      seen: trail.seen,
      searchedMs: trail.searchedMs,
      startedMs,
      nowMs: Date.now(),
      spareId: newId(),
      ...facts,
    };
    const { state, check } = advance(this.#state, checked, this.#rules);
    const fields = { pipeline: pipeline.id, run: runId, ...task.window, again: task.again !== null };
    logOf(ctx).info({ event: "check.end", ...fields, outcome: run?.outcome ?? ended.status }, "A check ended.");
    await this.#save(state, check, run ? trail.kept : []);
  }

  async #repair({ again }: Task, run: Run | null): Promise<Checked["repair"]> {
    const found = again?.loss && run ? await this.ctx.store.runs.state(again.loss.runId) : null;
    return run && found?.status === "finished" ? compareRuns(found.run, run) : null;
  }

  async #joinable({ again }: Task): Promise<string[]> {
    const { incidents } = this.ctx.store;
    const joinable = [];
    for (const id of distinct([again?.loss?.incidentId, this.#state.streak?.incidentId])) {
      const header = id === undefined ? null : await incidents.header(id);
      if (!header || header.status === "resolved") continue;
      if ((await incidents.runs(header.id)).length < MOST_LOSSES_PER_INCIDENT) joinable.push(header.id);
    }
    return joinable;
  }

  /** Pending actions are stored with the state that calls for them, and struck off once they are done. */
  async #save(state: WatchState, check: Check | null = null, kept: Trail["kept"] = []): Promise<void> {
    if (!(await this.ctx.store.watches.save(this.lease, state, check, kept))) {
      throw new Error("Another server has taken over this pipeline's checks.");
    }
    this.#state = state;
    if (state.pendingActions.length === 0) return;
    try {
      for (const action of state.pendingActions) await carryOutAction(this.ctx, this.pipeline.id, action);
    } catch (err) {
      const fields = { event: "check.failed", pipeline: this.pipeline.id, err };
      logOf(this.ctx).error(fields, "An incident or an alert could not be stored. It will be tried again.");
      return;
    }
    await this.#save({ ...state, pendingActions: [] });
  }
}

export const WATCHER: Member = { kind: "operator", name: "Watch", role: "investigator" };

/** Resolves an incident, or opens a resolved one again. Any other is left as it is. */
async function setStatus(ctx: ServiceContext, id: string, status: "open" | "resolved", text: string): Promise<void> {
  const event = await ctx.store.incidents.change(id, (now) =>
    (now.status === "resolved") === (status === "resolved")
      ? null
      : { header: { ...now, status, nextUpdateAt: null }, event: eventBy(WATCHER, "change", text) },
  );
  if (event) await audit(ctx, "incident.change", { kind: "incident", id }, event.text);
}

async function fileLoss(ctx: ServiceContext, pipeline: string, incidentId: string, runId: string): Promise<void> {
  const { incidents, runs } = ctx.store;
  const run = await runs.summary(runId);
  if (!run) return;
  // Someone who was looking at the dashboard may have been quicker.
  const holder = await incidents.holding(runId);
  const opened = await incidents.header(incidentId);
  if (opened && !holder) {
    // Someone may have resolved it since the check chose it, and a loss in a resolved incident would call nobody.
    await setStatus(ctx, incidentId, "open", "Set the status to Open, as a scheduled check found more rows missing.");
    await incidents.addRun(incidentId, runId);
  }
  if (!opened && !holder) {
    const event = eventBy(WATCHER, "opened", "Opened the incident, as a scheduled check found rows missing.");
    const [firstLoss] = (await resultsOf(ctx, [run])).flatMap(firstLossIn);
    const since = `${formatInstant(firstLoss?.at ?? run.window.from, run.timezone)} ${run.timezone}`;
    const title = clip(`${pipeline}: rows missing since ${since}`, INCIDENT_LIMITS.titleLength);
    const header = newIncident(incidentId, title, event);
    await incidents.create(header, [runId], event, () => new Error(`The run ${runId} was just put in an incident.`));
    await audit(ctx, "incident.open", { kind: "incident", id: incidentId });
  }
  // The key is the incident's, so a loss that joins one calls nobody again.
  const id = opened?.id ?? holder?.id ?? incidentId;
  await raiseAlert(ctx, { kind: "loss", key: id, pipeline, incidentId: id, runId });
}

/** Files a run that found some of the records back. Resolves the incident only if nothing in it is left missing, wrong or failing. */
async function fileRepair(ctx: ServiceContext, incidentId: string, runId: string): Promise<void> {
  const { incidents, runs } = ctx.store;
  const header = await incidents.header(incidentId);
  if (!header || !(await runs.summary(runId))) return;
  if ((await incidents.runs(incidentId)).length < INCIDENT_LIMITS.runs) await incidents.addRun(incidentId, runId);
  if ((await loadIncident(ctx, header)).briefing.standing !== "repaired") return;
  await setStatus(ctx, incidentId, "resolved", "Set the status to Resolved, as every missing row is back.");
}

export function carryOutAction(ctx: ServiceContext, pipeline: string, action: PendingAction): Promise<void> {
  if (action.kind === "loss") return fileLoss(ctx, pipeline, action.incidentId, action.runId);
  if (action.kind === "repair") return fileRepair(ctx, action.incidentId, action.runId);
  if (action.kind === "condition") return raiseCondition(ctx, pipeline, action);
  return raiseAlert(ctx, { ...action, pipeline });
}
