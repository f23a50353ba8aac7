package dev.txn.cli;

import static java.util.Objects.requireNonNull;

import dev.txn.cli.text.InertOutput;
import dev.txn.engine.operation.HeadStart;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;

/** Connects the command to the real process. */
public final class Main {
  private Main() {}

  // From Java 22 to 24 there is a console even without a terminal. An empty input then answers no.
  @SuppressWarnings("SystemConsoleNull")
  public static void main(String[] arguments) {
    HeadStart.forState();
    AtomicBoolean stop = new AtomicBoolean();
    Signals.onRequestToStop(stop);
    OutputStream raw = new FileOutputStream(FileDescriptor.out);
    OutputStream out = isTerminal(1) ? new InertOutput(raw) : raw;
    // Standard output is for rows and reports. What a plugin prints there would corrupt them.
    System.setOut(System.err);
    Invocation invocation =
        new Invocation(
            Path.of("").toAbsolutePath(),
            System.getenv(),
            out,
            new FileOutputStream(FileDescriptor.err),
            stop::get,
            System.console() == null ? null : () -> requireNonNull(System.console()).readLine(),
            isTerminal(2) && !"dumb".equals(System.getenv("TERM")));
    System.exit(TxnCommand.execute(invocation, arguments));
  }

  // Java's console cannot tell this of a single stream.
  private static boolean isTerminal(int descriptor) {
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
      return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
    } catch (IOException e) {
      return false;
    }
  }
}
