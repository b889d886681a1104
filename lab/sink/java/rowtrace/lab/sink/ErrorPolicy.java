package rowtrace.lab.sink;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.Collection;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What becomes of records whose insert failed: retried, fatal, dead-lettered or dropped. */
final class ErrorPolicy {
  private static final Logger LOG = LoggerFactory.getLogger(ErrorPolicy.class);

  private final SinkConfig config;
  /** Null unless the connector has a dead-letter topic or errors.log.enable. */
  private final ErrantRecordReporter reporter;

  ErrorPolicy(SinkConfig config, ErrantRecordReporter reporter) {
    this.config = config;
    this.reporter = reporter;
  }

  /** Returns only when the failure is tolerated, and Connect then commits past the records it hit. */
  void throwUnlessTolerated(int recordsInPut, Exception failure) {
    if (isRetriable(failure)) {
      throw new RetriableException(failure);
    }
    if (!config.toleratesErrors()) {
      throw new RuntimeException("Number of records: " + recordsInPut, failure);
    }
    LOG.warn("Giving up records, as errors.tolerance is all", failure);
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
      return config.usesV1Client() && refusal.isTransient();
    }
    String message = String.valueOf(root.getMessage());
    return root instanceof SocketTimeoutException
        || root instanceof UnknownHostException
        || root instanceof IOException
            && (message.startsWith("Read timed out after") || message.startsWith("Write timed out after"));
  }
}
