import { clusterOf, type KafkaCluster, type KafkaConnection } from "./connections";

/** One MirrorMaker 2 flow. The pipeline's own cluster is one of its ends, and `brokers` are the other's. */
export interface MirrorFlow extends KafkaCluster {
  /** `out`: the pipeline's topic is copied to the other cluster. `in`: it is itself the copy. */
  direction: "out" | "in";
  sourceAlias: string;
  /** Needed only to find the offset syncs on the source. */
  targetAlias: string | null;
  naming: "default" | "identity";
  separator: string;
  /** Null where the config names none. */
  groups: string[] | null;
}

export interface Mirror extends Omit<MirrorFlow, keyof KafkaCluster> {
  /** The flow's other end. */
  connection: KafkaConnection;
}

/** Without the connection, for a scope. */
export function flowOf({ connection, ...flow }: Mirror): MirrorFlow {
  return { ...flow, ...clusterOf(connection) };
}

type Naming = Pick<MirrorFlow, "direction" | "sourceAlias" | "naming" | "separator">;

/** The topic's name on each cluster. Null where the pipeline's topic is said to be a copy, and is not named like one. */
export function topicsOf(flow: Naming, own: string): { source: string; target: string } | null {
  const prefix = flow.naming === "identity" ? "" : flow.sourceAlias + flow.separator;
  if (flow.direction === "out") return { source: own, target: prefix + own };
  return own.startsWith(prefix) && own !== prefix ? { source: own.slice(prefix.length), target: own } : null;
}
