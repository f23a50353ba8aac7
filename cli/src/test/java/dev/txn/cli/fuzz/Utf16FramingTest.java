package dev.txn.cli.fuzz;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.rows.Framing;
import dev.txn.engine.pipeline.Pipeline;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Wherever a UTF-16 log ends, it must be cut where the same text in UTF-8 is cut. */
class Utf16FramingTest {
  private static final List<String> PIECES =
      List.of(
          "a",
          "é",
          "\u010A",
          "\u0A0A",
          "\u0100",
          "\u0D0A",
          "\u2200",
          "\uD83D\uDE0A",
          ",",
          "\"",
          "\r\n",
          "\r\n",
          "\r\né",
          "\n",
          "\r");

  @ParameterizedTest
  @ValueSource(strings = {"csv", "jsonl", "lines", "lines, record_start: é"})
  void utf16IsCutLikeUtf8(String emitter) throws IOException {
    Pipeline plain = load(emitter);
    Map<Charset, Pipeline> wide =
        Map.of(
            UTF_16LE,
            load(emitter + ", encoding: utf-16le"),
            UTF_16BE,
            load(emitter + ", encoding: utf-16be"));
    for (int seed = 0; seed < 400; seed++) {
      Random random = new Random(seed);
      Charset charset = random.nextBoolean() ? UTF_16LE : UTF_16BE;
      boolean hasMark = random.nextBoolean();
      String start = (hasMark ? "\uFEFF" : "") + "line,\u010A\r\n";
      // Some texts are longer than the blocks that they are converted in.
      String text =
          start
              + random
                  .ints(seed % 50 == 0 ? 60_000 : 40, 0, PIECES.size())
                  .mapToObj(PIECES::get)
                  .collect(joining());
      int length = random.nextInt(2 * start.length(), 2 * text.length() + 1);
      String whole =
          text.substring(
              0, length / 2 - (Character.isHighSurrogate(text.charAt(length / 2 - 1)) ? 1 : 0));
      boolean endsInside = 2 * whole.length() < length;
      Framing.Growth growth = Framing.Growth.values()[random.nextInt(endsInside ? 2 : 3)];
      long goal = text.length() < 1000 && random.nextBoolean() ? 1 : Long.MAX_VALUE;

      assertThat(
              cut(
                  hasMark ? plain : wide.get(charset),
                  Arrays.copyOf(text.getBytes(charset), length),
                  charset,
                  goal,
                  growth))
          .as("seed %d", seed)
          .isEqualTo(
              cut(
                  plain,
                  whole.getBytes(UTF_8),
                  UTF_8,
                  goal,
                  endsInside ? Framing.Growth.GROWING : growth));
    }
  }

  private static Pipeline load(String emitter) {
    return FuzzTargets.load("coordinator: {type: tail, path: x}\nemitter: {type: " + emitter + "}");
  }

  /** Cuts a log into slices, and returns each with the preamble and its number of lines. */
  private static List<String> cut(
      Pipeline pipeline, byte[] log, Charset charset, long goal, Framing.Growth growth)
      throws IOException {
    Framing framing =
        pipeline
            .source()
            .format()
            .framing(new ByteArrayInputStream(log), FuzzTargets.rowsFor(pipeline))
            .orElseThrow();
    int from = (int) framing.preamble().bytes();
    String preamble = new String(log, 0, from, charset);
    List<String> slices = new ArrayList<>();
    while (true) {
      Framing.Extent slice =
          framing.measure(new ByteArrayInputStream(log, from, log.length - from), goal, growth);
      if (slice.bytes() == 0) {
        return slices;
      }
      // A byte order mark is part of the preamble only in UTF-16.
      slices.add(
          (preamble + new String(log, from, (int) slice.bytes(), charset)).replace("\uFEFF", "")
              + (framing.preamble().lines() + slice.lines()));
      from += (int) slice.bytes();
    }
  }
}
