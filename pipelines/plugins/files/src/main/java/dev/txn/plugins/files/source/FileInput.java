package dev.txn.plugins.files.source;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.BlockInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.commons.io.input.BoundedInputStream;

/** Reads the stored bytes of a whole file, and fails if the file changes while it is read. */
public record FileInput(String name, Path file) implements StoredInput {
  @Override
  public InputStream open() throws IOException {
    FileStatus before = FileStatus.of(file).orElseThrow(this::goneError);
    FileChannel channel = FileChannel.open(file);
    InputStream in = FileContent.openRaw(name, channel, 0);
    return new BlockInputStream() {
      @Override
      public int read(byte[] buffer, int offset, int length) throws IOException {
        int count = in.read(buffer, offset, length);
        if (count < 0 && !FileStatus.of(file).equals(Optional.of(before))) {
          throw stillChangingError();
        }
        return count;
      }

      @Override
      public void close() throws IOException {
        channel.close();
      }
    };
  }

  @Override
  public Version currentVersion() throws IOException {
    FileStatus status = FileStatus.of(file).orElseThrow(this::goneError);
    return new Version(
        status.bytes(),
        (from, to) -> {
          if (!FileStatus.of(file).orElseThrow(this::goneError).equals(status)) {
            throw stillChangingError();
          }
          FileChannel channel = FileChannel.open(file);
          return new FilterInputStream(
              BoundedInputStream.builder()
                  .setInputStream(FileContent.openRaw(name, channel, from))
                  .setMaxCount(to - from)
                  .get()) {
            @Override
            public void close() throws IOException {
              channel.close();
            }
          };
        });
  }

  public TxnException goneError() {
    return new TxnException(
        ErrorCode.SOURCE_GONE,
        name + " is gone",
        "put it back, or put an empty file in its place to go on without its records. A transaction"
            + " that is not committed can also be given up with txn skip");
  }

  public TxnException stillChangingError() {
    return new TxnException(
        ErrorCode.SOURCE_BUSY,
        name + " is still being written",
        "run again when it is complete. Have it written under a name that ends in .part and then"
            + " renamed, or raise \"settle\"");
  }
}
