import type { AdapterLog } from "@/lib/model/adapter-log";
import type { LogQuestion } from "./file-summary";
import { readLogs, type LogFile } from "./read-logs";

/** 09:00 to 10:00 on the log's clock. */
export const QUESTION: LogQuestion = {
  destinations: ["works"],
  index: "works",
  timezone: "Asia/Shanghai",
  fromMs: Date.parse("2026-12-24T01:00:00Z"),
  toMs: Date.parse("2026-12-24T02:00:00Z"),
};

export const instant = (time: string): number => Date.parse(`2026-12-24T${time}+08:00`);

const PROCESSOR = "c.a.otter.canal.adapter.launcher.loader.AdapterProcessor";
const SYNC = "c.a.o.canal.client.adapter.es.core.service.ESSyncService";
const TEMPLATE = "\tat com.alibaba.otter.canal.client.adapter.es7x.support.ES7xTemplate";

export const refusal = (type: string, reason: string): string =>
  `ElasticsearchException[Elasticsearch exception [type=${type}, reason=${reason}]]`;
export const NOT_AN_OBJECT: string = refusal(
  "mapper_parsing_exception",
  "object mapping for [studentJson] tried to parse field [studentJson] as object, but found a concrete value",
);

export function line(time: string, thread: string, level: string, logger: string, message: string): string {
  return `2026-12-24 ${time}.000 [${thread}] ${level.padEnd(5)} ${logger} - ${message}\n`;
}

/** The lines of one destination, which has threads of its own. */
export class Lines {
  constructor(
    private readonly destination = "works",
    private readonly index = destination,
  ) {}

  poll(time: string, level: string, message: string): string {
    return line(time, `Thread-${this.destination}`, level, PROCESSOR, message);
  }

  worker(time: string, level: string, message: string, logger: string = PROCESSOR): string {
    return line(time, `pool-${this.destination}-thread-1`, level, logger, message);
  }

  start(time: string, outcome = "succeed"): string {
    const level = outcome === "failed" ? "ERROR" : "INFO";
    const loaded = line(time, "main", level, "c.a.o.CanalAdapterLoader", `Load canal adapter: es7 ${outcome}`);
    return loaded + this.poll(time, "INFO", `=============> Subscribe destination: ${this.destination} succeed <=====`);
  }

  message(time: string, row: object = { id: "1", title: "作品" }): string {
    const dml = { data: [row], database: "shop", destination: this.destination, es: 1798074000000, groupId: "g1" };
    return this.worker(time, "DEBUG", `DML: ${JSON.stringify(dml)} \nAffected indexes: ${this.index} `, SYNC);
  }

  /** An attempt that fails when its bulk is sent at the end of the batch. */
  fails(time: string, error: string = NOT_AN_OBJECT): string {
    const said = `ES sync commit error ${error}`;
    const trace = `java.lang.RuntimeException: ${said}\n${TEMPLATE}.commit(ES7xTemplate.java:175) ~[na:na]`;
    return this.message(time) + this.worker(time, "ERROR", `${said}\n${trace}`);
  }

  /** An attempt that fails at its first row, because that fills the bulk. */
  failsFull(time: string, data = "{id=1}"): string {
    const dml = `Dml{destination='${this.destination}', database='shop', table='works', type='INSERT', es=1, ts=1, sql='', data=[${data}], old=null}`;
    const said = `java.lang.RuntimeException: ES sync commit error ${NOT_AN_OBJECT}`;
    return (
      this.worker(time, "ERROR", `sync error, es index: ${this.index}, DML : ${dml}`, SYNC) +
      this.worker(time, "ERROR", `${said}\nCaused by: ${said}\n${TEMPLATE}.commitBulk(ES7xTemplate.java:343) ~[na:na]`)
    );
  }

  retries(time: string): string {
    return this.poll(time, "ERROR", "Outer adapter sync failed!  Error sync and rollback, execute times: 1");
  }

  givesUp(time: string): string {
    return this.poll(time, "ERROR", "Outer adapter sync failed!  Error sync but ACK!");
  }

  lostBatch(time: string, error?: string): string {
    return this.fails(time, error) + this.retries(time) + this.fails(time, error) + this.givesUp(time);
  }
}

export const works: Lines = new Lines();

/** A bulk that is poisoned before the window, and full in it. */
export const INCIDENT: string = [
  works.start("08:00:00"),
  works.lostBatch("08:10:00"),
  works.lostBatch("09:00:00"),
  works.failsFull("09:30:00"),
  works.givesUp("09:30:00"),
  works.failsFull("09:59:59"),
  works.givesUp("09:59:59"),
].join("");

export function fileOf(content: string | Uint8Array, name = "adapter.log"): LogFile {
  return new File([typeof content === "string" ? content : Uint8Array.from(content)], name);
}

export function read(...contents: (string | Uint8Array)[]): Promise<AdapterLog> {
  return readLogs(
    contents.map((content) => fileOf(content)),
    QUESTION,
  );
}
