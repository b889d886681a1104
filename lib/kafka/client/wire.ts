import { msLeft, untilAborted } from "@/lib/core/evidence/recorder";
import type { Redactor } from "@/lib/core/evidence/redaction";
import { SourceError } from "@/lib/core/evidence/source-error";
import { learnTlsSecrets } from "@/lib/core/net/tls";
import type { KafkaConnection } from "@/lib/model/pipeline";
import { principalOf } from "./acls";
import { explain, isOutOfReach, kafkaAt, Link, saslRequired, UnsupportedRequest } from "./link";
import { patchKafkajs } from "./patches";
import type { Answers } from "./protocol";
import { offeredMechanisms, signIn } from "./sasl";
import { Tokens } from "./tokens";

// The share of a SASL session after which it gets no more requests.
const SESSION_USED = 0.8;
const LEAST_PATIENCE_MS = 2000;

interface Session {
  link: Link;
  ready: Promise<void>;
  staleAt: number;
  /** The calls that wait on it. */
  users: number;
}

/**
 * Sends single requests to single brokers. kafkajs's admin and consumer are left out on purpose: they can join a
 * group, commit and create topics, and one partition without a leader makes them fail for all the others.
 */
export class KafkaWire {
  readonly #sessions = new Map<string, Session>();
  readonly #links = new Set<Link>();
  readonly #tokens: Tokens | null;
  readonly #over = new AbortController();

  constructor(
    private readonly connection: KafkaConnection,
    redactor: Redactor,
  ) {
    patchKafkajs();
    const { sasl, tls } = connection;
    learnTlsSecrets(tls, redactor);
    if (sasl && sasl.mechanism !== "oauthbearer") redactor.learn(sasl.password);
    this.#tokens = sasl?.mechanism === "oauthbearer" ? new Tokens(sasl.source, redactor) : null;
  }

  get principal(): string {
    return principalOf(this.connection, this.#tokens?.latest);
  }

  /** The answer is as decoded: the caller looks at the error codes, which may differ between partitions. */
  async send<Api extends keyof Answers>(
    address: string,
    api: Api,
    args: object,
    signal: AbortSignal,
  ): Promise<Answers[Api]> {
    // A broker answers each socket in order, so large fetches get one of their own.
    const key = `${address} ${api === "Fetch" ? "records" : "other"}`;
    for (let isRetry = false; ; isRetry = true) {
      const session = this.#sessionFor(key, address, signal);
      const { link } = session;
      session.users++;
      try {
        return await untilAborted(
          session.ready.then(() => link.ask(api, args)),
          signal,
        );
      } catch (error) {
        if (error instanceof UnsupportedRequest) throw error;
        this.#retire(key, session);
        signal.throwIfAborted();
        if (error instanceof SourceError) throw error;
        // Brokers drop sockets that are idle, or whose session ran out under a waiting request. Any read can be repeated.
        const hadWorked = link.phase === "serving" || session.staleAt <= performance.now();
        if (isRetry || !hadWorked) throw await untilAborted(this.#explain(error, link), signal);
      } finally {
        session.users--;
        if (this.#sessions.get(key) !== session) this.#retire(key, session);
      }
    }
  }

  /** Asks all the configured brokers at once, so that a dead one costs no time. */
  async sendToAny<Api extends keyof Answers>(api: Api, args: object, signal: AbortSignal): Promise<Answers[Api]> {
    try {
      return await Promise.any(this.connection.brokers.map((address) => this.send(address, api, args, signal)));
    } catch (error) {
      // That one broker is down must not hide that the others refuse the password.
      const errors: unknown[] = (error as AggregateError).errors;
      throw errors.find((one) => !isOutOfReach(one)) ?? errors[0];
    }
  }

  close(): void {
    this.#over.abort(new SourceError("The run is over.", "Run again."));
    for (const link of this.#links) link.close();
  }

  /** Signing in again on a new socket, unlike on the old one, need not hold back the requests under way. */
  #sessionFor(key: string, address: string, signal: AbortSignal): Session {
    const known = this.#sessions.get(key);
    if (known && !known.link.ended.aborted && performance.now() < known.staleAt) return known;
    if (known) this.#retire(key, known);
    const link = this.#newLink(address);
    const session: Session = {
      link,
      users: 0,
      staleAt: Infinity,
      ready: this.#start(link, msLeft(signal)).then((lifetimeMs) => {
        session.staleAt = performance.now() + SESSION_USED * lifetimeMs;
      }),
    };
    this.#sessions.set(key, session);
    return session;
  }

  #retire(key: string, session: Session): void {
    if (this.#sessions.get(key) === session) this.#sessions.delete(key);
    if (session.users > 0) return;
    session.link.close();
    this.#links.delete(session.link);
  }

  #newLink(address: string): Link {
    this.#over.signal.throwIfAborted();
    const link = new Link(address, this.connection.tls);
    this.#links.add(link);
    return link;
  }

  async #start(link: Link, leftMs: number | null): Promise<number> {
    // Some HTTP servers wait for the end of a line. Just ahead of the call's limit, that can still be told from slowness.
    await link.open(leftMs === null ? null : Math.max(LEAST_PATIENCE_MS, 0.9 * leftMs));
    const { sasl } = this.connection;
    const token = async (): Promise<string> => (await this.#tokens?.get(this.#over.signal)) ?? "";
    return sasl ? signIn(sasl, link.ask, kafkaAt(link.address), token) : Infinity;
  }

  async #explain(error: unknown, link: Link): Promise<SourceError> {
    const failure = explain(error, link, this.connection);
    if (link.phase !== "greeted" || this.connection.sasl) return failure;
    const probe = this.#newLink(link.address);
    try {
      await probe.open();
      const offered = await offeredMechanisms(probe.ask);
      return offered ? saslRequired(link.address, offered) : failure;
    } catch {
      return failure;
    } finally {
      probe.close();
    }
  }
}
