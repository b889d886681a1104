import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { ClickHouseNode, type Account } from "@/lab/clients/clickhouse";
import { servicePath } from "@/lab/paths";
import { createNode, newSecrets, placeNode } from "@/lab/services/clickhouse";
import { READER } from "@/lab/services/clickhouse-users";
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
  const secrets = newSecrets();
  const place = () => placeNode(`ledger-clickhouse-${randomBytes(3).toString("hex")}`);
  const places = [await place(), await place()] as const;
  const remove = async (): Promise<void> => {
    for (const { service } of places) {
      await killService(service);
      fs.rmSync(servicePath(service), { recursive: true, force: true });
    }
  };
  const plan = { nodes: [...places], secret: secrets.cluster, zookeeperPort: null };
  try {
    const nodes: OwnNodes["nodes"] = [
      await createNode(places[0], plan, secrets),
      await createNode(places[1], plan, secrets),
    ];
    const account = { username: READER, password: secrets.reader };
    return { nodes, reader: new ClickHouseNode(nodes[0].url, account), account, remove };
  } catch (error) {
    await remove();
    throw error;
  }
}
