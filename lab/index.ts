/** What integration and browser tests use. See CONTRIBUTING.md. */
export { ClickHouseNode } from "./clients/clickhouse";
export {
  allow,
  documentedGrants,
  kafkaUser,
  scramConnection,
  unsignedToken,
  type Grant,
  type KafkaUser,
} from "./clients/kafka-users";
export { demo, type Demo, type DemoIncident } from "./demo";
export {
  findEndpoints,
  readCertificates,
  readClickHouseHttpsUrl,
  readEndpoints,
  readSecureKafka,
  type Endpoints,
} from "./endpoints";
export { writeConfigFile, type Variant } from "./harness/config-file";
export { withLab, type Lab } from "./harness/connections";
export { expectation, type Expectation } from "./harness/expectation";
export { loggedInserts, tokenOf } from "./harness/insert-log";
export { batchOfThree, bystanders, order, orders, replayOf, UNPARSABLE, type Order } from "./harness/orders";
export { Pipeline, type Names, type PipelineOptions, type Produced, type TimeWindow } from "./harness/pipeline";
export { SinkProxy } from "./harness/proxy";
export type { Bench, Scenario } from "./harness/scenario";
export { confirmFates, observeFates, readDeadLetters, type Fate } from "./harness/truth";
export { inject, investigateArguments, type InjectedCase, type Injection, type InjectOptions } from "./inject";
export { down, up } from "./lifecycle";
export { labPath } from "./paths";
export { SCENARIOS } from "./scenarios";
export { compare } from "./score/compare";
export { issueCertificate, makeAuthority, makeCertificates, type KeyPair } from "./services/certificates";
export { CLICKHOUSE_SERVICES, startNode, stopNode } from "./services/clickhouse";
export { MissingToolError, runJava } from "./services/java";
export { killService } from "./services/processes";
