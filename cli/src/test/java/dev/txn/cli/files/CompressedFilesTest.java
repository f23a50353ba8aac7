package dev.txn.cli.files;

import static dev.txn.cli.files.Archives.compress;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompressedFilesTest extends WithLogs {
  @ParameterizedTest
  @CsvSource({"bzip2,bz2", "xz,xz"})
  void joinedStreamsAreReadOnlyWhenAllAreWhole(String method, String ending) throws IOException {
    pipeline(IDS + TO_OUT);
    ByteArrayOutputStream both = new ByteArrayOutputStream();
    both.write(compress(method, "{\"id\":1}\n"));
    int first = both.size();
    both.write(compress(method, "{\"id\":2}\n"));
    for (int length : new int[] {3, first + 2, both.size() - 2}) {
      write("in/a." + ending, Arrays.copyOf(both.toByteArray(), length));
      txn("run").exits(3).says("in/a." + ending + " is cut short");
    }
    write("in/a." + ending, both.toByteArray());
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @ParameterizedTest
  @CsvSource({"bzip2,bz2", "xz,xz"})
  void aRotatedLogGoesOnInItsCompressedForm(String method, String ending) throws IOException {
    log(1, 3);
    runQuietly();
    log(4, 5);
    byte[] packed = compress(method, Files.readString(folder.resolve(LOG)));
    Files.delete(folder.resolve(LOG));
    write(LOG + ".1." + ending, packed);
    log(6, 7);
    runQuietly();
    txn("replay", "--txid", "1..").exits(0).says("has these rows already");
    assertThat(arrived()).isEqualTo(numbers(1, 7));
  }

  @Test
  void aTextThatStartsLikeBzip2IsText() throws IOException {
    write(LOG, "BZh9 is a word\n");
    write(LOG + ".1.zip", Archives.zip("app.log", "1\n"));
    run().says("app.log.1.zip is not read: only the coordinator \"files\" reads a zip");
    assertThat(arrived()).containsExactly("BZh9 is a word");
  }

  @ParameterizedTest
  @CsvSource({"files,3", "tail,0"})
  void aFileThatExpandsTooFarIsReadOnceTheLimitIsRaised(String coordinator, int exit)
      throws IOException {
    String yaml = TAIL.replace("type: tail", "type: " + coordinator);
    pipeline(yaml);
    write(LOG + ".1.bz2", compress("bzip2", "\n".repeat(4 << 20) + "1\n"));
    txn("run").exits(exit).says("unpacks to more than 50000 times its size", "\"max_expansion\"");
    pipeline(yaml.replace("settle", "max_expansion: 1000000, settle"));
    runQuietly();
    assertThat(arrived()).containsExactly("1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"gz", "zstd"})
  void theMostRepetitiveGzipOrZstdIsWithinTheLimit(String method) throws IOException {
    write(LOG + ".1", compress(method, "\n".repeat(16 << 20) + "1\n"));
    runQuietly();
    assertThat(arrived()).containsExactly("1");
  }

  @Test
  void anXzFileThatNeedsTooMuchMemoryIsLeftOut() throws IOException {
    pipeline(IDS + TO_OUT);
    // The header of the first block gives the size of the dictionary, and ends with a CRC.
    byte[] xz = compress("xz", "{\"id\":1}\n");
    xz[16] = 36;
    CRC32 crc = new CRC32();
    crc.update(xz, 12, 8);
    ByteBuffer.wrap(xz).order(ByteOrder.LITTLE_ENDIAN).putInt(20, (int) crc.getValue());
    write("in/a.xz", xz);
    txn("run").exits(3).says("in/a.xz needs more than 130MiB of memory");
  }
}
