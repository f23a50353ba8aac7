package dev.txn.engine.operation.cases;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.Durable;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.support.Folders;
import dev.txn.engine.yaml.CaseFile;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds test files and their pipelines, and replaces a test file's content. */
public final class CaseFiles {
  private static final Pattern TEST_NAME = Pattern.compile("(?s)(.+)\\.test\\.ya?ml");
  private static final List<String> EXTENSIONS = List.of(".yaml", ".yml");

  private CaseFiles() {}

  /**
   * The test files that a path stands for: itself, that of a pipeline, or those in a folder and in
   * the folders directly below it.
   */
  public static List<Path> find(Path typed, CommandContext context) {
    Path absolute = context.workingFolder().resolve(typed);
    if (!Files.exists(absolute)) {
      throw new TxnException(
          ErrorCode.PIPELINE_NOT_FOUND,
          typed + " does not exist",
          "name a pipeline file, its test file, or a folder");
    } else if (!Files.isDirectory(absolute)) {
      return List.of(isTest(typed) ? typed : testOf(typed, context));
    }
    List<Path> tests =
        entriesOf(typed, context)
            .flatMap(entry -> Stream.concat(Stream.of(entry), entriesOf(entry, context)))
            .filter(CaseFiles::isTest)
            .toList();
    if (tests.isEmpty()) {
      throw new TxnException(
          ErrorCode.PIPELINE_NOT_FOUND,
          "there is no test file in " + absolute.normalize(),
          howToWrite("pipeline.test.yaml beside pipeline.yaml"));
    }
    return tests;
  }

  static Path pipelineOf(Path test, CommandContext context) {
    String stem = TEST_NAME.matcher(String.valueOf(test.getFileName())).replaceFirst("$1");
    return existingSibling(test, stem, context)
        .orElseThrow(
            () ->
                new TxnException(
                    ErrorCode.PIPELINE_NOT_FOUND,
                    test + " has no pipeline " + stem + ".yaml beside it",
                    "name the test file after its pipeline, as orders.test.yaml for orders.yaml"));
  }

  /** Replaces the content in one step, and keeps the file's permissions and any link to it. */
  static void replace(CaseFile file, String text, CommandContext context) {
    try {
      Path real = context.workingFolder().resolve(file.file()).toRealPath();
      if (!Files.isWritable(real)) {
        throw new AccessDeniedException(file.file().toString());
      } else if (!CaseFile.read(context.workingFolder(), file.file()).text().equals(file.text())) {
        throw new TxnException(
            ErrorCode.SOURCE_BUSY,
            file.file() + " was edited while its cases ran, so it is not updated",
            "run the same command again");
      }
      Path next = Files.createTempFile(requireNonNull(real.getParent()), ".txn-", ".new");
      try {
        Files.writeString(next, text);
        Files.setPosixFilePermissions(next, Files.getPosixFilePermissions(real));
        Durable.sync(next);
        Files.move(next, real, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(next);
      }
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot update " + file.file(), e);
    }
  }

  private static Path testOf(Path pipeline, CommandContext context) {
    String stem = String.valueOf(pipeline.getFileName()).replaceFirst("\\.ya?ml\\z", "") + ".test";
    return existingSibling(pipeline, stem, context)
        .orElseThrow(
            () ->
                new TxnException(
                    ErrorCode.PIPELINE_NOT_FOUND,
                    pipeline + " has no test file",
                    howToWrite(pipeline.resolveSibling(stem + ".yaml").toString())));
  }

  private static String howToWrite(String file) {
    return "write "
        + file
        + " with cases: [{name: first, batches: [[{id: 1}]]}], and txn test --update adds what"
        + " comes out. With streams, a batch names them: {orders: [{id: 1}]}";
  }

  private static Optional<Path> existingSibling(Path file, String stem, CommandContext context) {
    return EXTENSIONS.stream()
        .map(extension -> file.resolveSibling(stem + extension))
        .filter(sibling -> Files.exists(context.workingFolder().resolve(sibling)))
        .findFirst();
  }

  private static boolean isTest(Path file) {
    return TEST_NAME.matcher(String.valueOf(file.getFileName())).matches();
  }

  private static Stream<Path> entriesOf(Path folder, CommandContext context) {
    Path absolute = context.workingFolder().resolve(folder);
    try {
      return !Files.isDirectory(absolute) || !Files.isReadable(absolute)
          ? Stream.empty()
          : Folders.list(absolute).stream()
              .map(entry -> String.valueOf(entry.getFileName()))
              .filter(name -> !name.startsWith("."))
              .map(folder::resolve);
    } catch (IOException e) {
      throw TxnException.of(Fault.WRONG_USAGE, "cannot look for test files", e);
    }
  }
}
