package rowtrace.lab.sink;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.Collection;
import java.util.Set;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What becomes of records whose insert failed: retried, fatal, dead-lettered or dropped. */
final class ErrorPolicy {
  private static final Logger LOG = LoggerFactory.getLogger(ErrorPolicy.class);
  private static final Set<Integer> RETRIABLE_CODES =
      Set.of(3, 107, 159, 164, 202, 203, 209, 210, 241, 242, 252, 285, 319, 425, 999);

  private final SinkConfig config;
  /** Null unless the connector has a dead-letter topic or errors.log.enable. */
  private final ErrantRecordReporter reporter;

  ErrorPolicy(SinkConfig config, ErrantRecordReporter reporter) {
    this.config = config;
    this.reporter = reporter;
  }

  /** Returns only when the records are given up, and Connect then commits past them. */
  void handle(Collection<SinkRecord> records, Exception failure) {
    if (isRetriable(failure)) {
      throw new RetriableException(failure);
    }
    if (!config.toleratesErrors()) {
      throw new RuntimeException("Number of records: " + records.size(), failure);
    }
    LOG.warn("Giving up {} records, as errors.tolerance is all", records.size(), failure);
    report(records, failure);
  }

  void report(Collection<SinkRecord> records, Exception failure) {
    if (reporter != null) {
      records.forEach(record -> reporter.report(record, failure));
    }
  }

  private boolean isRetriable(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    if (root instanceof ClickHouseException refusal) {
      return config.usesV1Client() && RETRIABLE_CODES.contains(refusal.code);
    }
    if (root instanceof SocketTimeoutException) {
      return config.usesV1Client();
    }
    String message = String.valueOf(root.getMessage());
    return root instanceof UnknownHostException
        || root instanceof IOException
            && (message.startsWith("Read timed out after") || message.startsWith("Write timed out after"));
  }
}
