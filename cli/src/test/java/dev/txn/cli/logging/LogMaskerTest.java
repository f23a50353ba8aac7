package dev.txn.cli.logging;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LogMaskerTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "GET https://ann:p/a@ss@host/a now|GET https://***@host/a now",
        "GET https://t0k3n@host/a|GET https://***@host/a",
        "jdbc:postgresql://db/x?user=ann&password=two"
            + " words|jdbc:postgresql://db/x?user=ann&password=***",
        "http-outgoing-0 >> Authorization: AWS4 Credential=a, Signature=b|http-outgoing-0 >>"
            + " Authorization: ***",
        "x-amz-security-token:abc|x-amz-security-token:***",
        "{\"SecretAccessKey\" : \"abc\"}|{\"SecretAccessKey\" : ***",
        "FE=> SASLResponse( c=biws,p=proof )|FE=> SASLResponse( ***",
        "FE=> Password(md5digest=md5abc)|FE=> Password(***",
        "password authentication failed for s3://bucket/a@b|password authentication failed for"
            + " s3://bucket/a@b"
      })
  void aCredentialIsRecognizedByWhatPrecedesIt(String line, String masked) {
    assertThat(LogMasker.mask(line + "\nnext")).isEqualTo(masked + "\nnext");
  }
}
