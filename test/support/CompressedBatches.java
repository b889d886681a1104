import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Usage: BROKER FILE CODEC=TOPIC... Each line of FILE is one batch, as base64 values with spaces between. Prints, for
 * each codec, the size of its largest batch and of all its batches, after compression.
 */
public class CompressedBatches {
  public static void main(String[] args) throws Exception {
    List<String> batches = Files.readAllLines(Path.of(args[1]));
    for (String target : List.of(args).subList(2, args.length)) {
      String[] parts = target.split("=");
      Map<String, Object> settings =
          Map.of("bootstrap.servers", args[0], "compression.type", parts[0], "batch.size", 1_000_000, "linger.ms", 60_000);
      try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
        for (String batch : batches) {
          List<Future<?>> acks = new ArrayList<>();
          for (String value : batch.split(" ")) {
            acks.add(producer.send(new ProducerRecord<>(parts[1], 0, null, Base64.getDecoder().decode(value))));
          }
          producer.flush();
          for (Future<?> ack : acks) {
            ack.get();
          }
        }
        System.out.println(parts[0] + " " + metric(producer, "batch-size-max") + " " + metric(producer, "byte-total"));
      }
    }
  }

  private static Object metric(KafkaProducer<?, ?> producer, String name) {
    return producer.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals(name))
        .findFirst()
        .orElseThrow()
        .metricValue();
  }
}
