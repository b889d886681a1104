/** What the config declares of the topic's producers. A broker cannot see any of it. */
export interface Producer {
  acks: "0" | "1" | "all" | null;
  /** The library or shipper, as it was written. */
  client: string | null;
  /** Numbers with dots between them. */
  version: string | null;
}
