import PQueue from "p-queue";

/** Runs a few jobs at a time. It bounds how many wait, and how many of them any one sender has. */
export class WorkQueue {
  private readonly queue: PQueue;
  /** One entry for each job that runs or waits. */
  private readonly senders: string[] = [];

  constructor(private readonly most: { running: number; waiting: number; perSender: number }) {
    this.queue = new PQueue({ concurrency: most.running });
  }

  /** Null where there is no room. An urgent job goes ahead of the others, even in a full queue. */
  offer<T>(sender: string, job: () => Promise<T>, urgent = false): Promise<T> | null {
    if (this.senders.filter((other) => other === sender).length >= this.most.perSender) return null;
    if (!urgent && this.queue.size >= this.most.waiting) return null;
    this.senders.push(sender);
    return this.queue
      .add(job, { priority: urgent ? 1 : 0 })
      .finally(() => this.senders.splice(this.senders.indexOf(sender), 1));
  }
}
