import net from "node:net";
import { readEndpoints } from "@/lab/endpoints";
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

function onFrames(socket: net.Socket, take: (frame: Buffer) => void): void {
  let buffered = Buffer.alloc(0);
  socket.on("data", (chunk: Buffer) => {
    buffered = Buffer.concat([buffered, chunk]);
    while (buffered.length >= 4 && buffered.length >= 4 + buffered.readInt32BE()) {
      const end = 4 + buffered.readInt32BE();
      take(buffered.subarray(0, end));
      buffered = buffered.subarray(end);
    }
  });
}

/** How Metadata and FindCoordinator spell a broker's address, in every version. */
function advertised(port: number): Buffer {
  const bytes = Buffer.concat([Buffer.from(LOOPBACK), Buffer.alloc(4)]);
  bytes.writeInt32BE(port, LOOPBACK.length);
  return bytes;
}

/**
 * Stands before the lab's broker and keeps every request. A client goes on to whatever address the broker advertises,
 * so the tap puts its own in that place.
 */
export async function tapKafka(): Promise<KafkaTap> {
  const brokerPort = Number(readEndpoints().kafka.brokers[0]?.split(":")[1]);
  const real = advertised(brokerPort);
  const requests: KafkaRequest[] = [];
  const server = net.createServer({ noDelay: true }, (client) => {
    const broker = net.connect({ host: LOOPBACK, port: brokerPort, noDelay: true });
    broker.on("error", () => undefined).on("close", () => client.destroy());
    client.on("close", () => broker.destroy());
    onFrames(client, (bytes) => {
      requests.push({ apiKey: bytes.readInt16BE(4), version: bytes.readInt16BE(6), bytes });
      broker.write(bytes);
    });
    onFrames(broker, (bytes) => {
      for (let at = bytes.indexOf(real); at >= 0; at = bytes.indexOf(real, at + 1)) {
        advertised(listener.port).copy(bytes, at);
      }
      client.write(bytes);
    });
  });
  const listener = await listen(server);
  return { ...listener, requests };
}
