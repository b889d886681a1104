/** Runs a few jobs at a time, and tells when too many are waiting. */
export class WorkQueue {
  private running = 0;
  private readonly waiting: (() => void)[] = [];

  constructor(
    private readonly mostRunning: number,
    private readonly mostWaiting: number,
  ) {}

  /** Null where there is no room. An urgent job always finds room, at the front, so the caller must limit those. */
  offer<T>(job: () => Promise<T>, urgent = false): Promise<T> | null {
    return urgent || this.waiting.length < this.mostWaiting ? this.run(job, urgent) : null;
  }

  private async run<T>(job: () => Promise<T>, urgent: boolean): Promise<T> {
    if (this.running < this.mostRunning) this.running += 1;
    else await new Promise<void>((start) => (urgent ? this.waiting.unshift(start) : this.waiting.push(start)));
    try {
      return await job();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running -= 1;
    }
  }
}
