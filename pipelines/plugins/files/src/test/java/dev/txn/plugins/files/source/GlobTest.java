package dev.txn.plugins.files.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GlobTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "in/{stream}/*.csv|orders/1.csv|orders",
        "in/{stream}.csv|a.b.csv|a.b",
        "in/{stream}_*.csv|order_items_20260131.csv|order_items",
        "in/*_{stream}.csv|20260131_order_items.csv|order_items",
        "in/{stream}_????_??.csv|orders_2026_01.csv|orders",
        "in/{stream}.log*|my.login.log.1.gz|my.login",
        "in/{stream}.{csv,tsv}|\uD83D\uDE00 [x].tsv|\uD83D\uDE00 [x]",
        "in/table={stream}/**|table=a/day=1/x.csv|a",
        "in/**/{stream}/*.csv|2026/01/orders/1.csv|orders",
        "in/**/{stream}/*.csv|orders/1.csv|orders",
        "in/*/{stream}/**/*.csv|eu/orders/2026/01/1.csv|orders",
        "in/x{stream}.csv|x.csv|",
        "in/{stream}/*.csv|.hidden/1.csv|",
        "in/{stream}|orders.part|",
        "in/*.csv|orders.csv|"
      })
  void theStreamIsTheLongestTextThatFits(String glob, String name, String stream) {
    assertThat(Glob.parse(glob).streamOf(name)).isEqualTo(Optional.ofNullable(stream));
    assertThat(Glob.parse(glob).matches(name))
        .isEqualTo(stream != null || !glob.contains("{stream}"));
  }

  @Test
  void aSecondStreamIsRefused() {
    assertThatThrownBy(() -> Glob.parse("in/{stream}/{stream}.csv")).hasMessageContaining("once");
  }
}
