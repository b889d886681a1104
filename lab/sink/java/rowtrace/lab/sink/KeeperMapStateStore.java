package rowtrace.lab.sink;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/** The exactlyOnce state: one row for each topic and partition, kept in ZooKeeper and so the same on every node. */
final class KeeperMapStateStore implements StateStore {
  private final ClickHouseHttp http;
  private final String table;

  KeeperMapStateStore(ClickHouseHttp http, SinkConfig config) throws IOException {
    this.http = http;
    this.table =
        ClickHouseHttp.identifier(config.getString("database"))
            + "."
            + ClickHouseHttp.identifier(config.getString("zkDatabase"));
    String cluster = config.getString("keeperOnCluster");
    http.query(
        "CREATE TABLE IF NOT EXISTS " + table + (cluster.isEmpty() ? "" : " ON CLUSTER " + cluster)
            + " (key String, minOffset BIGINT, maxOffset BIGINT, state String)"
            + " ENGINE = KeeperMap('" + config.getString("zkPath") + "/" + config.getString("zkDatabase") + "') PRIMARY KEY key",
        Map.of());
  }

  @Override
  public Optional<State> read(String key) throws IOException {
    String sql = "SELECT minOffset, maxOffset, state FROM " + table + " WHERE key = {key:String}";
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
  }
}
