import type { KafkaConnection } from "./connections";

/** How a command to paste reaches a cluster. It holds no credential. */
export interface KafkaCluster {
  brokers: string;
  clientFile?: string;
}

export function clusterOf({ brokers, clientFile }: KafkaConnection): KafkaCluster {
  return { brokers: brokers.join(","), ...(clientFile !== undefined && { clientFile }) };
}
