package dev.txn.plugins.formats.lines;

import java.util.regex.Pattern;

/**
 * Checks that the first word before the time in an access log is the client. The words should be
 * {@code client ident user}, but a user's name may have spaces, so their number alone does not
 * tell.
 */
final class ClientCheck {
  static final String LIST_OF_ADDRESSES =
      "the line starts with a list of addresses, as X-Forwarded-For gives, and only you know which"
          + " is the client's; set \"pattern\" to a regular expression that picks it";

  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?:\\d++(?:\\.\\d++){3}(?::\\d++)?|\\[?\\p{XDigit}*+:\\p{XDigit}*+:[\\p{XDigit}:.]*+(?:%\\w++)?(?:]:\\d++|])?),?");
  private static final Pattern WITH_PORT = Pattern.compile("[^:]++:\\d++");

  private ClientCheck() {}

  /** Whether the words have a field before the client, such as a virtual host. */
  static boolean hasFieldBeforeClient(String beforeTime) {
    String[] words = beforeTime.strip().split(" ", 4);
    if (words.length < 2) {
      return false;
    }
    boolean hasMoreWords = words.length > 3;
    boolean isSecondAnAddress = ADDRESS.matcher(words[1]).matches();
    if (ADDRESS.matcher(words[0]).matches()) {
      return hasMoreWords && isSecondAnAddress;
    }
    return isSecondAnAddress
        || (hasMoreWords && (!words[1].equals("-") || WITH_PORT.matcher(words[0]).matches()));
  }
}
