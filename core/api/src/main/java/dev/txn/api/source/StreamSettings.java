package dev.txn.api.source;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tells a source what the pipeline file says about its streams.
 *
 * @param hasNames whether the emitter must give named streams, through {@link Collector#stream}
 * @param complete whether every batch is complete, unless its stream says otherwise
 * @param byName the entries under {@code streams}
 */
public record StreamSettings(boolean hasNames, boolean complete, Map<String, Entry> byName) {
  /** The settings of a pipeline that has one stream of new rows. */
  public static final StreamSettings NONE = new StreamSettings(false, false, Map.of());

  /**
   * What {@code streams.NAME} sets. A component is null if it is not set.
   *
   * @param ofSource a record of the type that {@link PluginFactory#streamSettings} gives
   */
  public record Entry(
      @Nullable List<String> key, @Nullable Boolean complete, @Nullable Record ofSource) {}

  /** Whether the user says that each batch of the stream is complete. The unnamed stream is "". */
  public boolean isComplete(String stream) {
    return entryOf(stream).map(Entry::complete).orElse(complete);
  }

  /** The key that the user gives the stream, in place of the source's. */
  public Optional<List<String>> keyOf(String stream) {
    return entryOf(stream).map(Entry::key);
  }

  /** The source's own settings for the stream, if the stream has an entry. */
  public <T extends Record> Optional<T> settingsOf(String stream, Class<T> type) {
    return entryOf(stream).map(Entry::ofSource).map(type::cast);
  }

  private Optional<Entry> entryOf(String stream) {
    return Optional.ofNullable(byName.get(stream));
  }
}
