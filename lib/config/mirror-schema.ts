import type { z } from "zod";
import type { KafkaConnection } from "@/lib/model/connections";
import type { Mirror } from "@/lib/model/mirror";
import type { KeyPath, Mistake } from "./mistake";
import type { Keys } from "./keys";
import { section } from "./values";

export const mirror = section("mirror: { to: standby, sourceAlias: A }", {});

/** The rules that span the pipeline's keys, before validation. */
export function checkMirror(_path: KeyPath, _pipeline: Keys): Mistake[] {
  return [];
}

export function buildMirror(_entry: z.output<typeof mirror>, _cluster: (name: string) => KafkaConnection): Mirror {
  throw new Error("TODO");
}
