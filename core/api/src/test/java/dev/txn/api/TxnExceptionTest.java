package dev.txn.api;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TxnExceptionTest {
  @Test
  void aPluginThatKnowsOnlyFaultsGetsTheGeneralCodeOfEach() {
    for (Fault fault : Fault.values()) {
      TxnException failure = new TxnException(fault, "it failed");
      assertThat(failure.code().fault()).isEqualTo(failure.fault()).isEqualTo(fault);
    }
  }
}
