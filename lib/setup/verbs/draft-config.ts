import pMap from "p-map";
import { parseConfig } from "@/lib/config/load";
import { ConfigError } from "@/lib/config/mistake";
import type { Environment } from "@/lib/config/variables";
import { SYSTEMS, type InitRequest, type System, type Unreachable } from "@/lib/model/init";
import type { Pipeline } from "@/lib/model/pipeline";
import { apiOf } from "@/lib/pipelines/clickhouse/writers/connect/client/api";
import { listed } from "@/lib/wording/count";
import { PIPELINES_AT_ONCE } from "../doctor";
import { inspect } from "../init/inspect";
import { planPipelines, type Planned } from "../init/plan";
import { noProposal } from "../init/propose";
import { CONNECTION_NAMES, renderConfig, type PipelineDraft } from "../init/render";
import { survey, type Connections } from "../init/survey";

// A config can be 1 MB, and a pipeline with its comments takes about a thousandth of that.
const MOST_PIPELINES = 500;

/** What is wrong with the request's connections, by the keys that they would have in the config. */
export class RequestError extends Error {
  constructor(readonly mistakes: { system: System; key: string; text: string }[]) {
    super(mistakes.map(({ text }) => text).join("\n"));
  }
}

/** `notes` say what was left out or is in doubt, and why. */
export type DraftedConfig = { ok: true; text: string; pipelines: PipelineDraft[]; notes: string[] };
type InitResult = DraftedConfig | { ok: false; unreachable: Unreachable[] };

const UNINSPECTED = { timezone: "UTC", identity: noProposal(""), eventTime: noProposal(""), leftOut: null, doubts: [] };
const ANY_PIPELINE: PipelineDraft = {
  ...{ id: "any", connector: "any", topic: "any", table: { database: "any", table: "any" } },
  ...{ group: null, dlq: null, guessed: [], ...UNINSPECTED },
};

/** Everything is used as the loader reads it back, so what is tried is what the config will say. */
function load(request: InitRequest, env: Environment, pipeline: PipelineDraft): Pipeline | undefined {
  const text = renderConfig(request, { cluster: null, pipelines: [pipeline], notes: [] });
  return parseConfig(text, request.file, env).pipelines.get(pipeline.id);
}

function connectionsIn(request: InitRequest, env: Environment): Connections {
  try {
    const { kafka, consumer, sink, encoding } =
      load(request, env, { ...ANY_PIPELINE, ...(!request.connect && { connector: null, group: "any" }) }) ?? {};
    if (!kafka || !sink) throw new Error("The connections were not written.");
    const registry = encoding?.registry ?? null;
    return {
      kafka: kafka.connection,
      connect: consumer?.connect?.connection ?? null,
      clickhouse: sink.connection,
      registry,
    };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    throw new RequestError(
      error.message.split("\n").map((line) => {
        const [, name, key = "", text = line] = /:\d+: connections\.(\w+)\.?(\S*): (.*)$/.exec(line) ?? [];
        return { system: SYSTEMS.find((system) => CONNECTION_NAMES[system] === name) ?? "kafka", key, text };
      }),
    );
  }
}

/** Null where a name from a server is one that the config cannot hold as it is. */
function loadIntact(request: InitRequest, env: Environment, draft: PipelineDraft): Pipeline | null {
  try {
    const pipeline = load(request, env, { ...draft, leftOut: null, follows: undefined });
    if (!pipeline) return null;
    const { kafka, consumer, sink, identity, eventTime } = pipeline;
    const read = [kafka.topic, consumer.connect?.connector, sink?.database, sink?.table, identity?.[0], eventTime];
    const proposed = [draft.identity, draft.eventTime].map(({ holds, mapping }) => (holds ? mapping : null));
    const meant = [draft.topic, draft.connector, draft.table.database, draft.table.table, ...proposed];
    return JSON.stringify(read) === JSON.stringify(meant) ? pipeline : null;
  } catch (error) {
    if (error instanceof ConfigError) return null;
    throw error;
  }
}

async function draftPipeline(
  request: InitRequest,
  env: Environment,
  planned: Planned,
  signal: AbortSignal,
): Promise<PipelineDraft> {
  const bare = { ...planned, ...UNINSPECTED };
  const pipeline = loadIntact(request, env, bare);
  if (!pipeline) return { ...bare, leftOut: "its topic, its table or its own name is not one that a config can hold." };
  const draft = { ...planned, ...(await inspect(pipeline, planned.otherAddress, signal)) };
  if (loadIntact(request, env, draft)) return draft;
  const unfit = noProposal("Not proposed: the column's name is not one that a config can hold.");
  return { ...draft, identity: unfit, eventTime: unfit };
}

/**
 * Finds the pipelines and writes their config as text. It changes nothing, and throws a `RequestError` for bad input.
 * There is no actor to check: only the command line calls this, with the credentials of whoever runs it. Its addresses
 * come from the request, so no route may.
 */
export async function draftConfig(given: InitRequest, env: Environment, signal: AbortSignal): Promise<InitResult> {
  const connections = connectionsIn(given, env);
  const found = await survey(connections, signal);
  if (Array.isArray(found)) return { ok: false, unreachable: found };
  const names = found.connectors.map(({ name }) => name);
  const unknown = given.connectors.filter((name) => !names.includes(name));
  if (unknown.length > 0) {
    const fix =
      names.length > 0 ? `Give --connector one that it has: ${listed(names)}.` : "Check `url`: it has none at all.";
    return {
      ok: false,
      unreachable: [{ system: "connect", cause: `Connect has no connector named ${listed(unknown)}.`, fix }],
    };
  }

  const request = { ...given, clickhouse: { ...given.clickhouse, cluster: found.cluster.name ?? undefined } };
  const { planned, notes } = planPipelines(found.connectors, {
    api: connections.connect && apiOf(connections.connect),
    kafkaTables: found.kafkaTables,
    clickhouseUrl: connections.clickhouse.url,
    topics: found.topics,
    named: given.connectors,
  });
  if (planned.length > MOST_PIPELINES) {
    notes.push(
      `Only the first ${MOST_PIPELINES} of ${planned.length} pipelines are written. Use --connector and --output to split them.`,
    );
  }
  const pipelines = await pMap(planned.slice(0, MOST_PIPELINES), (one) => draftPipeline(request, env, one, signal), {
    concurrency: PIPELINES_AT_ONCE,
  });
  signal.throwIfAborted();
  const text = renderConfig(request, { cluster: found.cluster.comment, pipelines, notes });
  parseConfig(text, request.file, env);

  return {
    ok: true,
    text,
    pipelines: pipelines.filter(({ leftOut }) => leftOut === null),
    notes: [
      ...(found.cluster.comment?.suggestion ? [`No cluster is set. ${found.cluster.comment.note}`] : []),
      ...notes,
      ...pipelines.flatMap(({ id, connector, leftOut, doubts }) =>
        leftOut === null
          ? doubts.map((doubt) => `${id}: ${doubt}`)
          : [`${id}${connector === null ? "" : `, of ${connector},`} is commented out: ${leftOut}`],
      ),
    ],
  };
}
