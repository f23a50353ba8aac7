package dev.txn.cli;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import org.junit.jupiter.api.Assumptions;

/** A new, empty database on one of the servers that scripts/test has started, or in a file. */
public record Db(Kind kind, String url) {
  public static final String PASSWORD = "test-password";

  /** The database products that tests run against. */
  public enum Kind {
    POSTGRES,
    MARIADB,
    MYSQL,
    SQLITE;

    /** Whether it speaks MySQL's protocol and dialect. */
    public boolean isLikeMySql() {
      return this == MARIADB || this == MYSQL;
    }
  }

  public static Db create(Kind kind, Path folder) throws SQLException {
    String name = "t" + UUID.randomUUID().toString().replace("-", "");
    if (kind == Kind.SQLITE) {
      Db file = new Db(kind, "jdbc:sqlite:" + folder.resolve(name + ".db"));
      file.execute("vacuum");
      return file;
    }
    String address = System.getenv("TXN_TEST_" + kind);
    Assumptions.assumeTrue(address != null, "scripts/test has not started " + kind);
    String server =
        switch (kind) {
          case POSTGRES -> "jdbc:postgresql://" + address + "/";
          case MYSQL -> "jdbc:mysql://" + address + "/";
          default -> "jdbc:mariadb://" + address + "/";
        };
    new Db(kind, server + (kind == Kind.POSTGRES ? "postgres" : ""))
        .execute("create database " + name);
    return new Db(kind, server + name);
  }

  /** The settings that reach it, for the inside of braces. */
  public String login() {
    return "type: jdbc, url: '"
        + url
        + "'"
        + (kind == Kind.SQLITE ? "" : ", user: tester, password: " + PASSWORD);
  }

  /** The same database, for txn to reach with these parameters in its URL. */
  public Db with(String parameters) {
    return new Db(kind, url + "?" + parameters);
  }

  public String name() {
    return url.substring(url.lastIndexOf('/') + 1);
  }

  /** SQL for a number as an integer. */
  public String whole(String number) {
    return "cast(" + number + (kind == Kind.MYSQL ? " as signed)" : " as integer)");
  }

  /** The type of a time with microseconds and no zone. */
  public String time() {
    return List.of("timestamp", "datetime(6)", "datetime(6)", "text").get(kind.ordinal());
  }

  public Connection connect() throws SQLException {
    // After this login MySQL has the password in its cache, so txn's own needs no RSA key.
    String own =
        kind == Kind.MYSQL
            ? url.replace("mysql:", "mariadb:") + "?allowPublicKeyRetrieval=true"
            : url;
    Connection connection = DriverManager.getConnection(own, "tester", PASSWORD);
    if (kind.isLikeMySql()) {
      execute(connection, "set sql_mode = concat(@@sql_mode, ',ANSI_QUOTES,NO_BACKSLASH_ESCAPES')");
    }
    return connection;
  }

  public void execute(String... statements) throws SQLException {
    try (Connection connection = connect()) {
      for (String statement : statements) {
        execute(connection, statement);
      }
    }
  }

  public static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** Each row with | between its values. */
  public List<String> rows(String query) throws SQLException {
    List<String> rows = new ArrayList<>();
    try (Connection connection = connect();
        Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(query)) {
      while (result.next()) {
        StringJoiner row = new StringJoiner("|");
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          row.add(result.getString(i));
        }
        rows.add(row.toString());
      }
    }
    return rows;
  }
}
