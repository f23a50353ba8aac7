package dev.txn.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells which of the standard streams are connected to a terminal.
 *
 * @param width supplies the current width of standard output's terminal, in columns
 */
public record TerminalInfo(
    boolean stdinIsTerminal,
    boolean stdoutIsTerminal,
    boolean stderrIsTerminal,
    IntSupplier width) {
  public static final int DEFAULT_WIDTH = 80;
  public static final TerminalInfo NONE =
      new TerminalInfo(false, false, false, () -> DEFAULT_WIDTH);

  public static TerminalInfo ofThisProcess() {
    return new TerminalInfo(isTerminal(0), isTerminal(1), isTerminal(2), TerminalInfo::askWidth);
  }

  // java.io.Console cannot tell whether a single stream is a terminal.
  private static boolean isTerminal(int descriptor) {
    try {
      String device = Files.readSymbolicLink(descriptor(descriptor)).toString();
      return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
    } catch (IOException e) {
      return false;
    }
  }

  private static int askWidth() {
    try {
      Process stty =
          new ProcessBuilder("stty", "size")
              .redirectInput(descriptor(1).toFile())
              .redirectErrorStream(true)
              .start();
      try (InputStream said = stty.getInputStream()) {
        Matcher size =
            Pattern.compile("\\d+ ([1-9]\\d{0,4})\\s*")
                .matcher(new String(said.readAllBytes(), UTF_8));
        return size.matches() ? Integer.parseInt(size.group(1)) : DEFAULT_WIDTH;
      }
    } catch (IOException e) {
      return DEFAULT_WIDTH;
    }
  }

  private static Path descriptor(int number) {
    return Path.of("/proc/self/fd/" + number);
  }
}
