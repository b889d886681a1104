import type { RiskReview } from "@/lib/model/risk";
import type { Run } from "@/lib/model/run";

export const EXIT = { ok: 0, problem: 1, usage: 2, cannotTell: 3, cancelled: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export function exitCodeOf({ outcome, stages }: Pick<Run, "outcome" | "stages">): ExitCode {
  if (outcome === "cannot-tell") return EXIT.cannotTell;
  const isClear = outcome === "all-accounted-for" && stages.every((stage) => stage.status !== "failing");
  return isClear ? EXIT.ok : EXIT.problem;
}

export function exitCodeOfReview({ checks }: Pick<RiskReview, "checks">): ExitCode {
  if (checks.some(({ status }) => status === "high" || status === "medium")) return EXIT.problem;
  return checks.some(({ status }) => status === "unknown") ? EXIT.cannotTell : EXIT.ok;
}

/** Fires at Ctrl-C or SIGTERM. The handlers stay, because npm passes on a Ctrl-C that has already arrived. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => {
    controller.abort();
  };
  process.on("SIGINT", stop).on("SIGTERM", stop);
  return controller.signal;
}

/** The only argument of a process that `serve` starts to make its runs. It is no command for people. */
export const AS_RUNNER = "--as-runner";
