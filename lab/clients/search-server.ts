export type SearchDocument = Record<string, unknown>;

export interface Login {
  username: string;
  password: string;
}

export interface BulkItem {
  _id: string;
  status: number;
  error?: { type: string; reason: string };
}

/** The REST interface of Elasticsearch or OpenSearch, writes included. */
export class SearchServer {
  constructor(
    readonly url: string,
    readonly login?: Login,
  ) {}

  /** A string is sent as it is, as lines of JSON. Any status from 400 up is an error. */
  async request<Body>(method: string, path: string, body?: unknown): Promise<Body> {
    const { login } = this;
    const lines = typeof body === "string";
    const response = await fetch(this.url + path, {
      method,
      headers: {
        "content-type": lines ? "application/x-ndjson" : "application/json",
        ...(login && { authorization: `Basic ${btoa(`${login.username}:${login.password}`)}` }),
      },
      body: lines || body === undefined ? body : JSON.stringify(body),
      signal: AbortSignal.timeout(100_000),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${this.url} answered ${method} ${path} with ${response.status}: ${text}`);
    return JSON.parse(text) as Body;
  }

  async ping(): Promise<void> {
    await this.request("GET", "/_cluster/health?timeout=5s");
  }

  async createIndex(index: string, properties: object, settings: object = {}): Promise<void> {
    const layout = { number_of_shards: 1, number_of_replicas: 0, "translog.durability": "async" };
    await this.request("PUT", `/${index}`, { settings: { ...layout, ...settings }, mappings: { properties } });
  }

  /** Each action is its header and, except for a delete, its document. */
  async bulk(actions: object[][]): Promise<BulkItem[]> {
    const lines = actions.flat().map((line) => `${JSON.stringify(line)}\n`);
    const { items } = await this.request<{ items: Record<string, BulkItem>[] }>("POST", "/_bulk", lines.join(""));
    return items.flatMap((item) => Object.values(item));
  }

  /** The documents that exist now, refreshed or not. */
  async documents(index: string, ids: string[]): Promise<Map<string, SearchDocument>> {
    if (ids.length === 0) return new Map();
    interface Answer {
      docs: { _id: string; _source?: SearchDocument; error?: unknown }[];
    }
    const { docs } = await this.request<Answer>("POST", `/${index}/_mget`, { ids });
    const failed = docs.find(({ error }) => error !== undefined);
    if (failed) throw new Error(`${this.url} could not look up ${failed._id}: ${JSON.stringify(failed.error)}`);
    return new Map(docs.flatMap(({ _id, _source }) => (_source ? [[_id, _source]] : [])));
  }

  /** Counts only what a refresh has made searchable. */
  async count(index: string): Promise<number> {
    return (await this.request<{ count: number }>("GET", `/${index}/_count`)).count;
  }
}
