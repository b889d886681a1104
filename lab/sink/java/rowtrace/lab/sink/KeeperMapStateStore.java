package rowtrace.lab.sink;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/**
 * The exactlyOnce state. The real connector uses a KeeperMap, which needs ZooKeeper; this table has the same name and
 * columns, and is merged after each write so that it too shows one row per key.
 */
final class TableStateStore implements StateStore {
  private final ClickHouseHttp http;
  private final String table;

  TableStateStore(ClickHouseHttp http, SinkConfig config) throws IOException {
    this.http = http;
    this.table =
        ClickHouseHttp.identifier(config.getString("database"))
            + "."
            + ClickHouseHttp.identifier(config.getString("zkDatabase"));
    http.query(
        "CREATE TABLE IF NOT EXISTS " + table + " (key String, minOffset BIGINT, maxOffset BIGINT, state String)"
            + " ENGINE = ReplacingMergeTree ORDER BY key",
        Map.of());
  }

  @Override
  public Optional<State> read(String key) throws IOException {
    String sql = "SELECT minOffset, maxOffset, state FROM " + table + " FINAL WHERE key = {key:String}";
    return http.query(sql, Map.of("key", key)).stream()
        .findFirst()
        .map(line -> line.split("\t"))
        .map(row -> new State(Long.parseLong(row[0]), Long.parseLong(row[1]), Phase.valueOf(row[2])));
  }

  @Override
  public void write(String key, State state) throws IOException {
    http.query(
        "INSERT INTO " + table + " SELECT {key:String}, {min:Int64}, {max:Int64}, {state:String}",
        Map.of(
            "key", key,
            "min", Long.toString(state.minOffset()),
            "max", Long.toString(state.maxOffset()),
            "state", state.phase().name()));
    http.query("OPTIMIZE TABLE " + table + " FINAL", Map.of());
  }
}
