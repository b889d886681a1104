import type { Run } from "@/lib/model/run";
import type { RunHeader, RunStatus, RunSummary } from "@/lib/model/run-state";
import { newId } from "./ids";
import type { RunRow } from "./tables";

/** Far above the heartbeat's period, because on the command line a large diagnosis holds the event loop for seconds. */
export const STALE_AFTER_MS = 90_000;

export function newRow(header: RunHeader): RunRow {
  const startedAt = new Date(header.startedAt).toISOString();
  return {
    id: header.id,
    pipeline: header.pipeline,
    window_from: header.window.from,
    window_to: header.window.to,
    timezone: header.timezone,
    origin: header.recorded ? "recorded" : "local",
    status: "running",
    started_at: startedAt,
    updated_at: startedAt,
    progress: null,
    error: null,
    result: null,
    copy_id: newId(),
  };
}

export function finishedColumns(run: Run): Pick<RunRow, "status" | "updated_at" | "progress" | "result"> {
  const result: RunSummary["result"] = {
    outcome: run.outcome,
    headline: run.verdict.headline,
    accounting: run.accounting,
    stages: run.stages.map(({ id, status }) => ({ id, status })),
  };
  const endedAt = new Date(run.finishedAt).toISOString();
  return { status: "finished", updated_at: endedAt, progress: null, result: JSON.stringify(result) };
}

export function headerOf(row: RunRow): RunHeader {
  return {
    id: row.id,
    pipeline: row.pipeline,
    window: { from: row.window_from, to: row.window_to },
    timezone: row.timezone,
    startedAt: row.started_at,
    recorded: row.origin === "recorded",
  };
}

/** Staleness is worked out on reading and never stored, so a process that was only suspended can still finish. */
export function statusOf(row: RunRow): RunStatus {
  const isStale = row.status === "running" && Date.now() - Date.parse(row.updated_at) > STALE_AFTER_MS;
  return isStale ? "interrupted" : row.status;
}

export function summaryOf(row: RunRow): RunSummary {
  const result = row.result === null ? null : (JSON.parse(row.result) as RunSummary["result"]);
  return { ...headerOf(row), status: statusOf(row), result };
}
