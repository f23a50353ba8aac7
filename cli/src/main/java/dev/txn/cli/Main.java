package dev.txn.cli;

import static java.util.Objects.requireNonNull;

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
    OutputStream out = new FileOutputStream(FileDescriptor.out);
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
            errIsTerminal());
    System.exit(TxnCommand.execute(invocation, arguments));
  }

  // Java's console says nothing of standard error.
  private static boolean errIsTerminal() {
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
      return (device.startsWith("/dev/pts/") || device.startsWith("/dev/tty"))
          && !"dumb".equals(System.getenv("TERM"));
    } catch (IOException e) {
      return false;
    }
  }
}
