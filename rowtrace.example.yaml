# yaml-language-server: $schema=./rowtrace.schema.json
# `rowtrace init` writes a config for your own pipelines. docs/reference/config.md describes every key.
# To serve the dashboard beyond this machine, add the keys `signIn` and `server`. See docs/deployment.md.

connections:
  events:
    kind: kafka
    brokers: ["127.0.0.1:9092"]
    # For a secured cluster. See docs/kafka-security.md.
    # tls: { ca: ca.pem }
    # sasl: { mechanism: scram-sha-512, username: rowtrace, password: "${KAFKA_PASSWORD}" }
  workers:
    kind: connect
    url: http://127.0.0.1:8083
    # Add username and password, or token. For Confluent Cloud and Aiven, see docs/clickhouse.md.
  warehouse:
    kind: clickhouse
    url: http://127.0.0.1:8123
    username: rowtrace
    password: ${CH_PASSWORD}
    # The cluster whose nodes are read. Left out, it is the server's own. `none` reads this server alone.
    cluster: default
    # A secret can also come from a file: ${file:/run/secrets/clickhouse}
    # With an https:// address and a private CA:
    # tls: { ca: ca.pem }
    # Your own copies of the system logs, where those are short-lived:
    # logs: { query: archive.query_log, part: archive.part_log }
  # Only for `upstream` below. The kind can also be mysql or http.
  # shop:
  #   kind: postgres
  #   host: 127.0.0.1
  #   database: shop
  #   username: rowtrace
  #   password: ${SHOP_PASSWORD}
  # Optional. Where watched pipelines send their alerts. See docs/watch.md.
  # oncall: { kind: webhook, url: "${SLACK_WEBHOOK_URL}", format: slack }

pipelines:
  orders:
    # The zone in which people reckon this table's days.
    timezone: UTC
    kafka: { connection: events, topic: orders }
    # The consumer group and the dead-letter topic are discovered from the connector.
    consumer: { connection: workers, connector: orders-sink }
    sink: { connection: warehouse, database: shop, table: orders }
    # Optional. Lets Rowtrace look each record up in the table.
    identity: { field: id, column: id }
    # Optional. Lets it find rows that landed under the wrong day.
    eventTime: { field: ts, column: ts }
    # Optional. Fields of the records that are never stored or shown.
    masked: [email, card.number]
    # Optional. The words of the manager view. See docs/watch.md.
    impact:
      records: orders
      destination: the warehouse
      affects: [Daily settlement report]
    # Optional. Lets it find records that never reached Kafka. See docs/configuration.md.
    # upstream:
    #   connection: shop
    #   ids: SELECT id FROM orders WHERE created_at >= :from AND created_at < :to

  # A consumer with no Connect REST API to ask.
  payments:
    timezone: Europe/Berlin
    kafka: { connection: events, topic: payments }
    consumer: { group: payments-loader, dlq: payments-dlq }
    sink: { connection: warehouse, database: shop, table: payments }
    identity:
      - { key: true, column: account_id }
      - { field: payment.number, column: payment_number }
    limits:
      stalledAfter: 10m

# Optional. PostgreSQL in place of SQLite, so that several servers share one state. See docs/deployment.md.
# store:
#   url: postgres://rowtrace@db.example.com:5432/rowtrace
#   password: ${STORE_PASSWORD}
#   tls: true
