import net from "node:net";
import { readEndpoints } from "@/lab/endpoints";
import { advertised, onKafkaFrames } from "@/lab/harness/fault-proxy";
import { LOOPBACK } from "@/lab/services/ports";
import { listen, type Listener } from "./listener";

export interface KafkaRequest {
  apiKey: number;
  version: number;
  bytes: Buffer;
}

export interface KafkaTap extends Listener {
  requests: KafkaRequest[];
}

/** Changes the frames that pass, to make the lab's broker behave as another does. A frame's size is put right afterwards. */
export interface Disguise {
  request?: (request: KafkaRequest) => Buffer;
  answer?: (bytes: Buffer, request: KafkaRequest) => Buffer;
}

function resized(frame: Buffer): Buffer {
  frame.writeInt32BE(frame.length - 4);
  return frame;
}

/**
 * Stands before the lab's broker and keeps every request. A client goes on to whatever address the broker advertises,
 * so the tap puts its own in that place.
 */
export async function tapKafka(disguise: Disguise = {}): Promise<KafkaTap> {
  const brokerPort = Number(readEndpoints().kafka.brokers[0]?.split(":")[1]);
  const real = advertised(brokerPort);
  const requests: KafkaRequest[] = [];
  const server = net.createServer({ noDelay: true }, (client) => {
    const broker = net.connect({ host: LOOPBACK, port: brokerPort, noDelay: true });
    broker.on("error", () => undefined).on("close", () => client.destroy());
    client.on("close", () => broker.destroy());
    const unanswered: KafkaRequest[] = [];
    onKafkaFrames(client, (bytes) => {
      const request = { apiKey: bytes.readInt16BE(4), version: bytes.readInt16BE(6), bytes };
      requests.push(request);
      unanswered.push(request);
      broker.write(resized(disguise.request?.(request) ?? bytes));
    });
    onKafkaFrames(broker, (bytes) => {
      for (let at = bytes.indexOf(real); at >= 0; at = bytes.indexOf(real, at + 1)) {
        advertised(listener.port).copy(bytes, at);
      }
      const request = unanswered.shift();
      client.write(resized((request && disguise.answer?.(bytes, request)) ?? bytes));
    });
  });
  const listener = await listen(server);
  return { ...listener, requests };
}
