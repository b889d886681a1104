import { untilAborted, type Recorder } from "@/lib/core/evidence/recorder";

/**
 * Requests that one broker answers in order. Each is sent at once, but its time limit starts when the one before it is
 * answered: reads from tiered storage can each be in time and still take longer than one limit together.
 */
export class RequestLine {
  #lastTurn: Promise<void> | null = null;

  constructor(
    private readonly recorder: Pick<Recorder, "limit">,
    private readonly address: string,
  ) {}

  /** When one runs out of time, so do all that wait behind it. */
  join<T>(send: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const timeUp = new AbortController();
    const answer = send(timeUp.signal);
    const turn = this.#turnAfter(this.#lastTurn, Promise.allSettled([answer]));
    this.#lastTurn = turn;
    turn.catch((reason: unknown) => {
      if (this.#lastTurn === turn) this.#lastTurn = null;
      timeUp.abort(reason);
    });
    return answer;
  }

  async #turnAfter(ahead: Promise<void> | null, ended: Promise<unknown>): Promise<void> {
    await ahead;
    await this.recorder.limit(this.address, (signal) => untilAborted(ended, signal));
  }
}
