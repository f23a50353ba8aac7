package dev.txn.cli.logging;

import dev.txn.engine.support.Secrets;
import java.util.regex.Pattern;

/**
 * Masks the secrets in a log line. Libraries also log credentials that txn never sees, such as a
 * request's signature, so those are recognized by what precedes them.
 */
final class LogMasker {
  /** The user and password of a URL. A password may hold a slash or an at sign. */
  private static final Pattern URL_LOGIN = Pattern.compile("://(?:[^\\s/@:]*+:\\S*|[^\\s/@]*+)@");

  /**
   * A header, parameter or protocol message whose name suggests a credential. Each has its own way
   * to end a value, so the rest of the line is masked.
   */
  private static final Pattern NAMED_CREDENTIAL =
      Pattern.compile(
          "(?i)((?:authorization|cookie|password|passwd|pwd|secret|token|signature|credentials?"
              + "|(?:api|access|secret|private|customer)[-_.]?key|sasl\\w*(?:response|final))"
              + "[\"']? *[:=(] *)[^\\n]+");

  private LogMasker() {}

  static String mask(String text) {
    String withoutLogins = URL_LOGIN.matcher(Secrets.maskAllKnown(text)).replaceAll("://***@");
    return NAMED_CREDENTIAL.matcher(withoutLogins).replaceAll("$1***");
  }
}
