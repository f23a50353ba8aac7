package dev.txn.cli.rows;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.rows.DataType;
import dev.txn.cli.InFolder;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the table of types against the names that DuckDB really prints. */
class DataTypeTest extends InFolder {
  private static final Map<DataType, String> SPELLINGS =
      Map.of(
          DataType.ENUM,
          "enum('a]')",
          DataType.LIST,
          "decimal(5,2)[3]",
          DataType.STRUCT,
          "struct(a int[])",
          DataType.TUPLE,
          "tuple(int, text)",
          DataType.MAP,
          "map(text, int[])",
          DataType.UNION,
          "union(a int)",
          DataType.OTHER,
          "bit");

  @Test
  void everyTypeIsFoundByTheNameThatDuckDbGivesIt() throws IOException {
    pipeline(IDS);
    ids("in/a", 1);
    run();
    String names =
        Stream.of(DataType.values())
            .map(type -> "typeof(null::" + SPELLINGS.getOrDefault(type, type.name()) + ")")
            .collect(joining(", ", "select unnest([", "]) as name"));

    assertThat(
            txn("query", names, "--json")
                .exits(0)
                .out()
                .lines()
                .map(line -> DataType.of(parse(line).get("name").asString())))
        .containsExactly(DataType.values());
  }
}
