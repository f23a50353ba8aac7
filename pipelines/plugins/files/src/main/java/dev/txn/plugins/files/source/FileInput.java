package dev.txn.plugins.files.source;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.ByteInput;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** A file's content, unpacked if it is gzip. It fails if the file changes while it is read. */
record FileInput(String name, Path file) implements ByteInput {
  private static final int BUFFER = 1 << 16;

  @Override
  public InputStream open() throws IOException {
    FileStatus before = FileStatus.of(file).orElseThrow(this::gone);
    InputStream raw = Files.newInputStream(file);
    try {
      return checked(
          name.endsWith(".gz") && before.bytes() > 0 ? new GZIPInputStream(raw, BUFFER) : raw,
          before);
    } catch (IOException e) {
      raw.close();
      throw explain(e);
    }
  }

  TxnException gone() {
    return new TxnException(
        Fault.SOURCE_CHANGED,
        name + " is gone",
        "put it back. If it was never committed and is not wanted, an empty file of that name will"
            + " do");
  }

  TxnException stillChanging() {
    return new TxnException(
        Fault.PASSING,
        name + " is still being written",
        "run again when it is complete. Have it written under a name that ends in .part and then"
            + " renamed, or raise \"settle\"");
  }

  private InputStream checked(InputStream content, FileStatus before) {
    return new FilterInputStream(content) {
      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return readNBytes(one, 0, 1) == 0 ? -1 : one[0] & 0xFF;
      }

      @Override
      public int read(byte[] buffer, int offset, int length) throws IOException {
        int count;
        try {
          count = in.read(buffer, offset, length);
        } catch (IOException e) {
          throw explain(e);
        }
        if (count < 0 && !FileStatus.of(file).equals(Optional.of(before))) {
          throw stillChanging();
        }
        return count;
      }
    };
  }

  private TxnException explain(IOException e) {
    return e instanceof ZipException || e instanceof EOFException
        ? new TxnException(
            Fault.SOURCE_CHANGED,
            name + " is cut short, or is not valid gzip",
            "put the whole file in its place, and run the same command again",
            e)
        : TxnException.of(Fault.PASSING, "cannot read " + name, e);
  }
}
