import type { Admin, Kafka, Producer } from "kafkajs";
import { ClickHouseNode } from "../clients/clickhouse";
import { ConnectRest } from "../clients/connect";
import { connectProducer, kafkaClient } from "../clients/kafka";
import { readEndpoints, type Endpoints } from "../endpoints";

/** Connections to the running lab, with accounts that may write. */
export interface Lab {
  endpoints: Endpoints;
  kafka: Kafka;
  admin: Admin;
  producer: Producer;
  connect: ConnectRest;
  /** The node that sinks write to and that Rowtrace asks. */
  clickhouse: ClickHouseNode;
  nodes: ClickHouseNode[];
}

/** Connects for the length of `work`. */
export async function withLab<T>(work: (lab: Lab) => Promise<T>): Promise<T> {
  const endpoints = readEndpoints();
  const kafka = kafkaClient(endpoints.kafka.brokers);
  const admin = kafka.admin();
  const producer = await connectProducer(kafka);
  try {
    await admin.connect();
    return await work({
      endpoints,
      kafka,
      admin,
      producer,
      connect: new ConnectRest(endpoints.connect.url),
      clickhouse: new ClickHouseNode(endpoints.clickhouse.url, endpoints.clickhouse),
      nodes: endpoints.clickhouse.nodes.map((url) => new ClickHouseNode(url, endpoints.clickhouse)),
    });
  } finally {
    await Promise.all([producer.disconnect(), admin.disconnect()]);
  }
}
