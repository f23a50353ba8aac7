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
record Db(Kind kind, String url) {
  static final String PASSWORD = "test-password";

  enum Kind {
    POSTGRES,
    MARIADB,
    SQLITE
  }

  static Db create(Kind kind, Path folder) throws SQLException {
    String name = "t" + UUID.randomUUID().toString().replace("-", "");
    if (kind == Kind.SQLITE) {
      Db file = new Db(kind, "jdbc:sqlite:" + folder.resolve(name + ".db"));
      file.execute("vacuum");
      return file;
    }
    String address = System.getenv("TXN_TEST_" + kind);
    Assumptions.assumeTrue(address != null, "scripts/test has not started " + kind);
    String server =
        (kind == Kind.POSTGRES ? "jdbc:postgresql://" : "jdbc:mariadb://") + address + "/";
    new Db(kind, server + (kind == Kind.POSTGRES ? "postgres" : ""))
        .execute("create database " + name);
    return new Db(kind, server + name);
  }

  /** The settings that reach it, for the inside of braces. */
  String login() {
    return "type: jdbc, url: '"
        + url
        + "'"
        + (kind == Kind.SQLITE ? "" : ", user: tester, password: " + PASSWORD);
  }

  /** The type of a time with microseconds and no zone. */
  String time() {
    return List.of("timestamp", "datetime(6)", "text").get(kind.ordinal());
  }

  Connection connect() throws SQLException {
    Connection connection = DriverManager.getConnection(url, "tester", PASSWORD);
    if (kind == Kind.MARIADB) {
      execute(connection, "set sql_mode = concat(@@sql_mode, ',ANSI_QUOTES,NO_BACKSLASH_ESCAPES')");
    }
    return connection;
  }

  void execute(String... statements) throws SQLException {
    try (Connection connection = connect()) {
      for (String statement : statements) {
        execute(connection, statement);
      }
    }
  }

  static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** Each row with | between its values. */
  List<String> rows(String query) throws SQLException {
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
