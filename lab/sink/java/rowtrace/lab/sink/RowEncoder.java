package rowtrace.lab.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;

/** Turns record values into JSONEachRow. Nothing separates the rows, so a parse error quotes several on one line. */
final class RowEncoder {
  private final JsonConverter json = new JsonConverter();
  private final boolean keepsUnknownFields;

  RowEncoder(boolean keepsUnknownFields) {
    this.keepsUnknownFields = keepsUnknownFields;
    json.configure(Map.of("schemas.enable", "false", "decimal.format", "NUMERIC"), false);
  }

  static void requireSupported(SinkRecord record) {
    Object value = record.value();
    if (!(value == null || value instanceof Map || value instanceof Struct || value instanceof String)) {
      throw new DataException("No converter was found due to unexpected object type " + value.getClass().getName());
    }
  }

  String encode(List<SinkRecord> records, Set<String> columns) {
    // The first record picks the format, so text after a leading tombstone fails the cast below, as it really does.
    boolean text = records.get(0).value() instanceof String;
    StringBuilder rows = new StringBuilder();
    for (SinkRecord record : records) {
      if (record.value() != null) {
        rows.append(text ? (String) record.value() : object(record, columns));
      }
    }
    return rows.toString();
  }

  private String object(SinkRecord record, Set<String> columns) {
    if (record.value() instanceof Struct struct) {
      return new String(json.fromConnectData(record.topic(), struct.schema(), struct), UTF_8);
    }
    Map<?, ?> fields = new HashMap<>((Map<?, ?>) record.value());
    if (!keepsUnknownFields) {
      fields.keySet().retainAll(columns);
    }
    return new String(json.fromConnectData(record.topic(), null, fields), UTF_8);
  }
}
