import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { ClickHouseNode, type Account } from "@/lab/clients/clickhouse";
import { servicePath } from "@/lab/paths";
import { configureNode, DATABASE, startNode, warmUpLogs } from "@/lab/services/clickhouse";
import { READER, WRITER } from "@/lab/services/clickhouse-config";
import { freePort, LOOPBACK } from "@/lab/services/ports";
import { killService } from "@/lab/services/processes";

export interface OwnNodes {
  nodes: [ClickHouseNode, ClickHouseNode];
  /** The first node, for the user that Rowtrace reads as. */
  reader: ClickHouseNode;
  account: Account;
  remove: () => Promise<void>;
}

/** Two nodes like the lab's, whose system logs can be filled without slowing or misleading anything else. */
export async function startOwnNodes(): Promise<OwnNodes> {
  const secret = (): string => randomBytes(12).toString("hex");
  const secrets = { writer: secret(), reader: secret(), cluster: secret() };
  const place = async () => ({
    service: `ledger-clickhouse-${randomBytes(3).toString("hex")}`,
    http: await freePort(),
    tcp: await freePort(),
  });
  const places = [await place(), await place()] as const;
  const remove = async (): Promise<void> => {
    for (const { service } of places) {
      await killService(service);
      fs.rmSync(servicePath(service), { recursive: true, force: true });
    }
  };
  const start = async (own: (typeof places)[number]): Promise<ClickHouseNode> => {
    configureNode(own, [...places], secrets);
    const node = new ClickHouseNode(`http://${LOOPBACK}:${own.http}`, { username: WRITER, password: secrets.writer });
    await startNode(own.service, node);
    await node.run(`CREATE DATABASE ${DATABASE}`);
    await warmUpLogs(node);
    return node;
  };
  try {
    const nodes: OwnNodes["nodes"] = [await start(places[0]), await start(places[1])];
    const account = { username: READER, password: secrets.reader };
    return { nodes, reader: new ClickHouseNode(nodes[0].url, account), account, remove };
  } catch (error) {
    await remove();
    throw error;
  }
}
