/** What the config declares of the topic's producers. A broker cannot see any of it. */
export interface Producer {
  acks: "0" | "1" | "all" | null;
  client: string | null;
  version: string | null;
}
