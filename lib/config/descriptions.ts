const PASSWORD = 'Best as a reference, such as "${NAME}" or "${file:PATH}".';

const CONNECTIONS = {
  connections: "The systems that Rowtrace reads, and the webhooks that it calls, each under a name of your own.",
  "connections.*.kind": "What is at the other end. It decides the other keys.",
  "connections.*.username": "The user to sign in as.",
  "connections.*.password": `The user's password. ${PASSWORD}`,
  "connections.*.token": `Sent as a bearer token. ${PASSWORD}`,
  "connections.*.headers": "More headers to send. Their values are treated as secrets.",
  "connections.*.host": "The server's name or address, with no port.",
  "connections.*.port": "The server's port. By default 5432 for PostgreSQL and 3306 for MySQL.",
  "connections.*.database": "The database that the upstream query runs in.",

  "*.tls": "true to encrypt, or the certificates to do it with. The server is always verified.",
  "*.tls.ca": "A PEM file with the authority to trust in place of the public ones. A path is relative to this file.",
  "*.tls.cert": "A PEM file with a client certificate.",
  "*.tls.key": "A PEM file with the client certificate's key.",
  "*.tls.passphrase": `For a key that is encrypted. ${PASSWORD}`,
  "*.tls.servername": "The name to expect in the server's certificate, where it is not the address's.",

  "connections.kafka.brokers": "host:port of each, as a list or with commas between.",
  "connections.kafka.logDirs": "false for a cluster that does not show its brokers' disks.",
  "connections.kafka.sasl": "How to sign in to the brokers. See docs/kafka-security.md.",
  "*.sasl.mechanism": "The listener's SASL mechanism. It decides the other keys.",
  "*.sasl.token": `For oauthbearer, a token that is read once. ${PASSWORD}`,
  "*.sasl.tokenFile": "For oauthbearer, a file with the token, read at each sign-in.",
  "*.sasl.tokenUrl": "For oauthbearer, the endpoint that issues tokens to clientId.",
  "*.sasl.clientId": "The OAuth client at tokenUrl.",
  "*.sasl.clientSecret": `That client's secret. ${PASSWORD}`,
  "*.sasl.scope": "The scope to ask tokenUrl for.",
  "*.sasl.audience": "The audience to ask tokenUrl for.",
  "*.sasl.extensions": "SASL extensions, such as Confluent Cloud's logicalCluster and identityPoolId.",
  "*.sasl.region": "For aws-msk-iam, the cluster's AWS region.",
  "*.sasl.accessKeyId": "For aws-msk-iam, in place of AWS's default chain of credentials.",
  "*.sasl.secretAccessKey": `The secret of accessKeyId. ${PASSWORD}`,
  "*.sasl.sessionToken": "For an accessKeyId that is temporary.",
  "*.sasl.profile": "For aws-msk-iam, the AWS profile to sign with.",
  "*.sasl.roleArn": "For aws-msk-iam, the role to assume.",

  "connections.connect.url": "A Connect worker's REST API, or Confluent Cloud's or Aiven's.",
  "connections.connect.api": "Whose API it is, where the address's path does not tell.",
  "connections.clickhouse.url": "ClickHouse's HTTP interface, by default on port 8123, or 8443 with HTTPS.",
  "connections.clickhouse.cluster":
    "The cluster whose nodes are read. By default the server's own; none reads only the server at the address.",
  "connections.clickhouse.logs": "Your own tables that keep copies of the system logs, each as database.table.",
  "connections.clickhouse.logs.query": "The archive of system.query_log.",
  "connections.clickhouse.logs.part": "The archive of system.part_log.",
  "connections.clickhouse.logs.views": "The archive of system.query_views_log.",
  "connections.clickhouse.logs.async": "The archive of system.asynchronous_insert_log.",
  "connections.schema-registry.url": "The Schema Registry's REST API.",
  "connections.http.url": "The upstream service. A pipeline's upstream adds the path.",
  "connections.elasticsearch.url": "The cluster's REST API.",
  "connections.elasticsearch.apiKey": `In its encoded form, in place of a username and a password. ${PASSWORD}`,
  "connections.canal.url": "canal-adapter's REST API.",
  "connections.webhook.url": `Where alerts are posted. It is treated as a secret. ${PASSWORD}`,
  "connections.webhook.format": "Rowtrace's own JSON, or Slack's. By default slack for an address of Slack's.",
};

