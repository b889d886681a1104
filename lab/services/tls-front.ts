import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import tls from "node:tls";
import { LAB_SOURCE_DIR } from "../paths";
import type { Certificates } from "./certificates";
import { freePort, LOOPBACK } from "./ports";
import { startService, waitUntilServing } from "./processes";

/** Gives a plain HTTP server an HTTPS address, which it returns. chDB's engine can open no TLS listener of its own. */
export async function startTlsFront(
  service: string,
  plainUrl: string,
  { ca, server }: Certificates,
  signal?: AbortSignal,
): Promise<string> {
  const port = await freePort();
  const host = path.join(LAB_SOURCE_DIR, "services", "tls-front-host.js");
  const args = [host, LOOPBACK, String(port), new URL(plainUrl).port, server.cert, server.key];
  await startService(service, process.execPath, args);
  const shakeHands = async (): Promise<void> => {
    const socket = tls.connect({ host: LOOPBACK, port, ca: fs.readFileSync(ca) });
    await once(socket, "secureConnect").finally(() => socket.destroy());
  };
  await waitUntilServing(service, shakeHands, signal);
  return `https://${LOOPBACK}:${port}`;
}
