package dev.txn.cli.reference;

import dev.txn.cli.console.Tone;
import dev.txn.cli.text.TextTable;
import dev.txn.engine.reference.EngineSettings;
import dev.txn.engine.reference.PluginEntry;
import dev.txn.engine.reference.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Renders the output of {@code txn plugins} as text. */
public final class PluginText {
  private PluginText() {}

  public static List<Tone.Line> list(List<PluginEntry> plugins, int width) {
    List<List<String>> rows =
        Stream.concat(
                Stream.of(List.of("plugin", "what it does")),
                plugins.stream().map(plugin -> List.of(plugin.title(), plugin.summary())))
            .toList();
    return Stream.concat(
            new TextTable(rows, column -> false).lines(width).stream(),
            Stream.of("", "txn plugins NAME shows the settings."))
        .map(Tone.PLAIN::line)
        .toList();
  }

  public static List<Tone.Line> details(List<PluginEntry> plugins) {
    List<Tone.Line> lines = new ArrayList<>();
    for (PluginEntry plugin : plugins) {
      lines.add(Tone.PLAIN.line(""));
      lines.add(Tone.HEADING.line(plugin.title() + ": " + plugin.summary()));
      Stream.concat(plugin.settings().stream(), EngineSettings.ofPluginKind(plugin.kind()).stream())
          .flatMap(Setting::withNested)
          .forEach(
              setting -> {
                lines.add(
                    Tone.PLAIN.line(
                        "  " + setting.key() + " (" + describeTypeAndDefault(setting) + ")"));
                lines.add(Tone.PLAIN.line("      " + setting.description()));
              });
    }
    return lines.subList(1, lines.size());
  }

  private static String describeTypeAndDefault(Setting setting) {
    String fallback = setting.byDefault();
    String type = setting.shape().inWords();
    if (setting.required()) {
      return type + "; required";
    } else if (fallback == null) {
      return type;
    }
    return type + "; default: " + (fallback.isEmpty() ? "empty" : fallback);
  }
}
