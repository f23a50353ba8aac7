package dev.txn.engine.yaml;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.txn.engine.pipeline.FilePosition;
import dev.txn.engine.pipeline.PipelineFileException;
import dev.txn.engine.support.Secrets;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the cases in which Jackson's parser alone would give other values, or no place. */
class YamlReaderTest {
  private final ProblemCollector problems = new ProblemCollector(Path.of("p.yaml"), new Secrets());

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "{a: 010, b: 1_0, c: 0x1F, d: 1.10, e: True, f: .inf}|{a=010 b=1_0 c=0x1F d=1.10 e=True"
            + " f=.inf}",
        "{a: ~, b: NULL, c: , d: 'null', e: ''}|{a=(null) b=(null) c=(null) d=null e=}",
        "{a: &x one, b: *x, *x : c, &k key: d, e: *k}|{a=one b=one one=c key=d e=key}",
        "{a: &x {b: &y [1]}, c: *x, d: *y}|{a={b=[1]} c={b=[1]} d=[1]}",
        "{a: &null x, b: *null, <<: {c: !!str 1}}|{a=x b=x <<={c=1}}"
      })
  void valuesAreKeptAsTheyWereWritten(String yaml, String values) {
    assertThat(describe(YamlReader.read(yaml, problems))).isEqualTo(values);
    assertThat(problems.count()).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "a: {{ hunter2 }}|5|a key must be plain text",
        "a: !!binary hunter2?|4|is a tag",
        "{a: 1, a: hunter2}|8|is repeated",
        "a: 'hunter2|12|not valid YAML",
        "a: \"hunter2\\UFFFFFFFF\"|1|not valid YAML"
      })
  void anErrorHasItsPlaceAndQuotesNoValue(String yaml, int column, String message) {
    assertThatThrownBy(
            () -> {
              YamlReader.read(yaml, problems);
              throw problems.exception();
            })
        .isInstanceOfSatisfying(
            PipelineFileException.class,
            e ->
                assertThat(e.problems())
                    .singleElement()
                    .satisfies(
                        problem -> {
                          assertThat(problem.place()).isEqualTo(new FilePosition(1, column));
                          assertThat(problem.message()).contains(message).doesNotContain("hunter2");
                        }));
  }

  private static String describe(YamlNode node) {
    if (node instanceof YamlNode.Scalar scalar) {
      return scalar.isNull() ? "(null)" : scalar.text();
    } else if (node instanceof YamlNode.Sequence list) {
      return list.items().stream().map(YamlReaderTest::describe).collect(joining(" ", "[", "]"));
    }
    return ((YamlNode.Mapping) node)
        .entries().stream()
            .map(entry -> entry.key() + "=" + describe(entry.value()))
            .collect(joining(" ", "{", "}"));
  }
}