const PIPELINES = {
  pipelines: "What Rowtrace accounts for, each under a name of your own. A pipeline is one Kafka topic.",
  "pipelines.timezone": "The zone in which people reckon this table's days, such as Europe/Berlin. By default UTC.",
  "pipelines.kafka": "The topic that the records are in.",
  "pipelines.kafka.connection": "The name of a kafka connection.",
  "pipelines.kafka.topic": "By default the connector's, if it reads only one.",
  "pipelines.kafka.registry": "The name of a schema-registry connection, for Avro, Protobuf or JSON Schema.",
  "pipelines.kafka.format": "The format of the records' values. By default it is recognised.",
  "pipelines.kafka.keyFormat": "The format of the records' keys. By default it is recognised.",
  "pipelines.consumer": "What reads the topic: a sink connector, a consumer group, or both.",
  "pipelines.consumer.connection": "The name of a connect connection.",
  "pipelines.consumer.connector": "The sink connector on it.",
  "pipelines.consumer.group": "The consumer group. By default the connector's.",
  "pipelines.consumer.dlq": "The dead-letter topic, or none. By default the connector's.",
  "pipelines.sink": "Where the rows should end up.",
  "pipelines.sink.connection": "The name of a clickhouse, elasticsearch or opensearch connection.",
  "pipelines.sink.database": "By default the connector's.",
  "pipelines.sink.table": "The table that people query. By default the one that the connector inserts into.",
  "pipelines.sink.index": "The index or alias that canal-adapter writes to.",

  "pipelines.identity":
    "What makes a record unique: one field, or a list that are unique together. It lets a run look records up.",
  "pipelines.eventTime": "The record's own time. It lets a run find rows under the wrong day.",
  "pipelines.skips": "Records that a consumer, a view or a mirror leaves out on purpose.",
  "pipelines.skips.field": "A field of the record's value. Dots lead into nested objects.",
  "pipelines.skips.values": "The values of that field that mark such a record.",
  "pipelines.skips.header": "A header that marks such a record.",
  "pipelines.skips.tombstone": "True where a mirror leaves tombstones out.",
  "pipelines.masked": "Fields of the records that are never stored or shown.",
  "pipelines.*.field": "A field of the record, or a dotted path to one.",
  "pipelines.*.key": "true for the record's key. With field, for a field of the key.",
  "pipelines.*.column": "The column that holds it. By default the last part of field.",

  "pipelines.producer": "What you know of the producer, which Kafka does not show. See docs/configuration.md.",
  "pipelines.producer.acks": "0, 1 or all.",
  "pipelines.producer.client": "The producer's library, such as sarama.",
  "pipelines.producer.version": "That library's version.",
  "pipelines.mirror": "A MirrorMaker 2 flow that copies the topic. See docs/mirror.md.",
  "pipelines.mirror.to": "The kafka connection that the topic is copied to.",
  "pipelines.mirror.from": "In place of to, the kafka connection that the topic is a copy from.",
  "pipelines.mirror.sourceAlias": "The source's name in MirrorMaker's config: A in A->B.",
  "pipelines.mirror.targetAlias": "The target's name. Without it, offset syncs on the source are not read.",
  "pipelines.mirror.naming": "default copies orders to A.orders, and identity keeps the name.",
  "pipelines.mirror.separator": "MirrorMaker's replication.policy.separator. By default a dot.",
  "pipelines.mirror.groups": "Up to 100 groups that would fail over.",
  "pipelines.canal": "How canal-adapter turns rows into documents. See docs/canal.md.",
  "pipelines.canal.database": "The database of the table that the index follows.",
  "pipelines.canal.table": "The table that the index follows. Needed where the topic carries several.",
  "pipelines.canal.connection": "The name of a canal connection, to read the adapter's switch.",
  "pipelines.canal.destination": "The adapter's destination. By default the topic.",
  "pipelines.canal.fields": "For each column whose field has neither its name nor its camelCase, the field.",
  "pipelines.canal.ignore": "Columns that the adapter does not copy, or computes a field from.",
  "pipelines.upstream":
    "Where to ask what was produced, to find records that never reached Kafka. See docs/configuration.md.",
  "pipelines.upstream.connection": "The name of a postgres, mysql or http connection.",
  "pipelines.upstream.count": "The query or path that gives a count, with :from and :to for the window.",
  "pipelines.upstream.ids": "In place of count, the one that gives ids.",
  "pipelines.upstream.timezone": "The zone of columns that hold a time without one. By default UTC.",
  "pipelines.upstream.field": "The dotted path to the count or the list in a JSON answer.",
  "pipelines.upstream.idColumn": "The key or column that holds the ids, where it is not named like the identity.",
  "pipelines.impact": "What the records mean to the business, for the manager view.",
  "pipelines.impact.records": "What to call the records, such as orders.",
  "pipelines.impact.destination": "What to call the sink, such as the warehouse.",
  "pipelines.impact.affects": "The reports or systems that a loss affects.",

  "pipelines.watch":
    "Has `rowtrace serve` check the pipeline on a schedule. true takes every default. See docs/watch.md.",
  "pipelines.watch.every": "The time between checks. By default 5m.",
  "pipelines.watch.settle": "How old a record is before it is checked. By default a fifth of every, up to 1m.",
  "pipelines.watch.undecidedAfter":
    "How long checks may be unable to tell before that alerts. By default 30m, or three checks if longer.",
  "pipelines.watch.groupWithin": "A loss within this time of the last joins its incident, and does not alert again.",
  "pipelines.watch.notify": "The names of the webhook connections to call. By default all of them.",
  "pipelines.limits": "How much one run may take.",
  "pipelines.limits.callTimeout": "For each call to a source. By default 20s.",
  "pipelines.limits.runTimeout": "For a whole run. By default 10m.",
  "pipelines.limits.maxRecords": "The most records that one run holds in memory. By default 1000000.",
  "pipelines.limits.maxScannedRecords": "The most records that a run on a table reads through. By default 20000000.",
  "pipelines.limits.fullCheckRecords": "Up to this size every record of a window is looked up. By default 50000.",
  "pipelines.limits.stalledAfter":
    "How long a record may wait for its row and still be in normal flight. By default 2m.",
};

