import { decompress as unzstd } from "fzstd";
import kafkajs from "kafkajs";
import snappy from "kafkajs-snappy";
import Connection from "kafkajs/src/network/connection.js";
import RequestQueue from "kafkajs/src/network/requestQueue/index.js";
import Decoder from "kafkajs/src/protocol/decoder.js";
import { decompress as unlz4 } from "lz4js";

const LARGEST_RESPONSE_BYTES = 128 * 2 ** 20;

export const NOT_KAFKA = "the answer is not Kafka's protocol";

const quiet = (): void => undefined;
export const silentLogger = {
  info: quiet,
  warn: quiet,
  error: quiet,
  debug: quiet,
  namespace: (): unknown => silentLogger,
};

let applied = false;

/** Mends what kafkajs 2.2.4 gets wrong for a reader. The changes hold for the whole process. */
export function patchKafkajs(): void {
  if (applied) return;
  applied = true;
  addCodecs();
  stopIdleTimer();
  survivePeersThatAreNotKafka();
  refuseImpossibleLists();
}

function addCodecs(): void {
  const { CompressionCodecs, CompressionTypes } = kafkajs;
  const reader = (decompress: (bytes: Uint8Array) => Uint8Array) => () => ({
    decompress: (bytes: Buffer) => Buffer.from(decompress(bytes)),
  });
  CompressionCodecs[CompressionTypes.Snappy] = snappy;
  CompressionCodecs[CompressionTypes.LZ4] = reader(unlz4);
  CompressionCodecs[CompressionTypes.ZSTD] = reader(unzstd);
}

// With nothing to wait for, the stock method arms a timer with a negative delay, which arms the next, for ever.
function stopIdleTimer(): void {
  const schedule = RequestQueue.prototype.scheduleCheckPendingRequests;
  RequestQueue.prototype.scheduleCheckPendingRequests = function () {
    if (this.pending.length > 0 || this.throttledUntil > Date.now()) schedule.call(this);
  };
}

// The stock method runs in a socket listener, where a throw ends the process, and it buffers any length it is told.
function survivePeersThatAreNotKafka(): void {
  const process = Connection.prototype.processData;
  Connection.prototype.processData = function (data) {
    try {
      process.call(this, data);
      if (this.bytesNeeded <= LARGEST_RESPONSE_BYTES) return;
    } catch {
      // Falls through to the same verdict.
    }
    this.socket.destroy(new Error(NOT_KAFKA));
  };
}

// The stock methods believe any length, and some items can be read past the end for ever, until the memory is used up.
function refuseImpossibleLists(): void {
  for (const name of ["readArray", "readArrayAsync"]) {
    const read = Reflect.get(Decoder.prototype, name) as (readItem: unknown) => unknown;
    Reflect.set(Decoder.prototype, name, function (this: { buffer: Buffer; offset: number }, readItem: unknown) {
      const length = this.buffer.readInt32BE(this.offset);
      if (length < -1 || length > this.buffer.length - this.offset) throw new RangeError(NOT_KAFKA);
      return read.call(this, readItem);
    });
  }
}
