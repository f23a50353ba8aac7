package dev.txn.api.rows;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ColumnTypeTest {
  @ParameterizedTest
  @EnumSource(names = "NATIVE", mode = EnumSource.Mode.EXCLUDE)
  void everyTypeThatCanBeDeclaredHasADescription(ColumnType.Kind kind) {
    assertThat(new ColumnType(kind, 1, 0).dataType().name()).isEqualTo(kind.name());
  }
}
