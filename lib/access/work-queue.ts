/** Runs a few jobs at a time. It bounds how many wait, and how many of them any one sender has. */
export class WorkQueue {
  private running = 0;
  private readonly waiting: (() => void)[] = [];
  /** One entry for each job that runs or waits. */
  private readonly senders: string[] = [];

  constructor(private readonly most: { running: number; waiting: number; perSender: number }) {}

  /** Null where there is no room. An urgent job goes to the front, even of a full queue. */
  offer<T>(sender: string, job: () => Promise<T>, urgent = false): Promise<T> | null {
    if (this.senders.filter((other) => other === sender).length >= this.most.perSender) return null;
    return urgent || this.waiting.length < this.most.waiting ? this.run(sender, job, urgent) : null;
  }

  private async run<T>(sender: string, job: () => Promise<T>, urgent: boolean): Promise<T> {
    this.senders.push(sender);
    if (this.running < this.most.running) this.running += 1;
    else await new Promise<void>((start) => (urgent ? this.waiting.unshift(start) : this.waiting.push(start)));
    try {
      return await job();
    } finally {
      this.senders.splice(this.senders.indexOf(sender), 1);
      const next = this.waiting.shift();
      if (next) next();
      else this.running -= 1;
    }
  }
}
