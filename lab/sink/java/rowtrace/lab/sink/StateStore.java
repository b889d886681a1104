package rowtrace.lab.sink;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Remembers the last batch of each partition, and whether its insert was seen to finish. */
interface StateStore {
  enum Phase {
    BEFORE_PROCESSING,
    AFTER_PROCESSING
  }

  record State(long minOffset, long maxOffset, Phase phase) {}

  Optional<State> read(String key) throws IOException;

  void write(String key, State state) throws IOException;

  /** Without exactlyOnce the state still exists, but dies with the task. */
  final class InMemory implements StateStore {
    private final Map<String, State> states = new HashMap<>();

    @Override
    public Optional<State> read(String key) {
      return Optional.ofNullable(states.get(key));
    }

    @Override
    public void write(String key, State state) {
      states.put(key, state);
    }
  }
}
