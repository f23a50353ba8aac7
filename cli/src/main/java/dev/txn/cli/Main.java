package dev.txn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.cli.console.Invocation;
import dev.txn.cli.console.Screen;
import dev.txn.cli.console.Signals;
import dev.txn.engine.operation.HeadStart;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Connects the command to the real process. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    HeadStart.forState();
    AtomicBoolean stop = new AtomicBoolean();
    Signals.onRequestToStop(stop);
    // Standard output is for rows and reports. What a plugin prints there would corrupt them.
    System.setOut(System.err);
    Screen screen = Screen.ofThisProcess();
    Invocation invocation =
        new Invocation(
            Path.of("").toAbsolutePath(),
            System.getenv(),
            System.in,
            new FileOutputStream(FileDescriptor.out),
            new FileOutputStream(FileDescriptor.err),
            screen,
            stop::get,
            screen.hasIn() && screen.hasOut() ? Main::ask : null);
    System.exit(TxnCommand.execute(invocation, arguments));
  }

  private static @Nullable String ask(String question) {
    System.err.print(question);
    try {
      return new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
    } catch (IOException e) {
      return null;
    }
  }
}
