package rowtrace.lab.sink;

import java.io.IOException;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import rowtrace.lab.sink.StateStore.Phase;
import rowtrace.lab.sink.StateStore.State;

/** Decides, from the last batch of a partition, whether the next one is inserted, trimmed, skipped or refused. */
final class StateMachine {
  private static final Logger LOG = LoggerFactory.getLogger(StateMachine.class);

  private enum Relation {
    SAME,
    NEW,
    INSIDE,
    OVERLAPPING,
    FROM_ZERO,
    EARLIER
  }

  static final class DuplicateException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    DuplicateException(String message) {
      super(message);
    }
  }

  private final StateStore store;
  private final TableWriter writer;
  private final ErrorPolicy errors;
  private final boolean toleratesMismatch;

  StateMachine(StateStore store, TableWriter writer, ErrorPolicy errors, boolean toleratesMismatch) {
    this.store = store;
    this.writer = writer;
    this.errors = errors;
    this.toleratesMismatch = toleratesMismatch;
  }

  void process(Batch batch) throws IOException {
    Optional<State> stored = store.read(batch.stateKey());
    if (stored.isEmpty()) {
      insert(batch);
    } else if (stored.get().phase() == Phase.AFTER_PROCESSING) {
      followFinished(batch, stored.get());
    } else {
      followUnfinished(batch, stored.get());
    }
  }

  private void followFinished(Batch batch, State stored) throws IOException {
    switch (relate(batch, stored)) {
      // Skipped without a log line: the real connector leaves no trace of these either.
      case SAME, INSIDE -> {}
      case NEW, FROM_ZERO -> insert(batch);
      case OVERLAPPING -> insert(batch.where(offset -> offset > stored.maxOffset()));
      case EARLIER -> {
        String message =
            "AFTER_PROCESSING: State MISMATCH as batch already processed " + describe(batch) + describe("stored", stored);
        if (!toleratesMismatch) {
          throw new RuntimeException(message);
        }
        LOG.warn(message);
      }
    }
  }

  private void followUnfinished(Batch batch, State stored) throws IOException {
    switch (relate(batch, stored)) {
      case SAME, NEW, FROM_ZERO -> insert(batch);
      case INSIDE ->
          throw new RuntimeException(
              "BEFORE_PROCESSING: State CONTAINS given [" + batch.records().size() + "] records for " + describe(batch));
      case OVERLAPPING -> {
        Batch old = batch.where(offset -> offset <= stored.maxOffset());
        if (old.minOffset() == stored.minOffset() && old.maxOffset() == stored.maxOffset()) {
          writer.insert(old);
        } else {
          errors.report(old.records(), new DuplicateException(describe(old)));
        }
        insert(batch.where(offset -> offset > stored.maxOffset()));
      }
      case EARLIER ->
          throw new RuntimeException(
              "BEFORE_PROCESSING: ERROR State given [" + batch.records().size() + "] records for " + describe(batch)
                  + describe("expected", stored));
    }
  }

  private void insert(Batch batch) throws IOException {
    store.write(batch.stateKey(), new State(batch.minOffset(), batch.maxOffset(), Phase.BEFORE_PROCESSING));
    writer.insert(batch);
    store.write(batch.stateKey(), new State(batch.minOffset(), batch.maxOffset(), Phase.AFTER_PROCESSING));
  }

  /** The order matters: the first match wins. */
  private static Relation relate(Batch batch, State stored) {
    long min = batch.minOffset();
    long max = batch.maxOffset();
    if (max == stored.maxOffset() && min <= stored.minOffset()) {
      return Relation.SAME;
    }
    if (min > stored.maxOffset()) {
      return Relation.NEW;
    }
    if (min >= stored.minOffset() && max <= stored.maxOffset()) {
      return Relation.INSIDE;
    }
    if (max > stored.maxOffset()) {
      return Relation.OVERLAPPING;
    }
    return min == 0 ? Relation.FROM_ZERO : Relation.EARLIER;
  }

  private static String describe(Batch batch) {
    return "topic: [%s], partition: [%d], minOffset: [%d], maxOffset: [%d]"
        .formatted(batch.route().topic(), batch.partition(), batch.minOffset(), batch.maxOffset());
  }

  private static String describe(String label, State state) {
    return ", %sMinOffset: [%d], %sMaxOffset: [%d]".formatted(label, state.minOffset(), label, state.maxOffset());
  }
}
