import { createErrorFromCode } from "kafkajs/src/protocol/error.js";
import type { Answer, Call, Recorder } from "@/lib/core/evidence/recorder";
import { SourceError } from "@/lib/core/evidence/source-error";
import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import { clusterOf, type KafkaCluster } from "@/lib/model/connections";
import type { Observed } from "@/lib/model/observed";
import type { KafkaConnection } from "@/lib/model/pipeline";
import { toolCommand, withCredentialsComment } from "@/lib/wording/kafka-commands";
import { AclError, aclRemedy, describeConfigs, resourceOf, type Acl } from "./acls";
import { UNKNOWN_TOPIC, type Answers } from "./protocol";
import { RequestLine } from "./request-line";
import { KafkaWire } from "./wire";

const TOPIC_RESOURCE = 2;

/** What the readers of one cluster share: its connections, and how their calls are recorded. */
export class KafkaAccess {
  readonly wire: KafkaWire;
  readonly cluster: KafkaCluster;
  readonly bootstrap: string;
  /** Once it is known, asking for a group's coordinator can create nothing. */
  hasOffsetsTopic = false;
  readonly #lines = new Map<string, RequestLine>();

  constructor(
    readonly connection: KafkaConnection,
    readonly recorder: Recorder,
    private readonly role?: string,
  ) {
    this.wire = new KafkaWire(connection, recorder.redactor);
    this.cluster = clusterOf(connection);
    this.bootstrap = this.cluster.brokers;
  }

  record<T>(
    call: Omit<Call, "source" | "address">,
    perform: (signal: AbortSignal) => Promise<Answer<T>>,
  ): Promise<Observed<T>> {
    const text = withCredentialsComment(this.cluster, call.text);
    const title = this.role ? `${this.role}: ${call.title}` : call.title;
    // A record's content gets into a row only as a preview, which is masked before it is cut short.
    return this.recorder.record(
      { cells: HOLDS_NO_CONTENT, ...call, title, text, source: "kafka", address: this.bootstrap },
      perform,
    );
  }

  /** Of all topics, where none is named. */
  metadata(topics: string[], signal: AbortSignal): Promise<Answers["Metadata"]> {
    return this.wire.sendToAny("Metadata", { topics, allowAutoTopicCreation: false }, signal);
  }

  async configOf(topic: string, configNames: string[], signal: AbortSignal): Promise<Map<string, string | null>> {
    const resources = [{ type: TOPIC_RESOURCE, name: topic, configNames }];
    const answer = await this.wire.sendToAny("DescribeConfigs", { resources }, signal);
    const { errorCode = UNKNOWN_TOPIC, configEntries = [] } = answer.resources[0] ?? {};
    this.failOnError(errorCode, describeConfigs(topic));
    return new Map(configEntries.map((entry) => [entry.configName, entry.configValue]));
  }

  /** One request of a long call, with a time limit of its own. */
  sendLimited<Api extends keyof Answers>(address: string, api: Api, args: object): Promise<Answers[Api]> {
    return this.recorder.limit(address, (signal) => this.wire.send(address, api, args, signal));
  }

  /** The same for the two requests that may read tiered storage, of which many are sent at once. */
  sendInLine<Api extends "Fetch" | "ListOffsets">(address: string, api: Api, args: object): Promise<Answers[Api]> {
    const key = `${address} ${api}`;
    const line = this.#lines.get(key) ?? new RequestLine(this.recorder, address);
    this.#lines.set(key, line);
    return line.join((signal) => this.wire.send(address, api, args, signal));
  }

  /** A command line for one of Kafka's own tools. */
  tool(name: string, ...args: (string | number)[]): string {
    return toolCommand(this.cluster, name, ...args);
  }

  /** Throws for any error code but 0. `needs` is what the request had to be allowed. */
  failOnError(code: number, needs: Acl): void {
    if (code === 0) return;
    const { type, message } = createErrorFromCode(code);
    const answered = `Kafka answered ${type} (${code}) for ${resourceOf(needs)}`;
    if (type.endsWith("AUTHORIZATION_FAILED"))
      throw this.denied(needs, `${answered}: Rowtrace's user lacks ${needs.operation} on it.`);
    throw new SourceError(`${answered}: ${message}.`, "Check the brokers' health, then run again.");
  }

  /** `otherwise` is a sentence on a way round, for one who cannot grant it. */
  denied(needs: Acl, reason: string, otherwise?: string): AclError {
    const remedy = aclRemedy(this.connection, needs, this.wire.principal);
    return new AclError(reason, otherwise ? `${remedy} ${otherwise}` : remedy);
  }
}
