import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { killService } from "@/lab";
import { pingKafka } from "@/lab/clients/kafka";
import { servicePath } from "@/lab/paths";
import { writeProperties } from "@/lab/services/java";
import { formatStorage, startBrokerProcess } from "@/lab/services/kafka";
import { freePort, LOOPBACK } from "@/lab/services/ports";
import { waitUntilServing } from "@/lab/services/processes";

/** A new broker with two disks, for what must not happen to the lab's. It is a lab service, so `down` ends it too. */
export class OwnBroker {
  readonly #service = `test-broker-${randomBytes(3).toString("hex")}`;
  readonly #disks = ["disk-a", "disk-b"].map((disk) => servicePath(this.#service, disk));
  address = "";

  async start(): Promise<void> {
    this.address = `${LOOPBACK}:${await freePort()}`;
    const controller = `${LOOPBACK}:${await freePort()}`;
    const properties = writeProperties(this.#service, {
      "process.roles": "broker,controller",
      "node.id": 1,
      "log.dirs": this.#disks.join(),
      "metadata.log.dir": servicePath(this.#service, "metadata"),
      listeners: `PLAINTEXT://${this.address},CONTROLLER://${controller}`,
      "advertised.listeners": `PLAINTEXT://${this.address}`,
      "controller.listener.names": "CONTROLLER",
      "controller.quorum.voters": `1@${controller}`,
      "offsets.topic.replication.factor": 1,
      "offsets.topic.num.partitions": 1,
      "log.cleaner.dedupe.buffer.size": 2 * 1024 * 1024,
      "log.index.size.max.bytes": 256 * 1024,
      // A dead disk is noticed at the next checkpoint, and reported with the next heartbeat.
      "replica.high.watermark.checkpoint.interval.ms": 200,
      "broker.heartbeat.interval.ms": 200,
      "broker.session.timeout.ms": 60_000,
      // Everything is allowed until a test adds an ACL.
      "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
      "allow.everyone.if.no.acl.found": true,
    });
    await formatStorage(randomBytes(16).toString("base64url"), properties);
    await startBrokerProcess(this.#service, properties);
    await waitUntilServing(this.#service, () => pingKafka([this.address]));
  }

  /** Takes away the disk that holds a partition. */
  failDiskOf(topic: string, partition: number): void {
    const disk = this.#disks.find((folder) => fs.existsSync(path.join(folder, `${topic}-${partition}`)));
    if (!disk) throw new Error(`No disk holds partition ${partition} of ${topic}.`);
    fs.renameSync(disk, `${disk}-failed`);
  }

  async remove(): Promise<void> {
    await killService(this.#service);
    fs.rmSync(servicePath(this.#service), { recursive: true, force: true });
  }
}
