package rowtrace.lab.sink;

import java.io.IOException;

/** A refusal by the server, or by something standing in front of it. */
final class ClickHouseException extends IOException {
  private static final long serialVersionUID = 1L;

  static final int NETWORK_ERROR = 210;
  static final int UNKNOWN_ERROR = 1002;

  final int code;

  ClickHouseException(int code, String message) {
    super(message);
    this.code = code;
  }
}
