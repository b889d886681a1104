import type { HttpConnection, TlsSettings } from "./connections";

export const WEBHOOK_FORMATS = ["json", "slack"] as const;

/** Its `url` is a secret: for most services it is all that it takes to post. */
export interface Webhook extends Pick<HttpConnection, "url" | "token" | "headers"> {
  name: string;
  format: (typeof WEBHOOK_FORMATS)[number];
  tls?: TlsSettings;
}
