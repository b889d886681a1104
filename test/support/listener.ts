import { once } from "node:events";
import net from "node:net";
import { onTestFinished } from "vitest";
import { freePort, LOOPBACK } from "@/lab/services/ports";

export interface Listener {
  port: number;
  /** host:port */
  address: string;
  /** The connections that are open now. */
  sockets: Set<net.Socket>;
}

/** Puts a server on loopback until the current test ends. */
export async function listen(server: net.Server): Promise<Listener> {
  const sockets = new Set<net.Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    // A client that gives up resets its connection.
    socket.on("error", () => undefined).on("close", () => sockets.delete(socket));
  });
  await once(server.listen(0, LOOPBACK), "listening");
  onTestFinished(async () => {
    server.close();
    for (const socket of sockets) socket.destroy();
    await once(server, "close");
  });
  const { port } = server.address() as net.AddressInfo;
  return { port, address: `${LOOPBACK}:${port}`, sockets };
}

/** Takes connections and requests, and never answers. */
export function hangingServer(): Promise<Listener> {
  return listen(net.createServer((socket) => socket.resume()));
}

export async function refusingAddress(): Promise<string> {
  return `${LOOPBACK}:${await freePort()}`;
}
