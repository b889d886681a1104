import { once } from "node:events";
import net from "node:net";
import { servicePath } from "../paths";
import { mavenClasspath, startJava, writeProperties } from "./java";
import { freePort, LOOPBACK } from "./ports";
import { waitUntilServing } from "./processes";

export const ZOOKEEPER_SERVICE = "zookeeper";

// It declares the last two as provided, and does not start without them.
const ARTIFACTS = [
  "org.apache.zookeeper:zookeeper:3.9.6",
  "io.dropwizard.metrics:metrics-core:4.1.12.1",
  "org.xerial.snappy:snappy-java:1.1.10.5",
];

async function askForState(port: number): Promise<void> {
  const socket = net.connect({ host: LOOPBACK, port, signal: AbortSignal.timeout(20_000) });
  socket.write("srvr");
  const [answer] = (await Promise.race([once(socket, "data"), once(socket, "close")]).finally(() =>
    socket.destroy(),
  )) as unknown[];
  if (!String(answer).includes("Zookeeper version")) throw new Error("ZooKeeper is not serving yet.");
}

/** For replicated tables and the sink's KeeperMap. No build of chDB has ClickHouse Keeper. Returns its port. */
export async function startZooKeeper(signal?: AbortSignal): Promise<number> {
  const port = await freePort();
  const properties = writeProperties(ZOOKEEPER_SERVICE, {
    dataDir: servicePath(ZOOKEEPER_SERVICE, "data"),
    clientPortAddress: LOOPBACK,
    clientPort: port,
    maxClientCnxns: 0,
    tickTime: 500,
    maxSessionTimeout: 60_000,
    "admin.enableServer": false,
    // Nothing in the lab outlives a crash of the machine.
    forceSync: "no",
    preAllocSize: 1024,
  });
  const classpath = await mavenClasspath(ARTIFACTS, signal);
  await startJava(ZOOKEEPER_SERVICE, "org.apache.zookeeper.server.ZooKeeperServerMain", properties, classpath);
  await waitUntilServing(ZOOKEEPER_SERVICE, () => askForState(port), signal);
  return port;
}
