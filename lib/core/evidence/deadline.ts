// A signal tells that the time is up, but not how much is left, and a wait that a server asks for must fit into that.
const deadlines = new WeakMap<AbortSignal, number>();

/** Notes that the signal will fire in `ms` at the latest. */
export function endingIn(ms: number, signal: AbortSignal = AbortSignal.timeout(ms)): AbortSignal {
  deadlines.set(signal, performance.now() + ms);
  return signal;
}

/** Null for a signal whose deadline was never noted. */
export function msLeft(signal: AbortSignal): number | null {
  const deadline = deadlines.get(signal);
  return deadline === undefined ? null : deadline - performance.now();
}
