import fs from "node:fs";

/** As logback shortens the names to 56 characters. */
const LOGGERS = {
  loader: "c.a.o.canal.adapter.launcher.loader.CanalAdapterLoader",
  processor: "c.a.otter.canal.adapter.launcher.loader.AdapterProcessor",
  sync: "c.a.o.canal.client.adapter.es.core.service.ESSyncService",
  connection: "c.a.otter.canal.client.adapter.es7x.support.ESConnection",
};

const ADAPTER = "com.alibaba.otter.canal.client.adapter";
const PROCESSOR = "com.alibaba.otter.canal.adapter.launcher.loader.AdapterProcessor";
const frame = (type: string, method: string, line: number): string =>
  `\tat ${type}.${method}(${/(\w+)(\$\w+)?$/.exec(type)?.[1] ?? ""}.java:${line})`;
const template = (method: string, line: number): string => frame(`${ADAPTER}.es7x.support.ES7xTemplate`, method, line);
const service = (method: string, line: number): string =>
  frame(`${ADAPTER}.es.core.service.ESSyncService`, method, line);

const COMMIT = [
  frame(`${ADAPTER}.es7x.support.ESConnection$ES7xBulkResponse`, "processFailBulkResponse", 74),
  template("commit", 180),
];
const WORKER = [
  frame(`${ADAPTER}.es.core.ESAdapter`, "sync", 88),
  frame(PROCESSOR, "batchSync", 139),
  frame(PROCESSOR, "lambda$null$1", 97),
  frame("java.util.concurrent.FutureTask", "run", 266),
  frame("java.lang.Thread", "run", 750),
];
const thrown = (message: string): string => `java.lang.RuntimeException: ${message}`;

/** The message and stack trace of a bulk that failed when it was sent at the end of a batch. */
export function failureAtBatchEnd(message: string): string {
  return [message, thrown(message), ...COMMIT, service("commit", 875), ...WORKER].join("\n");
}

/** The same of a bulk that was sent in the middle of a message, because it was full. */
export function failureAtRow(message: string, operation: string): string {
  const outer = [thrown(message), thrown(thrown(message)), service("sync", 116), service("sync", 64), ...WORKER];
  const cause = [`Caused by: ${thrown(message)}`, ...COMMIT, template("commitBulk", 330), template(operation, 89)];
  return [...outer, ...cause, service(operation, 139), service("sync", 99), "\t... 11 common frames omitted"].join(
    "\n",
  );
}

export const SYNC_FAILED = "Outer adapter sync failed! ";
export const ACKNOWLEDGED: string = [
  `${SYNC_FAILED} Error sync but ACK!`,
  thrown(SYNC_FAILED),
  frame(PROCESSOR, "lambda$writeOut$3", 118),
  frame(PROCESSOR, "writeOut", 90),
  frame(PROCESSOR, "process", 204),
].join("\n");

const THREADS = { start: "main", poll: "Thread-4", worker: "pool-3-thread-1" };

/** Writes lines in the layout of canal-adapter's logback.xml. */
export class AdapterLog {
  private readonly clock: Intl.DateTimeFormat;

  constructor(
    private readonly file: string,
    timeZone: string,
  ) {
    const date = { year: "numeric", month: "2-digit", day: "2-digit" } as const;
    const time = { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 } as const;
    this.clock = new Intl.DateTimeFormat("sv-SE", { timeZone, ...date, ...time });
  }

  write(
    thread: keyof typeof THREADS,
    level: "TRACE" | "DEBUG" | "INFO" | "ERROR",
    logger: keyof typeof LOGGERS,
    message: string,
  ): void {
    const time = this.clock.format(Date.now()).replace(",", ".");
    fs.appendFileSync(this.file, `${time} [${THREADS[thread]}] ${level.padEnd(5)} ${LOGGERS[logger]} - ${message}\n`);
  }
}
