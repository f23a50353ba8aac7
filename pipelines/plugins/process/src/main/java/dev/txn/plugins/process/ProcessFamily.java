package dev.txn.plugins.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/** A process and all that it starts, including those whose parents have already exited. */
final class ProcessFamily {
  private static final String MARKER = "TXN_PROCESS_ID";
  private static final long MILLIS_TO_TIDY_UP = 1000;

  private final String id = UUID.randomUUID().toString();
  private final Process head;

  ProcessFamily(ProcessBuilder builder) throws IOException {
    builder.environment().put(MARKER, id);
    head = builder.start();
    head.getOutputStream().close();
  }

  Process head() {
    return head;
  }

  /** Sends SIGTERM, and SIGKILL to what is left a second later. */
  void end() {
    boolean interrupted = Thread.interrupted();
    Set<ProcessHandle> members = members();
    members.forEach(ProcessHandle::destroy);
    try {
      head.waitFor(MILLIS_TO_TIDY_UP, TimeUnit.MILLISECONDS);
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
    Set<ProcessHandle> members = new LinkedHashSet<>(List.of(head.toHandle()));
    if (head.isAlive()) {
      head.descendants().forEach(members::add);
    }
    ProcessHandle.allProcesses().filter(this::hasInheritedTheMarker).forEach(members::add);
    return members;
  }

  private boolean hasInheritedTheMarker(ProcessHandle process) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid() + "/environ"), ISO_8859_1)
          .contains(MARKER + "=" + id);
    } catch (IOException e) {
      // It has ended, or is another user's.
      return false;
    }
  }
}
