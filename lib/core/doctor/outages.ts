import type { Gap, Observed } from "@/lib/model/observed";

/**
 * Remembers the connections that cannot be used at all. Otherwise each pipeline would wait out the same time limit,
 * or send the same wrong password until the account is locked.
 */
export class Outages {
  readonly #first = new Map<string, Promise<Observed<unknown> | null>>();

  /** Makes a connection's first read, unless the one that another pipeline made showed an outage. */
  async through<T>(
    connection: object,
    read: () => Promise<Observed<T>>,
    isOutage: (failure: Gap) => boolean = () => true,
  ): Promise<Observed<T>> {
    const key = JSON.stringify(connection);
    const earlier = this.#first.get(key);
    if (earlier) {
      const known = await earlier;
      return known && !known.ok && isOutage(known) ? { ...known, evidence: [] } : read();
    }
    const answer = read();
    this.#first.set(
      key,
      answer.catch(() => null),
    );
    return answer;
  }
}
