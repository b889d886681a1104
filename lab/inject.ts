import fs from "node:fs";
import path from "node:path";
import { writeConfigFile, writeYaml } from "./harness/config-file";
import { withLab } from "./harness/connections";
import { Pipeline, type Backdrop, type Names, type TimeWindow } from "./harness/pipeline";
import type { AnyScenario, Bench, Case } from "./harness/scenario";
import { labPath } from "./paths";
import { findScenario } from "./scenarios";
import { READER } from "./services/clickhouse-users";

export interface InjectOptions {
  /** The pipeline id in the config, and the start of the topic's name. By default the scenario's name. */
  pipelineId?: string;
  backdrop?: Backdrop;
  /** Whether a scenario may leave a producer running. It may by default. */
  keepFlowing?: boolean;
  /** More connector keys, laid over the scenario's own. */
  connector?: Record<string, string>;
  /** Repeats each case for a ClickHouse user with each of these values of `readonly`, unless it has a user of its own. */
  readonlyLevels?: string[];
}

export interface InjectedCase extends Case {
  configFile: string;
  pipelineId: string;
  upstreamArguments?: string[];
}

export interface Injection {
  scenario: string;
  window: TimeWindow;
  names: Names;
  /** The first case has the fullest config. */
  cases: [InjectedCase, ...InjectedCase[]];
  /** Removes the connector and ends what still runs. The topic and the table stay until the lab is restarted. */
  cleanup: () => Promise<void>;
}

/** Causes one fault in the running lab. It leaves no connection open, so a test may end without `cleanup`. */
export async function inject(which: string | AnyScenario, options: InjectOptions = {}): Promise<Injection> {
  const scenario = typeof which === "string" ? findScenario(which) : which;
  const { pipelineId = scenario.name, backdrop, keepFlowing = true } = options;
  const cleanups: (() => Promise<unknown>)[] = [];
  const cleanup = async (): Promise<void> => {
    const failures: unknown[] = [];
    for (const work of cleanups.splice(0).reverse()) await work().catch((error: unknown) => failures.push(error));
    if (failures.length > 0) throw failures[0];
  };

  await scenario.needs?.ensure();
  try {
    return await withLab(async (lab) => {
      const bench: Bench = {
        lab,
        keepFlowing,
        onCleanup: (work) => cleanups.push(work),
        async pipeline(own = {}) {
          const connector = { ...own.connector, ...options.connector };
          const created = new Pipeline(lab, pipelineId, { ...own, connector }, backdrop);
          if (!own.noConnector) cleanups.push(() => lab.connect.remove(created.names.connector));
          await created.create();
          return created;
        },
      };
      const { pipeline, window, cases } = await scenario.stage(bench);
      // A scenario may have taken a node down on purpose.
      await Promise.allSettled(lab.nodes.map((node) => node.flushLogs()));

      const { names } = pipeline;
      const withConfig = (testCase: Case): InjectedCase => {
        const configFile = labPath("scenarios", names.topic, testCase.name, "rowtrace.yaml");
        const named = { ...names, table: testCase.table ?? names.table };
        const { config, variant } = testCase;
        if (config)
          writeYaml(configFile, { connections: config.connections, pipelines: { [pipelineId]: config.pipeline } });
        else writeConfigFile(configFile, lab.endpoints, { [pipelineId]: named }, variant);
        return { ...testCase, configFile, pipelineId, upstreamArguments: handOver(testCase, path.dirname(configFile)) };
      };
      const [first = cases[0], ...rest] = cases.flatMap((one) => underEach(options.readonlyLevels, one));
      return { scenario: scenario.name, window, names, cases: [withConfig(first), ...rest.map(withConfig)], cleanup };
    });
  } catch (error) {
    // Why the injection failed matters more than whether tidying up did.
    await cleanup().catch(() => undefined);
    throw error;
  }
}

function underEach(levels: string[] | undefined, testCase: Case): Case[] {
  if (!levels || testCase.config || testCase.variant.username) return [testCase];
  return levels.map((level) => ({
    ...testCase,
    name: `${testCase.name}-readonly${level}`,
    variant: { ...testCase.variant, username: `${READER}_readonly${level}` },
  }));
}

/** Puts what upstream says in the form that the command line takes. */
function handOver({ upstream }: Case, folder: string): string[] {
  if (!upstream) return [];
  if ("count" in upstream) return ["--count", String(upstream.count)];
  const file = path.join(folder, "upstream-ids.txt");
  fs.writeFileSync(file, `${upstream.ids.join("\n")}\n`);
  return ["--ids", file];
}

/** The arguments to `node`, run from the project's root, that investigate one case. */
export function investigateArguments({ window }: Injection, testCase: InjectedCase): string[] {
  const { configFile, pipelineId, upstreamArguments = [], flags = [] } = testCase;
  const scope = ["--pipeline", pipelineId, "--from", window.from, "--to", window.to];
  return ["bin/rowtrace.js", "investigate", "--config", configFile, ...scope, ...upstreamArguments, ...flags];
}
