import fs from "node:fs";
import { z } from "zod";
import { labPath, servicePath } from "../paths";
import { startConnect } from "./connect";
import { startKafka } from "./kafka";
import { withLock } from "./lock";
import { killService, servicePid } from "./processes";

const KAFKA = "mirror-kafka";
const WORKER = "mirror-worker";
export const MIRROR_SERVICES: readonly string[] = [KAFKA, WORKER];

const standbySchema = z.object({ broker: z.string(), workerUrl: z.string(), sinkClass: z.string() });
export type Standby = z.infer<typeof standbySchema>;

/**
 * A second cluster, and a Connect worker on it for MirrorMaker 2's connectors. Each flow brings its own connectors and
 * removes them, so that nothing touches the lab's own broker in between.
 */
export function ensureStandby(): Promise<Standby> {
  const file = servicePath(WORKER, "endpoints.json");
  return withLock(labPath("mirror.lock"), async () => {
    if (fs.existsSync(file) && MIRROR_SERVICES.every((service) => servicePid(service) !== undefined)) {
      return standbySchema.parse(JSON.parse(fs.readFileSync(file, "utf8")));
    }
    for (const service of MIRROR_SERVICES) {
      await killService(service);
      fs.rmSync(servicePath(service), { recursive: true, force: true });
    }
    const broker = await startKafka(KAFKA);
    const worker = { service: WORKER, group: "mirror-workers", commitIntervalMs: 1000 };
    const { url: workerUrl, sinkClass } = await startConnect(broker, null, undefined, worker);
    const standby = { broker, workerUrl, sinkClass };
    fs.writeFileSync(file, JSON.stringify(standby));
    return standby;
  });
}
