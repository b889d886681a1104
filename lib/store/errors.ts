/** The store cannot be opened, for a reason that the message tells the person how to mend. */
export class StoreError extends Error {
  override name = "StoreError";
}
