/** The store cannot be opened or reached, for a reason that the message tells the person how to mend. */
export class StoreError extends Error {
  override name = "StoreError";

  /**
   * `mayPass`: the database is away or busy, so the same call can succeed later. `collided`: it rolled this transaction
   * back to let another through.
   */
  constructor(
    message: string,
    readonly mayPass = false,
    readonly collided = false,
  ) {
    super(message);
  }
}

/** By name: Next bundles each route apart, and the store may come from another bundle's copy of this file. */
export const isStoreError = (error: unknown): error is StoreError =>
  error instanceof Error && error.name === "StoreError";
