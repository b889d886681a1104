package rowtrace.lab.sink;

import java.util.List;
import java.util.function.LongPredicate;
import org.apache.kafka.connect.sink.SinkRecord;

/** The records of one insert, in offset order. Topic and partition are those after transforms; the offsets are Kafka's. */
record Batch(SinkConfig.Route route, List<SinkRecord> records) {
  int partition() {
    return records.get(0).kafkaPartition();
  }

  long minOffset() {
    return records.get(0).originalKafkaOffset();
  }

  long maxOffset() {
    return records.get(records.size() - 1).originalKafkaOffset();
  }

  String token() {
    return route.topic() + "-" + partition() + "-" + minOffset() + "-" + maxOffset();
  }

  /** Unlike the token, this keeps the database part of a split topic name. */
  String stateKey() {
    return records.get(0).topic() + "-" + partition();
  }

  Batch where(LongPredicate offset) {
    return new Batch(route, records.stream().filter(record -> offset.test(record.originalKafkaOffset())).toList());
  }
}
