import { randomInt } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { LAB_SOURCE_DIR } from "../paths";
import { succeeds } from "../wait";

export const LOOPBACK = "127.0.0.1";

const CLAIMS_DIR = path.join(LAB_SOURCE_DIR, "target", "ports");
const CLAIM_LASTS_MS = 2 * 3_600_000;

/** Nothing listens on a port until its server has started, or while it restarts. Meanwhile another lab must not take it. */
function claim(port: number): Promise<boolean> {
  const file = path.join(CLAIMS_DIR, String(port));
  fs.mkdirSync(CLAIMS_DIR, { recursive: true });
  const claimedMs = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  if (claimedMs < Date.now() - CLAIM_LASTS_MS) fs.rmSync(file, { force: true });
  return succeeds(fs.promises.writeFile(file, "", { flag: "wx" }));
}

/** Picked below the ephemeral range, where no outgoing connection can take it before its server has started. */
export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 200; attempt++) {
    const port = randomInt(20_000, 32_000);
    if (!(await claim(port))) continue;
    const server = net.createServer().listen(port, LOOPBACK);
    if (await succeeds(once(server, "listening"))) {
      await once(server.close(), "close");
      return port;
    }
  }
  throw new Error(`Found no free port on ${LOOPBACK}.`);
}
