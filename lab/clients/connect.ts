import { waitFor } from "../wait";

export interface TaskStatus {
  id: number;
  state: string;
  trace?: string;
}

export interface ConnectorStatus {
  connector: { state: string };
  tasks: TaskStatus[];
}

/** A Connect worker's REST interface, writes included. */
export class ConnectRest {
  constructor(readonly url: string) {}

  /** Gives undefined for 404, and waits out the 409 that a worker answers while it rebalances. */
  async request<Body>(method: string, path: string, body?: unknown): Promise<Body | undefined> {
    const { status, text } = await waitFor(`Connect to accept ${method} ${path}`, async () => {
      const response = await fetch(this.url + path, {
        method,
        headers: { "content-type": "application/json" },
        body: body === undefined ? undefined : JSON.stringify(body),
        signal: AbortSignal.timeout(100_000),
      });
      const answer = { status: response.status, text: await response.text() };
      const rebalancing = answer.status === 409 || (answer.status === 500 && answer.text.includes("rebalanc"));
      return !rebalancing && answer;
    });
    if (status === 404) return undefined;
    if (status >= 400) throw new Error(`Connect answered ${method} ${path} with ${status}: ${text}`);
    return text === "" ? undefined : (JSON.parse(text) as Body);
  }

  async ping(): Promise<void> {
    const response = await fetch(`${this.url}/health`, { signal: AbortSignal.timeout(20_000) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Connect is not healthy: ${text}`);
  }

  async pluginClasses(): Promise<string[]> {
    const plugins = await this.request<{ class: string }[]>("GET", "/connector-plugins");
    return (plugins ?? []).map((plugin) => plugin.class);
  }

  async configure(name: string, config: Record<string, string>): Promise<void> {
    await this.request("PUT", `/connectors/${name}/config`, config);
  }

  status(name: string): Promise<ConnectorStatus | undefined> {
    return this.request("GET", `/connectors/${name}/status`);
  }

  async remove(name: string): Promise<void> {
    await this.request("DELETE", `/connectors/${name}`);
  }
}
