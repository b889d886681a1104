import path from "node:path";
import type { Pipeline } from "../harness/pipeline";
import { LAB_SOURCE_DIR, labPath } from "../paths";
import { servicePid, startService, stopService } from "../services/processes";
import { waitFor } from "../wait";
import type { ConsumerSettings } from "./settings";

/** Without a deduplication window, which would hide a batch that is written twice. */
export const PLAIN_TABLE = "ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY id";

/** The consumer of a pipeline that has no connector, in a process of its own so that it can really be killed. */
export class PlainConsumer {
  private readonly service: string;

  constructor(
    private readonly pipeline: Pipeline,
    private readonly order: ConsumerSettings["order"] = "write-first",
  ) {
    this.service = `consumer-${pipeline.names.topic}`;
  }

  async start(dieAtKey?: string): Promise<void> {
    const { lab, names, qualifiedTable: table } = this.pipeline;
    const { topic, group } = names;
    const settings: ConsumerSettings = { ...lab.endpoints.kafka, topic, group, table, order: this.order, dieAtKey };
    const args = ["--import", "tsx", path.join(LAB_SOURCE_DIR, "programs", "plain-consumer-main.ts")];
    await startService(this.service, process.execPath, [...args, JSON.stringify(settings)], { LAB_DIR: labPath() });
  }

  async untilDead(): Promise<void> {
    await waitFor(`${this.service} to die`, () => servicePid(this.service) === undefined);
  }

  stop(): Promise<void> {
    return stopService(this.service);
  }
}
