import type { Writer } from "../writer";
import { connectorCurlOf } from "./client/source";
import { collectConnector } from "./collect";
import { examineConnector } from "./doctor";
import { connectorStage } from "./rules";

/** ClickHouse's sink connector on Kafka Connect. */
export const connectWriter: Writer = {
  name: "connect",
  scope: ({ consumer: { connect } }) => {
    if (!connect) return null;
    const connectorCurl = connectorCurlOf(connect.connection, connect.connector);
    return { connector: connect.connector, ...(connectorCurl && { connectorCurl }) };
  },
  discover: collectConnector,
  stage: connectorStage,
  examine: examineConnector,
};
