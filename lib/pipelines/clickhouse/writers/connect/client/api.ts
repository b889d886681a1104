import type { ConnectApi, ConnectConnection } from "@/lib/model/connections";

const PATHS: Record<Exclude<ConnectApi, "connect">, RegExp> = {
  confluent: /\/connect\/v1\/environments\/[^/]+\/clusters\/[^/]+\/*$/,
  aiven: /\/v1\/project\/[^/]+\/service\/[^/]+\/*$/,
};

/** Each cloud's address has a path of its own, so only one behind a proxy needs `api`. */
export function apiOf({ api, url }: Pick<ConnectConnection, "api" | "url">): ConnectApi {
  return api ?? (PATHS.confluent.test(url) ? "confluent" : PATHS.aiven.test(url) ? "aiven" : "connect");
}

interface Words {
  name: string;
  /** What the connection's `url` should be. */
  address: string;
  signIn: string;
  permission: string;
  /** Where to look when it fails by itself. */
  trouble: string;
}

export const WORDS: Record<ConnectApi, Words> = {
  connect: {
    name: "Connect",
    address: "a Connect worker's REST address, by default on port 8083",
    signIn: "Check the Connect connection's `username` and `password`, or its `token`.",
    permission:
      "Check the Connect connection's `username` and `password`, or its `token`, and let that user GET /connectors and all under it.",
    trouble: "Look at the worker's log, then run again.",
  },
  confluent: {
    name: "Confluent Cloud",
    address: "https://api.confluent.cloud/connect/v1/environments/ENVIRONMENT_ID/clusters/CLUSTER_ID",
    signIn:
      "Put a Cloud API key in the connection's `username` and its secret in `password`. A Kafka cluster's key is refused here.",
    permission: "Give the key's account a role that may view this cluster's connectors and their configs.",
    trouble: "Run again in a minute, and look at Confluent Cloud's status page.",
  },
  aiven: {
    name: "Aiven",
    address: "https://api.aiven.io/v1/project/PROJECT/service/SERVICE",
    signIn: "Put an Aiven token that has not expired in the connection's `token`.",
    permission:
      "Check that the connection's `token` is valid, and that its user may read the connectors of this project's service.",
    trouble: "Check that the service is running, with Kafka Connect turned on, then run again.",
  },
};
