package dev.txn.cli.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.source.DamagedInput;
import dev.txn.cli.files.Archives;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.zip.Zip64Mode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What a library has packed unpacks to the same content. Once damaged, it gives that or is refused.
 */
class UnpackingTest {
  @Test
  void aZipGivesItsMembersOrIsRefused() throws IOException {
    for (int seed = 0; seed < 150; seed++) {
      Random random = new Random(seed);
      Map<String, String> members = new TreeMap<>();
      for (int count = random.nextInt(1, 5); count > 0; count--) {
        members.put("é/" + random.nextInt(), randomText(random));
      }
      Object[] pairs =
          members.entrySet().stream()
              .flatMap(each -> Stream.of(each.getKey(), each.getValue()))
              .toArray();
      byte[] zip =
          seed % 3 == 0
              ? zipWithTheJdk(members)
              : Archives.zipWith(
                  random.nextBoolean() ? ZipEntry.STORED : ZipEntry.DEFLATED,
                  random.nextBoolean() ? Zip64Mode.Always : Zip64Mode.Never,
                  pairs);
      assertExactOrRefused("a.zip", zip, List.copyOf(members.values()), random, seed);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bzip2", "xz"})
  void aCompressedFileGivesItsContentOrIsRefused(String method) throws IOException {
    for (int seed = 0; seed < 3; seed++) {
      Random random = new Random(seed);
      String text = randomText(random);
      assertExactOrRefused("a.xz", Archives.compress(method, text), List.of(text), random, seed);
    }
  }

  private static void assertExactOrRefused(
      String name, byte[] packed, List<String> content, Random random, int seed)
      throws IOException {
    assertThat(FuzzTargets.unpack(name, packed)).as("seed %d", seed).isEqualTo(content);
    for (int i = 0; i < 40; i++) {
      byte[] damaged =
          Arrays.copyOf(packed, i % 4 == 0 ? random.nextInt(1, packed.length) : packed.length);
      damaged[random.nextInt(damaged.length)] ^= (byte) (1 << random.nextInt(8));
      List<String> found;
      try {
        found = FuzzTargets.unpack(name, damaged);
      } catch (DamagedInput e) {
        continue;
      }
      assertThat(found).as("seed %d, damage %d", seed, i).isEqualTo(content);
    }
  }

  private static String randomText(Random random) {
    return random.ints(random.nextInt(1, 60), 0, 30).mapToObj(n -> n + "\n").collect(joining());
  }

  /** Writes to a stream, and so puts each size and CRC after its member. */
  private static byte[] zipWithTheJdk(Map<String, String> members) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream out = new ZipOutputStream(bytes)) {
      out.setComment("a comment");
      for (Map.Entry<String, String> member : members.entrySet()) {
        out.putNextEntry(new ZipEntry(member.getKey()));
        out.write(member.getValue().getBytes(UTF_8));
      }
    }
    return bytes.toByteArray();
  }
}
