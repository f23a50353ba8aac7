package dev.txn.plugins.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.BlockInputStream;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A program's standard output. It ends once everything that could write to it has closed it, and
 * the program has exited with 0; otherwise it throws.
 */
record Program(
    List<String> command,
    Path folder,
    Attempt attempt,
    Map<String, String> variables,
    Collector collector)
    implements ByteInput {
  private static final String HOW_TO_NAME =
      "\"command\" is a program and its arguments, with no shell. A script in the pipeline's folder"
          + " needs ./ in front, and the right to be executed";

  @Override
  public String name() {
    return "output of " + command.get(0);
  }

  @Override
  @SuppressWarnings(
      "try") // The spare end is held only so that opening the other two does not block.
  public InputStream open() throws IOException {
    // Java closes its own pipes when the program exits, and so would cut off a child such as tee.
    Path pipe = namedPipe();
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(folder.toFile()).redirectOutput(pipe.toFile());
    builder.environment().putAll(variables);
    builder.environment().put("TXN_TXID", Long.toString(attempt.txid()));
    builder.environment().put("TXN_ATTEMPT", Integer.toString(attempt.number()));
    try (FileChannel spare =
        FileChannel.open(pipe, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      FileChannel reading = FileChannel.open(pipe, StandardOpenOption.READ);
      try {
        return new Output(reading, new ProcessFamily(builder), command.get(0));
      } catch (IOException e) {
        reading.close();
        throw new TxnException(
            Fault.PERMANENT,
            "cannot start "
                + command.get(0)
                + ": "
                + String.valueOf(e.getMessage()).replaceFirst("(?s).*error(=\\d+,|: \\d+) ", ""),
            HOW_TO_NAME,
            e);
      }
    }
  }

  static void requireExecutable(String program, Path folder) {
    Stream<String> places =
        program.contains("/")
            ? Stream.of(".")
            : Stream.of(requireNonNullElse(System.getenv("PATH"), "/bin:/usr/bin").split(":", -1));
    if (places
        .map(place -> folder.resolve(place).resolve(program))
        .noneMatch(file -> Files.isRegularFile(file) && Files.isExecutable(file))) {
      throw new TxnException(
          Fault.PERMANENT, "there is no program " + program + " that can be executed", HOW_TO_NAME);
    }
  }

  private Path namedPipe() throws IOException {
    Path pipe = collector.scratchFolder().resolve("stdout");
    Process mkfifo =
        new ProcessBuilder("mkfifo", pipe.toString()).redirectErrorStream(true).start();
    String said = new String(mkfifo.getInputStream().readAllBytes(), UTF_8).strip();
    if (!Files.exists(pipe)) {
      throw new IOException(said);
    }
    return pipe;
  }

  private static final class Output extends BlockInputStream {
    private final FileChannel pipe;
    private final ProcessFamily family;
    private final StreamTail errors;
    private final String program;
    private boolean succeeded;

    Output(FileChannel pipe, ProcessFamily family, String program) {
      this.pipe = pipe;
      this.family = family;
      this.errors = new StreamTail(family.head().getErrorStream());
      this.program = program;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      int count = pipe.read(ByteBuffer.wrap(buffer, offset, length));
      try {
        if (count < 0 && family.head().waitFor() != 0) {
          String said = errors.await();
          throw new TxnException(
              Fault.PASSING,
              program
                  + " exited with "
                  + family.head().exitValue()
                  + (said.isEmpty() ? "" : ": " + said));
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("the attempt was ended");
      }
      succeeded = count < 0;
      return count;
    }

    @Override
    public void close() throws IOException {
      try (pipe) {
        if (!succeeded) {
          family.end();
        }
      }
    }
  }
}
