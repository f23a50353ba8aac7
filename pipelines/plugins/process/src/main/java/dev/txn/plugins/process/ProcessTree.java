package dev.txn.plugins.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/**
 * Starts a program, and can end it with all its descendants, including those whose parents have
 * already exited. It finds such orphans by an environment variable that they inherit.
 */
final class ProcessTree {
  private static final String MARKER = "TXN_PROCESS_ID";
  private static final long GRACE_MILLIS = 1000;

  private final String id = UUID.randomUUID().toString();
  private final String program;
  private final Process root;
  private final StreamTail stderrTail;

  ProcessTree(ProcessBuilder builder, String program) throws IOException {
    this.program = program;
    builder.environment().put(MARKER, id);
    root = builder.start();
    root.getOutputStream().close();
    stderrTail =
        new StreamTail(
            builder.redirectErrorStream() ? root.getInputStream() : root.getErrorStream(),
            this::terminate);
  }

  /** Waits for the program, and throws unless it exits with 0 in time. */
  void awaitSuccess(Duration maxWait) throws InterruptedIOException {
    try {
      boolean ended = root.waitFor(maxWait.toMillis(), TimeUnit.MILLISECONDS);
      if (!ended || root.exitValue() != 0 || stderrTail.isFlooded()) {
        stderrTail.await();
        String ending =
            ended ? " exited with " + root.exitValue() : " was not done within \"timeout\"";
        throw new TxnException(
            ErrorCode.PROGRAM_FAILED,
            program
                + (stderrTail.isFlooded()
                    ? " was ended, after more than " + StreamTail.MAX_OUTPUT + " of messages"
                    : ending)
                + stderrSuffix());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the attempt was ended");
    }
  }

  /**
   * Returns the last lines of the program's standard error after a colon, for a message; empty if
   * there are none.
   */
  String stderrSuffix() {
    return stderrTail.lines().isEmpty() ? "" : ": " + String.join(" | ", stderrTail.lines());
  }

  /**
   * Sends SIGTERM to every process, waits up to a second for the program to exit, and sends SIGKILL
   * to the processes that are left.
   */
  void terminate() {
    boolean interrupted = Thread.interrupted();
    Set<ProcessHandle> members = members();
    members.forEach(ProcessHandle::destroy);
    try {
      root.waitFor(GRACE_MILLIS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    members.addAll(members());
    members.forEach(ProcessHandle::destroyForcibly);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private Set<ProcessHandle> members() {
    Set<ProcessHandle> members = new LinkedHashSet<>(List.of(root.toHandle()));
    if (root.isAlive()) {
      root.descendants().forEach(members::add);
    }
    ProcessHandle.allProcesses().filter(this::hasInheritedTheMarker).forEach(members::add);
    return members;
  }

  private boolean hasInheritedTheMarker(ProcessHandle process) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid() + "/environ"), ISO_8859_1)
          .contains(MARKER + "=" + id);
    } catch (IOException e) {
      // The process has ended, or belongs to another user.
      return false;
    }
  }
}
