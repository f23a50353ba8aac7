package dev.txn.cli.init;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.operation.session.CommandContext;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The database that the argument of {@code txn init} names, with its passwords taken out.
 *
 * @param url the JDBC URL as the pipeline file has it, with a variable for each password in it
 * @param secrets the value of each variable that the pipeline file needs
 * @param name the name of the database
 */
record DatabaseAddress(
    String url, @Nullable String user, Map<String, String> secrets, String name) {
  static final String PASSWORD = "DB_PASSWORD";
  private static final String SCHEME =
      "(?s)(?:jdbc:)?(postgres(?:ql)?|mysql|mariadb)(?:\\+\\w+)?://";

  /** After a login no @ may follow, since it could be the end of a password that holds a slash. */
  private static final Pattern SERVER =
      Pattern.compile(
          SCHEME
              + "(?:([^:/?]*)(?::([^/?]*))?@(?!.*@))?((?:[\\w.-]+|\\[[\\p{XDigit}:.]+])?(?::\\d+)?(?:,[\\w.:,-]+)?)(?:/([^?@]*))?(?:\\?(.*))?");

  private static final byte[] SQLITE_HEADER = "SQLite format 3\0".getBytes(US_ASCII);

  /** Returns empty if the argument is neither the URL of a database nor a SQLite file. */
  static Optional<DatabaseAddress> of(String argument, CommandContext context) throws IOException {
    Matcher server = SERVER.matcher(argument);
    if (server.matches()) {
      return Optional.of(ofServer(server, context.environment()));
    } else if (argument.matches("(?s)(jdbc:)?sqlite:.*")) {
      // As in SQLAlchemy, sqlite:///shop.db is relative and sqlite:////data/shop.db is absolute.
      return Optional.of(ofFile(argument.replaceFirst("^(jdbc:sqlite:|sqlite:(///)?)", "")));
    } else if (argument.startsWith("jdbc:") || argument.matches(SCHEME + ".*")) {
      // The message leaves the URL out, since it may hold a password.
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          "txn init cannot read this URL",
          "write postgresql://USER@HOST/DATABASE, or the same with mysql or mariadb, and put the"
              + " password in $"
              + PASSWORD
              + ". In a URL, write / ? and @ as %2F %3F and %40");
    }
    return isSqlite(context.workingFolder().resolve(argument))
        ? Optional.of(ofFile(argument))
        : Optional.empty();
  }

  /** Leaves out the passwords, which a record would print. */
  @Override
  public String toString() {
    return url;
  }

  private static DatabaseAddress ofFile(String file) {
    return new DatabaseAddress(
        "jdbc:sqlite:" + YamlText.withoutVariables(file),
        null,
        Map.of(),
        file.replaceFirst("(?s)\\?.*", "")
            .replaceFirst("(?s).*/", "")
            .replaceFirst("(?s)\\..*", ""));
  }

  private static DatabaseAddress ofServer(Matcher parts, Map<String, String> environment) {
    Map<String, String> secrets = new TreeMap<>();
    String user =
        parts.group(2) == null || parts.group(2).isEmpty() ? null : decode(parts.group(2));
    Optional.ofNullable(parts.group(3))
        .map(DatabaseAddress::decode)
        .or(() -> Optional.ofNullable(environment.get(PASSWORD)))
        .ifPresent(password -> secrets.put(PASSWORD, password));
    StringJoiner parameters = new StringJoiner("&", "?", "").setEmptyValue("");
    for (String parameter : requireNonNullElse(parts.group(6), "").split("&", -1)) {
      String name = parameter.replaceFirst("(?s)=.*", "");
      String value = parameter.substring(Math.min(parameter.length(), name.length() + 1));
      if (name.equals("user")) {
        user = decode(value);
      } else if (name.equalsIgnoreCase("password")) {
        secrets.put(PASSWORD, decode(value));
      } else if (name.matches("(?i)\\w*(password|pwd|secret)\\w*")) {
        String variable = "DB_" + name.toUpperCase(Locale.ROOT);
        secrets.put(variable, value);
        parameters.add(name + "=${" + variable + "}");
      } else if (!parameter.isEmpty()) {
        parameters.add(YamlText.withoutVariables(parameter));
      }
    }
    String database = requireNonNullElse(parts.group(5), "");
    String driver = parts.group(1).startsWith("postgres") ? "postgresql" : parts.group(1);
    String host = parts.group(4).isEmpty() ? "localhost" : parts.group(4);
    return new DatabaseAddress(
        "jdbc:" + driver + "://" + YamlText.withoutVariables(host + "/" + database) + parameters,
        user,
        secrets,
        decode(database));
  }

  /** Decodes each %XX. Any other % or + stands for itself. */
  private static String decode(String text) {
    return URLDecoder.decode(
        text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
  }

  private static boolean isSqlite(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      return false;
    }
    try (InputStream in = Files.newInputStream(file)) {
      return Arrays.equals(in.readNBytes(SQLITE_HEADER.length), SQLITE_HEADER);
    }
  }
}
