package dev.txn.spark.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * The Spark application that spark-submit runs next to txn. It exits when its standard input ends.
 *
 * <p>It reads the lines {@code start ID TITLE MESSAGE} and {@code cancel ID}, and answers each
 * start with {@code done ID RESULT} or {@code lost ID REASON}. The parts after the ID are in
 * Base64. Its arguments are pairs: a name in the archive for the executors, and the file to store
 * under that name.
 */
public final class SparkDriver {
  /** The prefix of each answer, since Spark may print to standard output too. */
  public static final String PREFIX = "txn-spark ";

  private SparkDriver() {}

  public static void main(String[] arguments) throws IOException {
    CompletableFuture<JavaSparkContext> context =
        CompletableFuture.supplyAsync(() -> connect(arguments), SparkDriver::inBackground);
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = commands.readLine(); line != null; line = commands.readLine()) {
      String[] words = line.split(" ", 4);
      inBackground(() -> executeCommand(words, context));
    }
    // Spark's own shutdown hook stops the context.
    System.exit(0);
  }

  private static void executeCommand(String[] words, CompletableFuture<JavaSparkContext> context) {
    String id = words[1];
    try {
      JavaSparkContext spark = context.join();
      if (words[0].equals("cancel")) {
        spark.sc().cancelJobGroupAndFutureJobs(id);
      } else {
        spark.setJobGroup(id, new String(Base64.getDecoder().decode(words[2]), UTF_8), true);
        answer(
            "done",
            id,
            spark.parallelize(List.of(words[3]), 1).map(new SparkTask()).collect().get(0));
      }
    } catch (Exception e) {
      // Scala throws checked exceptions undeclared.
      Throwable cause = e instanceof CompletionException ? requireNonNull(e.getCause()) : e;
      answer(
          "lost",
          id,
          Base64.getEncoder()
              .encodeToString(
                  requireNonNullElse(cause.getMessage(), cause.toString()).getBytes(UTF_8)));
    }
  }

  private static void answer(String word, String id, String rest) {
    // Print in one call and on a line of its own, in case Spark also logs to standard output.
    System.out.println("\n" + PREFIX + word + " " + id + " " + rest);
    System.out.flush();
  }

  private static JavaSparkContext connect(String[] files) {
    JavaSparkContext spark = new JavaSparkContext(new SparkConf());
    try {
      Path folder = Files.createTempDirectory("txn-");
      Path archive = folder.resolve(SparkTask.ARCHIVE);
      folder.toFile().deleteOnExit();
      archive.toFile().deleteOnExit();
      try (ZipOutputStream zip =
          new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(archive)))) {
        zip.setLevel(Deflater.NO_COMPRESSION);
        for (int i = 0; i < files.length; i += 2) {
          zip.putNextEntry(new ZipEntry(files[i]));
          Files.copy(Path.of(files[i + 1]), zip);
        }
      }
      spark.sc().addArchive(archive.toUri().toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return spark;
  }

  private static void inBackground(Runnable work) {
    Thread thread = new Thread(work, "txn-job");
    thread.setDaemon(true);
    thread.start();
  }
}
