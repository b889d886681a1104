import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import readline from "node:readline";
import type { Producer, RecordMetadata } from "kafkajs";
import { expectation, withNeverProduced } from "../../harness/expectation";
import { encodeOrder, orders } from "../../harness/orders";
import type { Pipeline } from "../../harness/pipeline";
import type { Scenario } from "../../harness/scenario";
import { confirmFates, observeFates } from "../../harness/truth";
import { LAB_SOURCE_DIR, PROJECT_DIR } from "../../paths";

const BUFFER_SIZE = 20;
const LEFT_IN_BUFFER = 13;

/** Hands the producer two full buffers and part of a third, then kills it. Gives the ids that it still held. */
async function killWithBuffer(pipeline: Pipeline): Promise<string[]> {
  const script = path.join(LAB_SOURCE_DIR, "programs", "buffering-producer-main.ts");
  const args = ["--import", "tsx", script, pipeline.names.topic, String(BUFFER_SIZE)];
  const child = spawn(process.execPath, args, { cwd: PROJECT_DIR, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const answers = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
  const send: Producer["send"] = async ({ messages }) => {
    const acks: RecordMetadata[] = [];
    for (const message of messages) {
      child.stdin.write(`${JSON.stringify(message)}\n`);
      acks.push(...(JSON.parse(String((await answers.next()).value)) as RecordMetadata[]));
    }
    return acks;
  };
  try {
    await pipeline.produce(orders(BUFFER_SIZE), undefined, { send });
    await pipeline.produce(orders(BUFFER_SIZE), undefined, { send });
    const held = orders(LEFT_IN_BUFFER);
    const messages = held.map((order) => ({ key: order.id, value: encodeOrder(order, Date.now()) }));
    assert.deepEqual(await send({ topic: pipeline.names.topic, messages }), []);
    return held.map(({ id }) => id);
  } finally {
    child.kill("SIGKILL");
    await exited;
  }
}

export const producerBufferLost: Scenario = {
  name: "producer-buffer-lost",
  summary: "A producer is killed with the last 13 of 53 records in its buffer",
  async stage(bench) {
    const pipeline = await bench.pipeline();
    let held: string[] = [];
    const window = await pipeline.window(async () => {
      held = await killWithBuffer(pipeline);
      await pipeline.settle();
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});

    const ids = [...fates.map(({ record }) => record.id), ...held];
    const answer = (phrases: string[]) =>
      withNeverProduced(
        expectation(pipeline, fates, {
          outcome: "rows-missing",
          blamed: "upstream",
          stages: { connector: "ok", offsets: "ok", insert: "ok" },
          findings: [{ stage: "upstream", rule: "upstream.short", phrases }],
        }),
        held.length,
      );
    const tail = answer([`the last ${LEFT_IN_BUFFER}`, "buffer", held[6] ?? ""]);
    const variant = { identity: true };
    return {
      pipeline,
      window,
      cases: [
        { name: "ids", variant, upstream: { ids }, expected: tail },
        { name: "ids-newest-first", variant, upstream: { ids: ids.toReversed() }, expected: tail },
        { name: "count", variant, upstream: { count: ids.length }, expected: answer(["never reached"]) },
      ],
    };
  },
};
