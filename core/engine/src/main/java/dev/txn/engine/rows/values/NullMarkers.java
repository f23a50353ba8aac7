package dev.txn.engine.rows.values;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.engine.pipeline.Notation;
import java.util.Arrays;
import java.util.List;

/** Recognises the texts that the setting {@code nulls} lists. Spaces around a text do not count. */
public final class NullMarkers {
  private final byte[][] markers;

  public NullMarkers(Notation notation) {
    this.markers =
        requireNonNullElse(notation.nulls(), List.<String>of()).stream()
            .map(marker -> marker.strip().getBytes(UTF_8))
            .toArray(byte[][]::new);
  }

  public boolean matches(byte[] text, int from, int to) {
    return markers.length > 0 && matchesAny(text, from, to);
  }

  private boolean matchesAny(byte[] text, int paddedFrom, int paddedTo) {
    int from = paddedFrom;
    int to = paddedTo;
    while (from < to && text[from] == ' ') {
      from++;
    }
    while (from < to && text[to - 1] == ' ') {
      to--;
    }
    for (byte[] marker : markers) {
      if (Arrays.equals(marker, 0, marker.length, text, from, to)) {
        return true;
      }
    }
    return false;
  }
}
