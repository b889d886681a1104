import type { Variant } from "./config-file";
import type { Lab } from "./connections";
import type { Expectation } from "./expectation";
import type { Names, Pipeline, PipelineOptions, TimeWindow } from "./pipeline";

/** What a scenario works with. */
export interface Bench {
  lab: Lab;
  /** False where nothing may go on producing after the injection. */
  keepFlowing: boolean;
  /** Creates a running pipeline, whose connector is removed at cleanup. */
  pipeline: (options?: PipelineOptions) => Promise<Pipeline>;
  /** Registers work for cleanup, which also runs when the injection fails. Kafka connections are closed by then. */
  onCleanup: (work: () => Promise<unknown>) => void;
}

export interface Case {
  name: string;
  variant: Variant;
  /** The whole config, for a pipeline that the variants cannot describe. */
  config?: { connections: object; pipeline: object };
  /** More arguments for `investigate`. */
  flags?: string[];
  /** What upstream says that it sent in the window. */
  upstream?: { ids: string[] } | { count: number };
  /** The table that the config names, if not the one that holds the rows. */
  table?: string;
  expected: Expectation;
  /** Checks the traces that an investigation left on the servers, and returns what is wrong with them. */
  audit?: () => Promise<string[]>;
}

/** For a fault that the logs alone account for exactly. */
export function withAndWithoutIdentity(expected: Expectation): [Case, Case] {
  return [
    { name: "identity", variant: { identity: true }, expected },
    { name: "no-identity", variant: { identity: false }, expected },
  ];
}

export interface Staged<Subject extends { names: Names } = Pipeline> {
  pipeline: Subject;
  window: TimeWindow;
  cases: [Case, ...Case[]];
}

export interface Scenario<Subject extends { names: Names } = Pipeline> {
  name: string;
  summary: string;
  /** It damages what all pipelines share, so nothing else may be injected or investigated meanwhile. */
  exclusive?: boolean;
  /** It needs replicas or asynchronous inserts, which not every ClickHouse in the lab has. */
  wholeServer?: boolean;
  /** Servers that it needs besides the lab's own. They are started on first use, and stay until the lab stops. */
  needs?: { name: string; ensure: () => Promise<unknown> };
  /** Causes the fault, and throws unless the servers show that it happened. */
  stage: (bench: Bench) => Promise<Staged<Subject>>;
}

export type AnyScenario = Scenario<{ names: Names }>;
