package dev.txn.plugins.files.emit;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.BlockInputStream;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.DamagedInput;
import dev.txn.plugins.files.compression.ExpansionLimit;
import dev.txn.plugins.files.source.FileContent;
import dev.txn.plugins.files.source.FileSlices;
import dev.txn.plugins.files.source.FoundFile;
import dev.txn.plugins.files.source.SourceFolder;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.Optional;
import java.util.OptionalLong;

/** Reads a span of a log from whichever file now has the log's content. */
record SpanInput(
    FileSlices.Slice slice,
    FileSlices.Span span,
    Path pipelineFolder,
    SourceFolder folder,
    ExpansionLimit limit)
    implements ByteInput {
  @Override
  public String name() {
    return slice.name();
  }

  @Override
  public OptionalLong linesLeftOut() {
    return OptionalLong.of(span.linesLeftOut());
  }

  @Override
  public InputStream open() throws IOException {
    FileContent content = locate();
    InputStream in =
        new SequenceInputStream(
            content.read(span.preambleFrom(), span.preambleTo()),
            content.read(span.from(), span.end().at()));
    return new BlockInputStream() {
      private long left = span.preambleTo() - span.preambleFrom() + span.end().at() - span.from();

      @Override
      public int read(byte[] buffer, int offset, int length) throws IOException {
        int count = in.read(buffer, offset, length);
        left -= Math.max(count, 0);
        if (count < 0
            && (left > 0 || (!content.isCompressed() && !content.startsWith(span.end())))) {
          throw new TxnException(
              ErrorCode.SOURCE_BUSY, name() + " was truncated while it was read");
        }
        return count;
      }

      @Override
      public void close() throws IOException {
        try (content) {
          in.close();
        }
      }
    };
  }

  private FileContent locate() throws IOException {
    Optional<FileContent> found = openIfItHasTheSpan(pipelineFolder.resolve(slice.name()));
    // A second listing finds a file that was renamed during the first.
    for (int listing = 0; found.isEmpty() && listing < 2; listing++) {
      for (Iterator<FoundFile> files = folder.list().iterator();
          found.isEmpty() && files.hasNext(); ) {
        found = openIfItHasTheSpan(files.next().path());
      }
    }
    return found.orElseThrow(
        () ->
            new TxnException(
                ErrorCode.SOURCE_GONE,
                "no file that matches \"path\" still has bytes "
                    + span.from()
                    + " to "
                    + span.end().at()
                    + " of what was "
                    + name(),
                "bring that log back, under any name that matches. A transaction that is not"
                    + " committed can be given up with txn skip"));
  }

  private Optional<FileContent> openIfItHasTheSpan(Path file) throws IOException {
    FileContent content = null;
    boolean has = false;
    try {
      content = new FileContent(name(), file, limit);
      has = content.startsWith(span.end());
      return has ? Optional.of(content) : Optional.empty();
    } catch (NoSuchFileException | DamagedInput e) {
      return Optional.empty();
    } finally {
      if (content != null && !has) {
        content.close();
      }
    }
  }
}
