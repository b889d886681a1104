// kafkajs has no typings for its internals. These cover what wire.ts uses, for the pinned version.

declare module "kafkajs/src/network/connectionPool.js" {
  export interface ProtocolCall {
    request: unknown;
    response: { decode: (payload: Buffer) => Promise<unknown>; parse: (decoded: unknown) => unknown };
  }
  export default class ConnectionPool {
    constructor(options: Record<string, unknown>);
    send(call: ProtocolCall): Promise<unknown>;
    destroy(): Promise<void>;
  }
}

declare module "kafkajs/src/broker/index.js" {
  import type ConnectionPool from "kafkajs/src/network/connectionPool.js";
  import type { ProtocolCall } from "kafkajs/src/network/connectionPool.js";
  export default class Broker {
    constructor(options: { connectionPool: ConnectionPool; logger: unknown; allowAutoTopicCreation: false });
    connectionPool: ConnectionPool;
    connect(): Promise<void>;
    lookupRequest(apiKey: number, definition: unknown): (args: object) => ProtocolCall;
  }
}

declare module "kafkajs/src/protocol/requests/index.js" {
  export const requests: Record<string, unknown>;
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
    processData: (this: Connection, data: Buffer) => void;
  }
}

declare module "kafkajs-snappy" {
  export default function codec(): { decompress: (buffer: Buffer) => Promise<Buffer> };
}

declare module "lz4js" {
  export function decompress(frame: Uint8Array): Uint8Array;
}
