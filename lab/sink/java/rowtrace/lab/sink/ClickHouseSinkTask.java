package rowtrace.lab.sink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Splits what Connect delivers into batches, and says which offsets may be committed. */
public final class ClickHouseSinkTask extends SinkTask {
  private static final Logger LOG = LoggerFactory.getLogger(ClickHouseSinkTask.class);

  private record Refusal(Batch batch, Exception failure) {}

  private final Map<TopicPartition, OffsetAndMetadata> handled = new HashMap<>();

  private SinkConfig config;
  private TableWriter writer;
  private ErrorPolicy errors;
  private StateMachine stateMachine;
  /** Null unless bufferCount is set. */
  private RecordBuffer buffer;

  @Override
  public String version() {
    return ClickHouseSinkConnector.VERSION;
  }

  @Override
  public void start(Map<String, String> settings) {
    config = new SinkConfig(settings);
    ClickHouseHttp http = new ClickHouseHttp(config);
    writer = new TableWriter(config, http);
    errors = new ErrorPolicy(config, context.errantRecordReporter());
    buffer = config.getInt("bufferCount") > 0 ? new RecordBuffer(config) : null;
    if (!findsTables(http)) {
      // No cause: a wrong password, a server that is down and an empty database all read the same.
      throw new RuntimeException("Connection to ClickHouse is not active.");
    }
    try {
      StateStore store = config.exactlyOnce() ? new KeeperMapStateStore(http, config) : new StateStore.InMemory();
      stateMachine = new StateMachine(store, writer, errors, config.getBoolean("tolerateStateMismatch"));
    } catch (IOException failure) {
      throw new RuntimeException(failure);
    }
  }

  private boolean findsTables(ClickHouseHttp http) {
    try {
      http.ping();
      String sql = "SELECT 1 FROM system.tables WHERE database = {db:String} LIMIT 1";
      return !http.query(sql, Map.of("db", config.getString("database"))).isEmpty();
    } catch (IOException failure) {
      LOG.error("ClickHouse did not answer", failure);
      return false;
    }
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    if (buffer == null) {
      write(records);
    } else {
      buffer.add(records);
      buffer.flushDue(this::write);
    }
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(Map<TopicPartition, OffsetAndMetadata> consumed) {
    boolean reportsInserted = config.getBoolean("reportInsertedOffsets") && !config.ignoresPartitions();
    return buffer != null || reportsInserted ? new HashMap<>(handled) : consumed;
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    handled.keySet().removeAll(partitions);
    if (buffer != null) {
      buffer.forget(partitions);
    }
  }

  @Override
  public void stop() {
    handled.clear();
  }

  private void write(Collection<SinkRecord> records) {
    try {
      records.forEach(RowEncoder::requireSupported);
      writeBatches(records);
    } catch (RuntimeException failure) {
      // A batch's failure is judged here a second time, so a task's trace counts the records twice.
      errors.throwUnlessTolerated(records.size(), failure);
      errors.report(records, failure);
    }
    if (buffer != null) {
      markHandled(records);
    }
  }

  private void writeBatches(Collection<SinkRecord> records) {
    List<Refusal> refusals = new ArrayList<>();
    for (Batch batch : batches(records)) {
      try {
        if (config.ignoresPartitions()) {
          writer.insert(batch);
        } else {
          stateMachine.process(batch);
        }
        if (buffer == null) {
          markHandled(batch.records());
        }
      } catch (IOException | RuntimeException failure) {
        errors.throwUnlessTolerated(records.size(), failure);
        refusals.add(new Refusal(batch, failure));
      }
    }
    // Only at the end, so that a put which is retried does not dead-letter a batch twice.
    refusals.forEach(refusal -> errors.report(refusal.batch().records(), refusal.failure()));
  }

  /** Under the name after transforms, as the real connector has it: with a renaming transform nothing is committed. */
  private void markHandled(Collection<SinkRecord> records) {
    for (SinkRecord record : records) {
      handled.put(
          new TopicPartition(record.topic(), record.kafkaPartition()),
          new OffsetAndMetadata(record.originalKafkaOffset() + 1));
    }
  }

  /** The database is no part of the grouping, so a batch goes wherever its first record goes. */
  private Collection<Batch> batches(Collection<SinkRecord> records) {
    Map<String, Batch> batches = new LinkedHashMap<>();
    for (SinkRecord record : records) {
      SinkConfig.Route route = config.route(record.topic());
      String key = config.ignoresPartitions() ? route.topic() : route.topic() + "-" + record.kafkaPartition();
      batches.computeIfAbsent(key, unused -> new Batch(route, new ArrayList<>())).records().add(record);
    }
    return batches.values();
  }
}
