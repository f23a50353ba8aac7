package dev.txn.cli.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.s3.WithS3;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** As {@link OldStateTest}, with the objects that a release has left in a bucket. */
class OldStateInS3IT extends WithS3 {
  @ParameterizedTest
  @MethodSource("dev.txn.cli.compatibility.OldState#all")
  void objectsGoOn(String release, OldState.Stop stop) throws Exception {
    OldState state = OldState.unpack(this, release, "s3", stop);
    Path objects = folder.resolve("bucket");
    try (Stream<Path> files = Files.walk(objects)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        put(objects.relativize(file).toString(), Files.readAllBytes(file));
      }
    }
    environment.putAll(Map.of("ENDPOINT", ENDPOINT, "BUCKET", bucket));
    state.runVerifyRewindAndReplay(
        expected -> {
          for (String output : List.of("jsonl", "partitioned")) {
            List<Path> copies = new ArrayList<>();
            for (String key : keysIn(stop.name().toLowerCase(Locale.ROOT) + "/" + output)) {
              copies.add(write("copies/" + key, get(key)));
            }
            assertThat(OldState.salesIn(copies)).as(output).isEqualTo(expected.sales());
          }
        });
  }
}
