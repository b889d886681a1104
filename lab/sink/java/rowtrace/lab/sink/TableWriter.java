package rowtrace.lab.sink;

import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends one batch as one INSERT, tagged the way the real connector tags it. */
final class TableWriter {
  private static final Logger LOG = LoggerFactory.getLogger(TableWriter.class);
  private static final Map<String, String> DEFAULT_SETTINGS =
      Map.of(
          "input_format_skip_unknown_fields", "1",
          "wait_end_of_query", "1",
          "async_insert", "0",
          "send_progress_in_http_headers", "1");

  private record Description(Set<String> columns, long readAtMs) {}

  private final SinkConfig config;
  private final ClickHouseHttp http;
  private final RowEncoder encoder;
  /** A table dropped after it was first seen is still inserted into, and the server refuses. */
  private final Map<SinkConfig.Route, Description> knownTables = new HashMap<>();

  TableWriter(SinkConfig config, ClickHouseHttp http) {
    this.config = config;
    this.http = http;
    this.encoder = new RowEncoder(config.getBoolean("bypassFieldCleanup"));
  }

  void insert(Batch batch) {
    String queryId = UUID.randomUUID().toString();
    try {
      send(batch, queryId);
    } catch (IOException | RuntimeException failure) {
      // This message is all that a dead letter's exception.message header says; the cause is in the stack trace.
      throw new RuntimeException(describe(batch, queryId), failure);
    }
  }

  private void send(Batch batch, String queryId) throws IOException {
    SinkConfig.Route route = batch.route();
    String table = ClickHouseHttp.identifier(route.database()) + "." + ClickHouseHttp.identifier(route.table());
    Set<String> columns = columns(route);
    if (columns.isEmpty()) {
      if (!config.getBoolean("suppressTableExistenceException")) {
        throw new RuntimeException("Table " + table + " does not exist");
      }
      LOG.warn("Table {} does not exist; dropping {} records", table, batch.records().size());
      return;
    }
    Map<String, String> arguments = new LinkedHashMap<>(DEFAULT_SETTINGS);
    // The statement names no database, which matters where query_log lists no tables.
    String gap = config.usesV1Client() ? "\n " : " ";
    arguments.put("query", "INSERT INTO " + ClickHouseHttp.identifier(route.table()) + gap + "FORMAT JSONEachRow");
    arguments.put("database", route.database());
    arguments.put("query_id", queryId);
    if (!config.ignoresPartitions()) {
      arguments.put("insert_deduplication_token", batch.token());
    }
    arguments.putAll(config.userSettings());
    http.insert(arguments, encoder.encode(batch.records(), columns));
  }

  private Set<String> columns(SinkConfig.Route route) throws IOException {
    long refreshMs = config.getLong("tableRefreshInterval") * 1000;
    long now = System.currentTimeMillis();
    Description known = knownTables.get(route);
    if (known == null || known.columns().isEmpty() || refreshMs > 0 && now - known.readAtMs() > refreshMs) {
      String sql = "SELECT name FROM system.columns WHERE database = {db:String} AND table = {table:String} FORMAT TSVRaw";
      known = new Description(Set.copyOf(http.query(sql, Map.of("db", route.database(), "table", route.table()))), now);
      knownTables.put(route, known);
    }
    return known.columns();
  }

  private String describe(Batch batch, String queryId) {
    if (config.ignoresPartitions()) {
      return "Topic: [%s], (QueryId: [%s])".formatted(batch.route().topic(), queryId);
    }
    return "Topic: [%s], Partition: [%d], MinOffset: [%d], MaxOffset: [%d], (QueryId: [%s])"
        .formatted(batch.route().topic(), batch.partition(), batch.minOffset(), batch.maxOffset(), queryId);
  }
}
