package dev.txn.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;

/** Connects the command to the real process. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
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
            stop::get);
    System.exit(TxnCommand.execute(invocation, arguments));
  }
}
