import fs from "node:fs";
import { parse } from "yaml";
import {
  batchOfThree,
  bystanders,
  expectation,
  inject,
  observeFates,
  readEndpoints,
  type Injection,
  type Scenario,
} from "@/lab";
import { ACCOUNTS, SIGN_IN } from "../support/accounts";
import { PIPELINE } from "../support/incident";

const PLANTED = {
  payload: "payloadObsidian17",
  exception: "exceptionFeldspar28",
  note: "noteSerpentine39",
  connectorSecret: "connectorDolomite51",
  connectLogin: "loginHornblende62",
};

export const ENGINEERS_NOTE = `The bad order is ${PLANTED.note}.`;

export interface Planted extends Injection {
  ids: string[];
  config: object;
  /** What investigators and engineers' links may see, and nobody else. */
  detail: Record<string, string>;
  /** What nobody may see. */
  secrets: Record<string, string>;
}

/** A dead-lettered batch with a marker in each place that a reader must be kept from. */
export async function plant(): Promise<Planted> {
  let ids: string[] = [];
  const scenario: Scenario = {
    name: "planted",
    summary: "A constraint refuses a batch",
    async stage(bench) {
      const connector = { "acme.password": PLANTED.connectorSecret };
      const pipeline = await bench.pipeline({ deadLetters: true, connector });
      for (const node of bench.lab.nodes) {
        await node.run(
          `ALTER TABLE ${pipeline.qualifiedTable} ADD CONSTRAINT ${PLANTED.exception} CHECK quantity < 999`,
        );
      }
      const batch = batchOfThree({ quantity: 999, sku: PLANTED.payload });
      const window = await pipeline.window(async () => {
        await pipeline.deliver([...batch, ...bystanders()]);
      });
      const fates = await observeFates(pipeline, window);
      ids = [...new Set([...batch, ...fates.map(({ record }) => record)].map(({ id }) => id))];
      const expected = expectation(pipeline, fates, { outcome: "rows-missing", blamed: "connector" });
      return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
    },
  };
  const injection = await inject(scenario, { pipelineId: PIPELINE });
  const { connections, pipelines } = parse(fs.readFileSync(injection.cases[0].configFile, "utf8")) as Record<
    "connections" | "pipelines",
    Record<string, object>
  >;
  const workers = { ...connections.workers, username: "rowtrace", password: PLANTED.connectLogin };
  const { password, reader } = readEndpoints().clickhouse;
  const { payload, exception, note, connectorSecret, connectLogin } = PLANTED;
  return {
    ...injection,
    ids,
    config: { connections: { ...connections, workers }, pipelines, signIn: SIGN_IN },
    detail: {
      payload,
      exception,
      note,
      sql: "query_log",
      offsets: "firstOffset",
      ...Object.fromEntries(ids.map((id) => [`id ${id}`, id])),
    },
    secrets: {
      connectorSecret,
      connectLogin,
      sinkPassword: password,
      readerPassword: reader.password,
      investigatorPassword: ACCOUNTS.investigator.password,
      viewerPassword: ACCOUNTS.viewer.password,
      passwordHash: SIGN_IN.accounts.oncall.passwordHash.slice(-20),
    },
  };
}
