import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.debezium.data.Envelope;
import io.debezium.data.VariableScaleDecimal;
import io.debezium.time.MicroTimestamp;
import io.debezium.time.ZonedTimestamp;
import io.debezium.transforms.ExtractNewRecordState;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Prints debezium-events.json: events from Debezium's own classes as Connect's JSON converter writes them, and the row
 * that the real ExtractNewRecordState makes of each under several options. Run it with `java -cp`, on the lab's
 * classpath plus debezium-core and debezium-api 3.4.
 */
public class DebeziumEvents {
  static final Schema ROW = SchemaBuilder.struct().name("shop.public.orders.Value").optional()
      .field("id", Schema.INT64_SCHEMA)
      .field("ts", MicroTimestamp.builder().optional().build())
      .field("status", Schema.OPTIONAL_STRING_SCHEMA)
      .field("price", Decimal.builder(2).optional().build())
      .field("rate", VariableScaleDecimal.optionalSchema())
      .field("day", io.debezium.time.Date.builder().optional().build())
      .field("seen", ZonedTimestamp.builder().optional().build())
      .build();
  static final Schema SOURCE = SchemaBuilder.struct().name("io.debezium.connector.postgresql.Source")
      .field("table", Schema.STRING_SCHEMA).field("ts_ms", Schema.INT64_SCHEMA).field("lsn", Schema.INT64_SCHEMA)
      .build();
  static final Instant AT = Instant.parse("2026-03-01T12:00:05Z");
  static long lsn = 100;

  static Struct row(long id, String status) {
    return new Struct(ROW).put("id", id).put("ts", 1772366400123456L).put("status", status)
        .put("price", new BigDecimal("-12.50"))
        .put("rate", VariableScaleDecimal.fromLogical(ROW.field("rate").schema(), new BigDecimal("0.125")))
        .put("day", 20513).put("seen", "2026-03-01T13:00:00.5+01:00");
  }

  static Struct source() {
    return new Struct(SOURCE).put("table", "orders").put("ts_ms", AT.toEpochMilli() - 1).put("lsn", ++lsn);
  }

  static String json(Schema schema, Object value, boolean withSchema) {
    try (JsonConverter converter = new JsonConverter()) {
      converter.configure(Map.of("schemas.enable", withSchema), false);
      return new String(converter.fromConnectData("orders", schema, value), UTF_8);
    }
  }

  public static void main(String[] args) throws Exception {
    Envelope envelope = Envelope.defineSchema().withName("shop.public.orders.Envelope")
        .withRecord(ROW).withSource(SOURCE).build();
    Map<String, Struct> events = new LinkedHashMap<>();
    events.put("snapshot", envelope.read(row(1, "new"), source(), AT));
    events.put("create", envelope.create(row(2, "new"), source(), AT));
    events.put("update", envelope.update(null, row(1, "paid"), source(), AT));
    events.put("delete", envelope.delete(new Struct(ROW).put("id", 2L), source(), AT));
    events.put("truncate", envelope.truncate(source(), AT));

    String mode = "delete.tombstone.handling.mode";
    List<Object> unwrapped = new ArrayList<>();
    for (Map<String, String> options : List.of(
        Map.<String, String>of(),
        Map.of(mode, "drop", "add.fields", "op,lsn,source.ts_ms,table:origin", "add.fields.prefix", "cdc_"),
        Map.of(mode, "delete-to-tombstone"),
        Map.of(mode, "rewrite", "add.fields", "op,ts_ms,lsn"),
        Map.of(mode, "rewrite-with-tombstone"))) {
      Map<String, String> rows = new LinkedHashMap<>();
      try (ExtractNewRecordState<SinkRecord> transform = new ExtractNewRecordState<>()) {
        transform.configure(options);
        events.forEach((name, event) -> {
          SinkRecord made = transform.apply(new SinkRecord("orders", 0, null, null, event.schema(), event, 0));
          rows.put(name, made == null || made.value() == null ? null : json(made.valueSchema(), made.value(), false));
        });
      }
      unwrapped.add(Map.of("options", options, "rows", rows));
    }
    Map<String, String> written = new LinkedHashMap<>();
    events.forEach((name, event) -> written.put(name, json(event.schema(), event, true)));
    System.out.println(new ObjectMapper().writeValueAsString(Map.of("events", written, "unwrapped", unwrapped)));
  }
}
