// A producer that tells its caller "sent" as soon as a record is in its buffer, and flushes only a full buffer.
import readline from "node:readline";
import type { Message } from "kafkajs";
import { withLab } from "../harness/connections";

const [topic = "", bufferSize = ""] = process.argv.slice(2);

await withLab(async ({ producer }) => {
  const buffer: Message[] = [];
  for await (const line of readline.createInterface(process.stdin)) {
    const message = JSON.parse(line) as Message;
    buffer.push(message);
    const acks = buffer.length < Number(bufferSize) ? [] : await producer.send({ topic, messages: buffer.splice(0) });
    console.log(JSON.stringify(acks));
  }
});
