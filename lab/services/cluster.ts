import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { Admin } from "kafkajs";
import { z } from "zod";
import { kafkaClient } from "../clients/kafka";
import { labPath, servicePath } from "../paths";
import { waitFor } from "../wait";
import { writeProperties } from "./java";
import { formatStorage, startBrokerProcess } from "./kafka";
import { withLock } from "./lock";
import { freePort, LOOPBACK } from "./ports";
import { killService, servicePid, signalService, waitUntilServing } from "./processes";

/** Broker 1 is also the controller and holds the groups' offsets, so faults are for the other two. */
export const BROKER_IDS = [1, 2, 3] as const;
export type BrokerId = (typeof BROKER_IDS)[number];

const planSchema = z.object({ clusterId: z.string(), controller: z.string(), brokers: z.array(z.string()) });
type ClusterPlan = z.infer<typeof planSchema>;

const serviceOf = (id: BrokerId): string => `cluster-broker-${id}`;
const disksOf = (id: BrokerId): string[] => ["data-0", "data-1"].map((disk) => servicePath(serviceOf(id), disk));
const failedDisksOf = (id: BrokerId): string[] => disksOf(id).filter((disk) => fs.existsSync(`${disk}.failed`));
const planFile = (): string => servicePath(serviceOf(1), "cluster.json");
const readPlan = (): ClusterPlan => planSchema.parse(JSON.parse(fs.readFileSync(planFile(), "utf8")));

export const clusterAddresses = (): string[] => readPlan().brokers;

function configure(id: BrokerId, { controller, brokers }: ClusterPlan): string {
  const listener = `PLAINTEXT://${brokers[id - 1] ?? ""}`;
  return writeProperties(serviceOf(id), {
    "process.roles": id === 1 ? "broker,controller" : "broker",
    "node.id": id,
    "log.dirs": disksOf(id).join(),
    // A broker halts when the dir with its metadata fails.
    "metadata.log.dir": servicePath(serviceOf(id), "metadata"),
    listeners: id === 1 ? `${listener},CONTROLLER://${controller}` : listener,
    "advertised.listeners": listener,
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
    "controller.quorum.voters": `1@${controller}`,
    "controller.quorum.fetch.timeout.ms": 30_000,
    "metadata.max.idle.interval.ms": 0,
    "offsets.topic.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "auto.leader.rebalance.enable": false,
    "log.cleaner.dedupe.buffer.size": 2 * 1024 * 1024,
    "log.index.size.max.bytes": 256 * 1024,
    // A dead disk is noticed at the next checkpoint, and reported with the next heartbeat.
    "replica.high.watermark.checkpoint.interval.ms": 1000,
    "broker.heartbeat.interval.ms": 500,
    // A busy machine must not fence a broker, but one that restarts is refused until its old session has run out.
    "broker.session.timeout.ms": 15_000,
    "initial.broker.registration.timeout.ms": 180_000,
    "replica.fetch.backoff.ms": 200,
    "num.network.threads": 1,
    "num.io.threads": 2,
    "background.threads": 2,
  });
}

/** Asks one broker on a new connection, so that no answer comes from a client's cache. */
export async function askCluster<T>(ask: (admin: Admin) => Promise<T>, id: BrokerId = 1): Promise<T> {
  const admin = kafkaClient(clusterAddresses().slice(id - 1, id), 0).admin();
  try {
    await admin.connect();
    return await ask(admin);
  } finally {
    await admin.disconnect();
  }
}

export async function startBroker(id: BrokerId): Promise<void> {
  await startBrokerProcess(serviceOf(id), servicePath(serviceOf(id), "server.properties"));
  await waitUntilServing(serviceOf(id), async () => {
    const { brokers } = await askCluster((admin) => admin.describeCluster(), id);
    if (!brokers.some(({ nodeId }) => nodeId === id)) throw new Error("It is still fenced.");
  });
}

/** Returns once the controller has taken the broker out of the cluster and its process is gone. */
export async function stopBroker(id: Exclude<BrokerId, 1>): Promise<void> {
  signalService(serviceOf(id), "SIGTERM");
  await waitFor(`broker ${id} to stop`, () => servicePid(serviceOf(id)) === undefined);
}

/** Takes away the disk that holds a partition. Permissions would not stop a broker run by root. */
export function failDisk(
  id: Exclude<BrokerId, 1>,
  topic: string,
  partition: number,
): { disk: string; partitionsOf: (topic: string) => number[] } {
  const disk = disksOf(id).find((folder) => fs.existsSync(path.join(folder, `${topic}-${partition}`)));
  if (!disk) throw new Error(`No disk of broker ${id} holds partition ${partition} of ${topic}.`);
  fs.renameSync(disk, `${disk}.failed`);
  fs.writeFileSync(disk, "");
  const folders = fs.readdirSync(`${disk}.failed`).map((folder) => /^(.+)-(\d+)$/.exec(folder));
  const partitionsOf = (name: string): number[] =>
    folders.flatMap((parts) => (parts?.[1] === name ? [Number(parts[2])] : [])).sort((a, b) => a - b);
  return { disk, partitionsOf };
}

export async function removeCluster(): Promise<void> {
  await Promise.all(BROKER_IDS.map((id) => killService(serviceOf(id))));
  for (const id of BROKER_IDS) fs.rmSync(servicePath(serviceOf(id)), { recursive: true, force: true });
}

async function createCluster(): Promise<void> {
  await removeCluster();
  const address = async (): Promise<string> => `${LOOPBACK}:${await freePort()}`;
  const plan = {
    clusterId: randomBytes(16).toString("base64url"),
    controller: await address(),
    brokers: await Promise.all(BROKER_IDS.map(address)),
  };
  await Promise.all(BROKER_IDS.map((id) => formatStorage(plan.clusterId, configure(id, plan))));
  fs.writeFileSync(planFile(), JSON.stringify(plan));
  await Promise.all(BROKER_IDS.map(startBroker));
  const offsets = {
    topic: "__consumer_offsets",
    replicaAssignment: [{ partition: 0, replicas: [1] }],
    configEntries: [{ name: "cleanup.policy", value: "compact" }],
  };
  await askCluster((admin) => admin.createTopics({ topics: [offsets], waitForLeaders: false, timeout: 60_000 }));
}

async function mend(id: Exclude<BrokerId, 1>): Promise<void> {
  if (failedDisksOf(id).length > 0) await stopBroker(id);
  for (const disk of failedDisksOf(id)) {
    fs.rmSync(disk);
    fs.renameSync(`${disk}.failed`, disk);
  }
  if (servicePid(serviceOf(id)) === undefined) await startBroker(id);
}

/** An earlier fault's topics would lose their leaders in the next, and kafkajs then fails to read any metadata. */
async function deleteTopics(): Promise<void> {
  const listed = () => askCluster((admin) => admin.listTopics()).catch(() => undefined);
  const topics = (await waitFor("every partition to have a leader", listed)).filter((name) => !name.startsWith("__"));
  if (topics.length > 0) await askCluster((admin) => admin.deleteTopics({ topics, timeout: 60_000 }));
  await waitFor("the topics to go", async () => (await listed())?.every((name) => !topics.includes(name)));
}

/** Three brokers with two log dirs each. What an earlier fault left broken is mended first, and its topics go. */
export function ensureCluster(): Promise<void> {
  return withLock(labPath("cluster.lock"), async () => {
    if (servicePid(serviceOf(1)) === undefined) return createCluster();
    await Promise.all([mend(2), mend(3)]);
    await deleteTopics();
  });
}
