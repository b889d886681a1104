/**
 * Hands out record timestamps and window boundaries, never going backwards, so that which records a window holds does
 * not depend on how fast the machine is. It may start in the past and catch up, to spread traffic over minutes.
 */
export class RecordClock {
  private lastMs: number;

  constructor(private behindMs = 0) {
    this.lastMs = Date.now() - behindMs;
  }

  now(): number {
    this.lastMs = Math.max(this.lastMs, Date.now() - this.behindMs);
    return this.lastMs;
  }

  /** An instant after every timestamp so far, and at or before every later one. */
  boundary(): number {
    this.lastMs = this.now() + 1;
    return this.lastMs;
  }

  /** Makes up `share` of the time by which it is behind, and returns the stretch that this covers. */
  catchUp(share: number): { fromMs: number; toMs: number } {
    const fromMs = this.lastMs;
    this.behindMs = Math.round(this.behindMs * (1 - share));
    return { fromMs, toMs: this.now() };
  }
}
