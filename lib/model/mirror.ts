import type { KafkaConnection } from "./connections";

/** One MirrorMaker 2 flow. The pipeline's own cluster is one of its ends. */
export interface MirrorFlow {
  /** `out`: the pipeline's topic is copied to the other cluster. `in`: it is itself the copy. */
  direction: "out" | "in";
  sourceAlias: string;
}

export interface Mirror extends MirrorFlow {
  /** The flow's other end. */
  connection: KafkaConnection;
}

/** Without the connection, for a scope. */
export function flowOf({ direction, sourceAlias }: Mirror): MirrorFlow {
  return { direction, sourceAlias };
}
