// kafkajs has no typings for its internals. These cover what this folder uses, for the pinned version.

declare module "kafkajs/src/network/connectionPool.js" {
  import type Connection from "kafkajs/src/network/connection.js";
  export default class ConnectionPool {
    constructor(options: Record<string, unknown>);
    pool: Connection[];
  }
}

declare module "kafkajs/src/broker/index.js" {
  import type ConnectionPool from "kafkajs/src/network/connectionPool.js";
  export interface ProtocolCall {
    request: { apiKey: number; apiVersion: number; apiName: string; encode: () => unknown };
    response: { decode: (payload: Buffer) => unknown };
  }
  export default class Broker {
    constructor(options: { connectionPool: ConnectionPool; logger: unknown; allowAutoTopicCreation: false });
    connectionPool: ConnectionPool;
    versions: Record<number, { minVersion: number; maxVersion: number } | undefined>;
    connect(): Promise<void>;
    lookupRequest(apiKey: number, definition: unknown): (args: object) => ProtocolCall;
  }
}

declare module "kafkajs/src/protocol/requests/index.js" {
  export const requests: Record<string, unknown>;
}

declare module "kafkajs/src/protocol/encoder.js" {
  export default class Encoder {
    buffer: Buffer;
    writeBytes(value: Buffer): this;
    writeBoolean(value: boolean): this;
    writeInt32(value: number): this;
    writeUVarInt(value: number): this;
    writeString(value: string): this;
    writeUVarIntString(value: string): this;
    writeBuffer(value: Buffer): this;
    writeArray(values: number[], type: "int32"): this;
  }
}

declare module "kafkajs/src/protocol/decoder.js" {
  export default class Decoder {
    constructor(buffer: Buffer);
    buffer: Buffer;
    offset: number;
    forward(bytes: number): void;
    readInt16(): number;
    readInt32(): number;
    readInt64(): { toString(): string };
    readUVarInt(): number;
    readString(): string | null;
    readUVarIntString(): string | null;
    readArray<T>(readItem: () => T): T[];
  }
}

declare module "kafkajs/src/protocol/message/compression/index.js" {
  export function lookupCodecByAttributes(
    attributes: number,
  ): { decompress: (bytes: Buffer) => Buffer | Promise<Buffer> } | null;
}

declare module "kafkajs/src/protocol/messageSet/decoder.js" {
  import type Decoder from "kafkajs/src/protocol/decoder.js";
  export default function decode(
    from: Decoder,
    size: number,
  ): Promise<{ offset: string; timestamp?: string; key: Buffer | null; value: Buffer | null }[]>;
}

declare module "kafkajs/src/protocol/error.js" {
  export function createErrorFromCode(code: number): Error & { type: string };
}

declare module "kafkajs/src/network/requestQueue/index.js" {
  export default class RequestQueue {
    pending: unknown[];
    throttledUntil: number;
    scheduleCheckPendingRequests: (this: RequestQueue) => void;
  }
}

declare module "kafkajs/src/network/connection.js" {
  import type { Socket } from "node:net";
  export default class Connection {
    socket: Socket;
    bytesNeeded: number;
    send(call: { request: unknown; response: unknown }): Promise<unknown>;
    processData: (this: Connection, data: Buffer) => void;
  }
}

declare module "kafkajs/src/broker/saslAuthenticator/scram256.js" {
  interface Step {
    request: { encode: () => Promise<Buffer> };
    response: { decode: (bytes: Buffer) => Promise<unknown>; parse: (decoded: unknown) => Promise<unknown> };
  }
  export default function provider(account: { username: string; password: string }): (via: {
    logger: unknown;
    saslAuthenticate: (step: Step) => Promise<unknown>;
  }) => {
    authenticate: () => Promise<void>;
  };
}

declare module "kafkajs/src/broker/saslAuthenticator/scram512.js" {
  export { default } from "kafkajs/src/broker/saslAuthenticator/scram256.js";
}

declare module "kafkajs-snappy" {
  export default function codec(): { decompress: (buffer: Buffer) => Promise<Buffer> };
}

declare module "lz4js" {
  export function decompress(frame: Uint8Array): Uint8Array;
}
