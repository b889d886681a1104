// A stand-in for canal-adapter with one destination and one Elasticsearch mapping: its polling loop and its REST status.
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { kafkaClient } from "../clients/kafka";
import { SearchServer } from "../clients/search-server";
import { LOOPBACK } from "../services/ports";
import { ACKNOWLEDGED, AdapterLog, SYNC_FAILED } from "./canal-log";
import { adapterSettingsSchema, type FlatMessage } from "./canal-settings";
import { IndexWriter } from "./canal-writer";

/** The real adapter waits 500 ms. */
const RETRY_PAUSE_MS = 50;

const settings = adapterSettingsSchema.parse(JSON.parse(z.string().parse(process.argv[2])));
const { topic, index } = settings;
const attempts = settings.retries === -1 ? Infinity : Math.max(1, settings.retries);
const log = new AdapterLog(settings.logFile, settings.timezone);
const search = new SearchServer(settings.searchUrl, settings.searchLogin);
const writer = new IndexWriter(settings, search, log);
const timing = { sessionTimeout: 60_000, heartbeatInterval: 3000, maxWaitTimeInMs: 100 };
const consumer = kafkaClient(settings.brokers).consumer({
  groupId: settings.group,
  allowAutoTopicCreation: false,
  ...timing,
});
let status: "on" | "off" = "on";

function turn(to: typeof status): void {
  status = to;
  if (to === "off") consumer.pause([{ topic }]);
  else consumer.resume([{ topic }]);
}

async function answer(request: string): Promise<object | undefined> {
  if (request === "GET /destinations") return [{ destination: topic, status }];
  if (request === `GET /syncSwitch/${topic}`) return { status };
  if (request === `GET /count/es7/${index}.yml`) return { esIndex: index, count: await search.count(index) };
  const to = (["on", "off"] as const).find((value) => request === `PUT /syncSwitch/${topic}/${value}`);
  if (to === undefined) return undefined;
  turn(to);
  return { code: 20000, message: to };
}

log.write("start", "INFO", "loader", "Load canal adapter: es7 succeed");
log.write("start", "INFO", "loader", `Start adapter for canal-client mq topic: ${topic}-${settings.group} succeed`);
log.write("poll", "INFO", "processor", `=============> Start to connect destination: ${topic} <=============`);
await consumer.connect();
await consumer.subscribe({ topic, fromBeginning: true });
log.write("poll", "INFO", "processor", `=============> Subscribe destination: ${topic} succeed <=============`);

await consumer.run({
  autoCommit: false,
  eachBatchAutoResolve: false,
  async eachBatch(poll) {
    const { partition, messages } = poll.batch;
    const flat = messages.map(({ value }) => JSON.parse(String(value)) as FlatMessage);
    const acknowledge = async (): Promise<void> => {
      poll.resolveOffset(poll.batch.lastOffset());
      await consumer.commitOffsets([{ topic, partition, offset: String(BigInt(poll.batch.lastOffset()) + 1n) }]);
    };
    for (let attempt = 1; status === "on" && poll.isRunning(); attempt++) {
      if (await writer.sync(flat)) return acknowledge();
      if (attempt < attempts) {
        log.write("poll", "ERROR", "processor", `${SYNC_FAILED} Error sync and rollback, execute times: ${attempt}`);
        await Promise.all([sleep(RETRY_PAUSE_MS), poll.heartbeat()]);
      } else if (settings.terminateOnException) {
        log.write("poll", "ERROR", "processor", "Retry fail, turn switch off and abort data transfer.");
        log.write("poll", "ERROR", "processor", `finish turn off switch of destination:${topic}`);
        turn("off");
      } else {
        // The real adapter logs after its commit. This way round, whoever has seen the commit finds the line.
        log.write("poll", "ERROR", "processor", ACKNOWLEDGED);
        return acknowledge();
      }
    }
  },
});

http
  .createServer(({ method = "", url = "" }, response) => {
    console.log(`${method} ${url}`);
    const send = (code: number, body: object): void => {
      response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
    };
    answer(`${method} ${url}`).then(
      (body) => {
        send(body ? 200 : 404, body ?? { status: 404, error: "Not Found", path: url });
      },
      (error: unknown) => {
        send(500, { status: 500, error: "Internal Server Error", message: String(error) });
      },
    );
  })
  .listen(settings.port, LOOPBACK);

process.once("SIGTERM", () => void consumer.disconnect().finally(() => process.exit()));
