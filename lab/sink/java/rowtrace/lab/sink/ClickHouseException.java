package rowtrace.lab.sink;

import java.io.IOException;
import java.util.Set;

/** A refusal by the server, or by something standing in front of it. */
final class ClickHouseException extends IOException {
  private static final long serialVersionUID = 1L;

  static final int NETWORK_ERROR = 210;
  static final int UNKNOWN_ERROR = 1002;

  private static final Set<Integer> TRANSIENT_CODES =
      Set.of(3, 107, 159, 164, 202, 203, 209, 210, 241, 242, 252, 285, 319, 425, 999);

  private final int code;

  ClickHouseException(int code, String message) {
    super(message);
    this.code = code;
  }

  boolean isTransient() {
    return TRANSIENT_CODES.contains(code);
  }
}
