package rowtrace.lab.sink;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/** bufferCount and bufferFlushTime: holds records across calls to put. With no flush time a tail waits for ever. */
final class RecordBuffer {
  private final int count;
  private final long flushTimeMs;
  private final boolean fullChunksOnly;
  /** Keyed by offset, because Connect hands the same records over again after a retriable failure. */
  private final Map<TopicPartition, TreeMap<Long, SinkRecord>> held = new HashMap<>();

  private long lastFlushMs = System.currentTimeMillis();

  RecordBuffer(SinkConfig config) {
    count = config.getInt("bufferCount");
    flushTimeMs = config.getLong("bufferFlushTime");
    fullChunksOnly = config.exactlyOnce();
  }

  void add(Collection<SinkRecord> records) {
    for (SinkRecord record : records) {
      TopicPartition partition = new TopicPartition(record.originalTopic(), record.originalKafkaPartition());
      held.computeIfAbsent(partition, unused -> new TreeMap<>()).put(record.originalKafkaOffset(), record);
    }
  }

  /** Hands over what is due. Records stay held if {@code write} throws. */
  void flushDue(Consumer<Collection<SinkRecord>> write) {
    if (fullChunksOnly) {
      for (TreeMap<Long, SinkRecord> records : held.values()) {
        while (records.size() >= count) {
          List<SinkRecord> chunk = records.values().stream().limit(count).toList();
          write.accept(chunk);
          chunk.forEach(record -> records.remove(record.originalKafkaOffset()));
        }
      }
      return;
    }
    List<SinkRecord> all = new ArrayList<>();
    held.values().forEach(records -> all.addAll(records.values()));
    if (all.size() >= count || flushTimeMs > 0 && System.currentTimeMillis() - lastFlushMs >= flushTimeMs) {
      write.accept(all);
      held.clear();
      lastFlushMs = System.currentTimeMillis();
    }
  }

  void forget(Collection<TopicPartition> partitions) {
    held.keySet().removeAll(partitions);
  }
}
