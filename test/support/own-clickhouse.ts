import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { ClickHouseNode, killService, readEndpoints, startNode, stopNode } from "@/lab";
import { servicePath } from "@/lab/paths";
import { createNode, DATABASE, placeNode, urlOf } from "@/lab/services/clickhouse";
import { userXml } from "@/lab/services/clickhouse-users";

/** One more node with the lab's accounts, as a cluster of its own, and a user who starts with no grant at all. */
export class OwnClickHouse {
  readonly #service = `test-clickhouse-${randomBytes(3).toString("hex")}`;
  readonly #grants: string[] = [];
  #users = "";
  readonly newcomer = { username: "new-reader", password: randomBytes(8).toString("hex") };
  url = "";
  /** From the next `grant` on, this user has the newcomer's password and grants, and sees only some rows of a table. */
  filtered: { username: string; table: string; condition: string } | null = null;

  get node(): ClickHouseNode {
    return new ClickHouseNode(this.url, readEndpoints().clickhouse);
  }

  async start(): Promise<void> {
    const { password, reader } = readEndpoints().clickhouse;
    const place = await placeNode(this.#service);
    const secrets = { writer: password, reader: reader.password, cluster: "own" };
    this.url = urlOf(place);
    await createNode(place, { nodes: [place], secret: secrets.cluster, zookeeperPort: null }, secrets);
    this.#users = fs.readFileSync(servicePath(this.#service, "users.xml"), "utf8");
    await this.#restart();
  }

  /** This engine keeps no grants of its own, so the statements go into its users file, which takes them without TO. */
  async grant(script: string): Promise<void> {
    const ending = ` TO "${this.newcomer.username}";`;
    for (const line of script.split("\n")) {
      if (!line.endsWith(ending)) throw new Error(`This is not a grant to the newcomer: ${line}`);
      this.#grants.push(line.slice(0, -ending.length));
    }
    await this.#restart();
  }

  async remove(): Promise<void> {
    await killService(this.#service);
    fs.rmSync(servicePath(this.#service), { recursive: true, force: true });
  }

  async #restart(): Promise<void> {
    await stopNode(this.#service);
    // A user with an empty list would get every grant.
    const grants = ["GRANT USAGE ON *.*", ...this.#grants];
    let user = userXml(this.newcomer.username, this.newcomer.password, "default", grants);
    if (this.filtered) {
      const { username, table, condition } = this.filtered;
      const policy = `<databases><${DATABASE}><${table}><filter>${condition}</filter></${table}></${DATABASE}></databases>`;
      user += userXml(username, this.newcomer.password, "default", grants).replace("<grants>", `${policy}<grants>`);
    }
    fs.writeFileSync(servicePath(this.#service, "users.xml"), this.#users.replace("</users>", `${user}</users>`));
    await startNode(this.#service, this.node);
  }
}