const SERVER = {
  keep: "How long old data is kept. A run that an incident or a link holds is spared. See docs/deployment.md.",
  "keep.cleanRuns": "For watch's runs that found nothing. By default 2d.",
  "keep.watchRuns": "For watch's other runs. By default 30d.",
  "keep.otherRuns": "For the runs that people started. By default forever.",
  "keep.history": "For watch's checks and the ledger that it stored. By default 90d.",
  store: "A PostgreSQL database for Rowtrace's own data, which several servers can share. By default it is SQLite.",
  "store.url": "The address, as in postgres://rowtrace@host:5432/rowtrace.",
  "store.password": `The password of the user in url. ${PASSWORD}`,
  server: "How the dashboard is reached.",
  "server.publicUrl": "The address that people use, with no path. Links are made with it.",

  signIn: "Who may use the dashboard. Without it, it listens on loopback only. See docs/deployment.md.",
  "signIn.sessionLength": "How long a session lasts from sign-in. By default 12h.",
  "signIn.accounts": "Local accounts, each under its name.",
  "signIn.accounts.role": "An investigator may do everything. A viewer sees only the plain view.",
  "signIn.accounts.passwordHash": "What `rowtrace hash-password` prints.",
  "signIn.oidc": "An OpenID Connect provider.",
  "signIn.oidc.issuer": "Exactly as the provider states it.",
  "signIn.oidc.clientId": "Rowtrace's client at the provider.",
  "signIn.oidc.clientSecret": `Left out for a public client. ${PASSWORD}`,
  "signIn.oidc.groupsClaim": "The claim, or dotted path, that lists a person's groups. By default groups.",
  "signIn.oidc.scopes": "By default profile and email. openid is always added.",
  "signIn.oidc.label": 'The button reads "Continue with" and this.',
  "signIn.oidc.roles": "The groups that give each role.",
  "signIn.oidc.roles.investigator": "The groups whose members may do everything.",
  "signIn.oidc.roles.viewer": "The groups whose members see only the plain view.",
};

/** What an editor shows for each key. A `*` stands for one or more parts of a path, and a whole path wins over it. */
export const DESCRIPTIONS: Record<string, string> = { ...CONNECTIONS, ...PIPELINES, ...SERVER };

/** The entry of `DESCRIPTIONS` that is about a key. */
export function entryFor(path: string): string | undefined {
  const fits = (pattern: string): boolean => {
    const [head = "", tail] = pattern.split("*");
    return tail !== undefined && path.startsWith(head) && path.endsWith(tail);
  };
  const byLongestEnd = (a: string, b: string): number => b.length - b.indexOf("*") - (a.length - a.indexOf("*"));
  return Object.hasOwn(DESCRIPTIONS, path) ? path : Object.keys(DESCRIPTIONS).filter(fits).sort(byLongestEnd)[0];
}
