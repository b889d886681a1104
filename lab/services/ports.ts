import { randomInt } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { succeeds } from "../wait";

export const LOOPBACK = "127.0.0.1";

const handedOut = new Set<number>();

/** Picked below the ephemeral range, where no outgoing connection can take it before its server has started. */
export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 200; attempt++) {
    const port = randomInt(20_000, 32_000);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const server = net.createServer().listen(port, LOOPBACK);
    if (await succeeds(once(server, "listening"))) {
      await once(server.close(), "close");
      return port;
    }
  }
  throw new Error(`Found no free port on ${LOOPBACK}.`);
}
