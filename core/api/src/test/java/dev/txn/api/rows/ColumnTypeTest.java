package dev.txn.api.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ColumnTypeTest {
  @ParameterizedTest
  @EnumSource(names = "NATIVE", mode = EnumSource.Mode.EXCLUDE)
  void everyTypeThatCanBeDeclaredHasADescription(ColumnType.Kind kind) {
    assertThat(new ColumnType(kind, 1, 0).dataType().name()).isEqualTo(kind.name());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "UUID|uuid|UUID",
        "real|float|FLOAT",
        "time without  time zone|time|TIME",
        "numeric (5)|decimal(5,0)|DECIMAL",
        "Text [] []|varchar[][]|LIST",
        "map(int,numeric)|map(integer, decimal(38,9))|MAP",
        "STRUCT(Sku text, \"a\"\"),b\" timestamp with time zone[])|struct(\"Sku\" varchar,"
            + " \"a\"\"),b\" timestamptz[])|STRUCT"
      })
  void aTypeHasOneSpellingThatReadsBack(String written, String spelling, DataType described) {
    ColumnType type = ColumnType.parse(written);
    assertThat(type).hasToString(spelling).isEqualTo(ColumnType.parse(spelling));
    assertThat(type.dataType()).isEqualTo(described);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "native",
        "list",
        "decimal",
        "interval",
        "varchar(3)",
        "int[3]",
        "int[",
        "struct()",
        "struct(a)",
        "struct(a int, A int)",
        "struct(a int",
        "struct(a int); drop",
        "map(int)",
        "map(json, int)",
        "map(int[], int)",
        "int[][][][][][][][][][][][][][][][][]"
      })
  void otherTextIsNoType(String written) {
    assertThatThrownBy(() -> ColumnType.parse(written))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void endlessNestingIsRefusedBeforeTheStackEnds() {
    assertThatThrownBy(() -> ColumnType.parse("struct(a ".repeat(100_000)))
        .hasMessageContaining("at most 16 deep");
  }

  @Test
  void aNestedTypeNamesItsMembers() {
    ColumnType type = ColumnType.parse("struct(a uuid[], b map(int, blob))");
    assertThat(type.members()).extracting(ColumnType.Member::name).containsExactly("a", "b");
    assertThat(type.scalars()).hasToString("[uuid, integer, blob]");
    assertThat(new ColumnType(ColumnType.Kind.NATIVE, 0, 0, "UTINYINT[]").members()).isEmpty();
  }
}
