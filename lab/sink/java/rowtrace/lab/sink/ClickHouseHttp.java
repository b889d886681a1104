package rowtrace.lab.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** ClickHouse's HTTP interface. */
final class ClickHouseHttp {
  /** The V2 client library repeats an insert by itself; the connector then takes its last failure as final. */
  private static final int V2_ATTEMPTS = 4;

  private final SinkConfig config;

  ClickHouseHttp(SinkConfig config) {
    this.config = config;
  }

  static String identifier(String name) {
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`";
  }

  void ping() throws IOException {
    for (int attempt = 1; ; attempt++) {
      try {
        post(Map.of(), "SELECT 1", config.getInt("timeoutSeconds") * 1000);
        return;
      } catch (IOException failure) {
        if (attempt >= config.getInt("retryCount")) {
          throw failure;
        }
      }
    }
  }

  /** Runs a statement with bound parameters and returns its tab-separated lines. */
  List<String> query(String sql, Map<String, String> parameters) throws IOException {
    Map<String, String> arguments = new LinkedHashMap<>(Map.of("async_insert", "0"));
    parameters.forEach((name, value) -> arguments.put("param_" + name, value));
    return post(arguments, sql, config.socketTimeoutMs()).lines().toList();
  }

  void insert(Map<String, String> arguments, String rows) throws IOException {
    for (int attempt = 1; ; attempt++) {
      try {
        post(arguments, rows, config.socketTimeoutMs());
        return;
      } catch (ClickHouseException refusal) {
        if (config.usesV1Client() || !refusal.isTransient() || attempt == V2_ATTEMPTS) {
          throw refusal;
        }
      }
    }
  }

  private String post(Map<String, String> arguments, String body, int timeoutMs) throws IOException {
    HttpURLConnection connection = (HttpURLConnection) address(arguments).toURL().openConnection(Proxy.NO_PROXY);
    byte[] bytes = body.getBytes(UTF_8);
    String account = config.getString("username") + ":" + config.getPassword("password").value();
    connection.setRequestMethod("POST");
    connection.setDoOutput(true);
    // Without streaming, the JDK sends a failed POST again by itself, which would hide the fault being staged.
    connection.setFixedLengthStreamingMode(bytes.length);
    connection.setConnectTimeout(timeoutMs);
    connection.setReadTimeout(timeoutMs);
    connection.setRequestProperty("Content-Type", "text/plain; charset=UTF-8");
    connection.setRequestProperty("User-Agent", "clickhouse-kafka-connect/v" + ClickHouseSinkConnector.VERSION);
    connection.setRequestProperty("Authorization", "Basic " + Base64.getEncoder().encodeToString(account.getBytes(UTF_8)));
    try {
      try (OutputStream request = connection.getOutputStream()) {
        request.write(bytes);
      }
      return answer(connection);
    } catch (ConnectException refused) {
      throw new ClickHouseException(ClickHouseException.NETWORK_ERROR, refused.getMessage());
    } finally {
      connection.disconnect();
    }
  }

  private static String answer(HttpURLConnection connection) throws IOException {
    int status = connection.getResponseCode();
    String text;
    try (InputStream stream = status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
      text = stream == null ? "" : new String(stream.readAllBytes(), UTF_8);
    }
    // Once progress headers are on their way the status is 200 whatever happens, so the header decides.
    int code = connection.getHeaderFieldInt("X-ClickHouse-Exception-Code", 0);
    if (code != 0) {
      throw new ClickHouseException(code, text.strip());
    }
    if (status != 200) {
      throw new ClickHouseException(ClickHouseException.UNKNOWN_ERROR, text.isBlank() ? "HTTP " + status : text.strip());
    }
    return text;
  }

  private URI address(Map<String, String> arguments) {
    String query =
        arguments.entrySet().stream()
            .map(entry -> URLEncoder.encode(entry.getKey(), UTF_8) + "=" + URLEncoder.encode(entry.getValue(), UTF_8))
            .collect(Collectors.joining("&"));
    String scheme = config.getBoolean("ssl") ? "https" : "http";
    return URI.create(scheme + "://" + config.getString("hostname") + ":" + config.getInt("port") + "/?" + query);
  }
}
