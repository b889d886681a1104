package rowtrace.lab.sink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** Splits what Connect delivers into batches, and says which offsets may be committed. */
public final class ClickHouseSinkTask extends SinkTask {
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
    try {
      http.ping();
      StateStore store = config.exactlyOnce() ? new TableStateStore(http, config) : new StateStore.InMemory();
      stateMachine = new StateMachine(store, writer, errors, config.getBoolean("tolerateStateMismatch"));
    } catch (IOException failure) {
      throw new ConnectException("Connection to ClickHouse is not active.", failure);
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
    return buffer != null || config.getBoolean("reportInsertedOffsets") ? new HashMap<>(handled) : consumed;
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
      batches(records).forEach(this::write);
    } catch (DataException unsupported) {
      errors.handle(records, unsupported);
    }
    // Under the name after transforms, as the real connector has it: with a renaming transform nothing is committed.
    for (SinkRecord record : records) {
      handled.put(
          new TopicPartition(record.topic(), record.originalKafkaPartition()),
          new OffsetAndMetadata(record.originalKafkaOffset() + 1));
    }
  }

  private void write(Batch batch) {
    try {
      if (config.ignoresPartitions()) {
        writer.insert(batch);
      } else {
        stateMachine.process(batch);
      }
    } catch (IOException | RuntimeException failure) {
      errors.handle(batch.records(), failure);
    }
  }

  /** The database is no part of the grouping, so a batch goes wherever its first record goes. */
  private Collection<Batch> batches(Collection<SinkRecord> records) {
    Map<String, Batch> batches = new LinkedHashMap<>();
    for (SinkRecord record : records) {
      SinkConfig.Route route = config.route(record.topic());
      String key = config.ignoresPartitions() ? route.topic() : route.topic() + "-" + record.originalKafkaPartition();
      batches.computeIfAbsent(key, unused -> new Batch(route, new ArrayList<>())).records().add(record);
    }
    return batches.values();
  }
}
