package rowtrace.lab.sink;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Type;
import org.apache.kafka.common.config.ConfigException;

/** The real connector's keys and defaults. A key of the lab's own would stop a scenario from running on the real one. */
final class SinkConfig extends AbstractConfig {
  static final ConfigDef DEFINITION =
      new ConfigDef()
          .define("hostname", Type.STRING, Importance.HIGH, "ClickHouse host.")
          .define("port", Type.INT, 8443, Importance.HIGH, "HTTP port.")
          .define("ssl", Type.BOOLEAN, false, Importance.HIGH, "Use HTTPS.")
          .define("username", Type.STRING, "default", Importance.HIGH, "Account that inserts.")
          .define("password", Type.PASSWORD, "", Importance.HIGH, "Its password.")
          .define("database", Type.STRING, "default", Importance.HIGH, "Target database.")
          .define("topic2TableMap", Type.STRING, "", Importance.LOW, "topic=table pairs.")
          .define("enableDbTopicSplit", Type.BOOLEAN, false, Importance.LOW, "Take the database from the topic name.")
          .define("dbTopicSplitChar", Type.STRING, "", Importance.LOW, "What separates database and table.")
          .define("exactlyOnce", Type.BOOLEAN, false, Importance.LOW, "Keep batch state in ClickHouse.")
          .define("zkDatabase", Type.STRING, "connect_state", Importance.LOW, "Name of the state table.")
          .define("zkPath", Type.STRING, "/kafka-connect", Importance.LOW, "Where ZooKeeper keeps that table.")
          .define("keeperOnCluster", Type.STRING, "", Importance.LOW, "The cluster on which it is created.")
          .define("tolerateStateMismatch", Type.BOOLEAN, false, Importance.LOW, "Skip rewound batches.")
          .define("ignorePartitionsWhenBatching", Type.BOOLEAN, false, Importance.LOW, "One batch per topic, no token.")
          .define("suppressTableExistenceException", Type.BOOLEAN, false, Importance.LOW, "Drop rows with no table.")
          .define("bufferCount", Type.INT, 0, Importance.LOW, "Records to gather before writing.")
          .define("bufferFlushTime", Type.LONG, 0L, Importance.LOW, "Longest time to gather, in ms.")
          .define("reportInsertedOffsets", Type.BOOLEAN, false, Importance.LOW, "Commit inserted offsets only.")
          .define("client_version", Type.STRING, "V1", Importance.LOW, "Anything but V1 soon gives up on a server error.")
          .define("clickhouseSettings", Type.STRING, "", Importance.LOW, "name=value pairs sent with each insert.")
          .define("bypassFieldCleanup", Type.BOOLEAN, false, Importance.LOW, "Send fields that match no column.")
          .define("jdbcConnectionProperties", Type.STRING, "", Importance.LOW, "Only socket_timeout is read.")
          .define("retryCount", Type.INT, 3, Importance.LOW, "Attempts to reach the server at start.")
          .define("timeoutSeconds", Type.INT, 30, Importance.LOW, "Time limit of the ping at start.")
          .define("tableRefreshInterval", Type.LONG, 0L, Importance.LOW, "Seconds to remember a table; 0 is for ever.");

  /** Where a topic's records go. {@code topic} is the name that the token carries. */
  record Route(String database, String topic, String table) {}

  SinkConfig(Map<String, String> settings) {
    super(DEFINITION, settings, false);
    for (String key : new String[] {"auto.evolve", "debeziumCDCEnabled"}) {
      if (Boolean.parseBoolean(settings.get(key))) {
        throw new ConfigException(key + " needs the real connector; see LAB_SINK_PLUGIN in CONTRIBUTING.md");
      }
    }
    if (exactlyOnce() && getInt("bufferCount") > 0
        && (getLong("bufferFlushTime") > 0 || getBoolean("ignorePartitionsWhenBatching"))) {
      throw new ConfigException("exactlyOnce with bufferCount needs bufferFlushTime=0 and batches by partition");
    }
  }

  boolean exactlyOnce() {
    return getBoolean("exactlyOnce");
  }

  boolean ignoresPartitions() {
    return getBoolean("ignorePartitionsWhenBatching") && !exactlyOnce();
  }

  boolean toleratesErrors() {
    return originalsStrings().getOrDefault("errors.tolerance", "none").trim().equalsIgnoreCase("all");
  }

  boolean usesV1Client() {
    return getString("client_version").equals("V1");
  }

  /** 0 is no limit: under V2 an insert whose answer never comes hangs, whatever clickhouseClientInsertTimeoutMs says. */
  int socketTimeoutMs() {
    if (!usesV1Client()) {
      return 0;
    }
    String options = getString("jdbcConnectionProperties").replaceFirst("^\\?", "").replace('&', ',');
    return Integer.parseInt(pairs(options).getOrDefault("socket_timeout", "30000"));
  }

  Map<String, String> userSettings() {
    return pairs(getString("clickhouseSettings"));
  }

  Route route(String kafkaTopic) {
    String database = getString("database");
    String topic = kafkaTopic;
    String separator = getString("dbTopicSplitChar");
    if (getBoolean("enableDbTopicSplit") && !separator.isEmpty()) {
      String[] parts = kafkaTopic.split(Pattern.quote(separator));
      if (parts.length == 2) {
        database = parts[0];
        topic = parts[1];
      }
    }
    return new Route(database, topic, pairs(getString("topic2TableMap")).getOrDefault(topic, topic));
  }

  private static Map<String, String> pairs(String text) {
    Map<String, String> pairs = new LinkedHashMap<>();
    for (String pair : text.split(",")) {
      String[] sides = pair.split("=");
      if (sides.length == 2) {
        pairs.put(sides[0].trim(), sides[1].trim());
      }
    }
    return pairs;
  }
}
