package dev.txn.cli.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The output {@code http} as a template. */
class HttpStreamsTest extends WithHttpServer {
  private final List<String> received = new CopyOnWriteArrayList<>();
  private final Set<String> keys = ConcurrentHashMap.newKeySet();

  private final Set<Integer> ports = ConcurrentHashMap.newKeySet();

  private void sending(String path) throws IOException {
    String server =
        serve(
            exchange -> {
              received.add(
                  exchange.getRequestHeaders().getFirst("Txn-Stream")
                      + " "
                      + new String(exchange.getRequestBody().readAllBytes(), UTF_8).strip());
              ports.add(exchange.getRemoteAddress().getPort());
              keys.add(exchange.getRequestHeaders().getFirst("Idempotency-Key"));
              answer(exchange, 200, "");
            });
    pipeline(
        IDS.replace("in/*", "in/x{stream}").replace(", batch_files: 1", "")
            + "outputs:\n  out: {type: http, url: '"
            + server
            + path
            + "'}\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/load/{stream}", "/load?table={stream}"})
  void eachStreamHasItsOwnRequestAndKey(String path) throws IOException {
    sending(path);
    ids("in/xa", 1);
    ids("in/xb c?#&@", 2);
    run();
    assertThat(asked)
        .containsOnly(path.replace("{stream}", "a"), path.replace("{stream}", "b%20c%3F%23%26%40"));
    assertThat(received).containsExactlyInAnyOrder("a {\"id\":1}", "b%20c%3F%23%26%40 {\"id\":2}");
    assertThat(keys).hasSize(2);
    assertThat(ports).as("connections").hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"/load/{stream}/rows,..", "/load/{stream},..\\admin", "/load/.{stream},."})
  void aNameThatWouldClimbThePathIsRefused(String path, String name) throws IOException {
    sending(path);
    ids("in/x" + name, 1);
    txn("run").exits(2).says("could lead out of the path");
    assertThat(asked).isEmpty();
  }

  @Test
  void theHostCannotHaveAStream() throws IOException {
    sending("{stream}/load");
    txn("check").exits(2).says("is not an http or https URL");
  }
}
