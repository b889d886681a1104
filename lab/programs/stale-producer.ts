import { spawn, type ChildProcessByStdio } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import readline from "node:readline";
import type { Readable, Writable } from "node:stream";
import type { ProducerRecord, RecordMetadata } from "kafkajs";
import { z } from "zod";
import { LAB_SOURCE_DIR, PROJECT_DIR } from "../paths";

const answerSchema = z.union([z.object({ baseOffset: z.string() }), z.object({ error: z.string() })]);

/** The producer gave a record up. The message is the broker's error. */
export class Dropped extends Error {}

/** Hands records to the stale producer's process, for one partition at a time. */
export class StaleProducer {
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  private readonly answers: AsyncIterator<string>;
  private readonly exited: Promise<unknown>;

  constructor(topic: string, brokers: string[]) {
    const script = path.join(LAB_SOURCE_DIR, "programs", "stale-producer-main.ts");
    const args = ["--import", "tsx", script, topic, ...brokers];
    this.child = spawn(process.execPath, args, { cwd: PROJECT_DIR, stdio: ["pipe", "pipe", "inherit"] });
    this.exited = once(this.child, "exit");
    this.answers = readline.createInterface(this.child.stdout)[Symbol.asyncIterator]();
  }

  async send({ topic, messages }: ProducerRecord): Promise<RecordMetadata[]> {
    const partition = messages[0]?.partition ?? 0;
    this.child.stdin.write(`${JSON.stringify({ partition, messages })}\n`);
    const line = await this.answers.next();
    if (line.done) throw new Error("The stale producer has ended.");
    const answer = answerSchema.parse(JSON.parse(line.value));
    if ("error" in answer) throw new Dropped(answer.error);
    return [{ topicName: topic, partition, errorCode: 0, ...answer }];
  }

  async stop(): Promise<void> {
    this.child.kill();
    await this.exited;
  }
}
