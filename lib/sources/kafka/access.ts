import { HOLDS_NO_CONTENT } from "@/lib/masking/cells";
import type { Observed } from "@/lib/model/observed";
import type { KafkaConnection } from "@/lib/model/pipeline";
import type { Answer, Call, Recorder } from "../recorder";
import { shellCommand } from "@/lib/wording/shell";
import type { Answers } from "./protocol";
import { KafkaWire } from "./wire";

/** What the readers of one cluster share: its connections, and how their calls are recorded. */
export class KafkaAccess {
  readonly wire: KafkaWire;
  readonly bootstrap: string;

  constructor(
    connection: KafkaConnection,
    readonly recorder: Recorder,
  ) {
    this.wire = new KafkaWire(connection);
    this.bootstrap = connection.brokers.join(",");
  }

  record<T>(
    call: Omit<Call, "source" | "address">,
    perform: (signal: AbortSignal) => Promise<Answer<T>>,
  ): Promise<Observed<T>> {
    // A record's content gets into a row only as a preview, which is masked before it is cut short.
    return this.recorder.record(
      { cells: HOLDS_NO_CONTENT, ...call, source: "kafka", address: this.bootstrap },
      perform,
    );
  }

  /** One request of a long call, with a time limit of its own. */
  sendLimited<Api extends keyof Answers>(address: string, api: Api, args: object): Promise<Answers[Api]> {
    return this.recorder.limit(address, (signal) => this.wire.send(address, api, args, signal));
  }

  /** A command line for one of Kafka's own tools. */
  tool(name: string, ...args: (string | number)[]): string {
    return shellCommand(name, "--bootstrap-server", this.bootstrap, ...args);
  }
}
