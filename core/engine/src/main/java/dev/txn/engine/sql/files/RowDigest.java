package dev.txn.engine.sql.files;

import dev.txn.api.io.Bytes;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.RowFile;
import dev.txn.engine.sql.duckdb.SqlConnection;
import dev.txn.engine.sql.duckdb.SqlText;
import dev.txn.engine.sql.duckdb.ValueToTextSql;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;

/**
 * Counts and digests the rows of some files, ignoring their order. The digest is the sum, modulo
 * 2^64, of the first eight bytes (little-endian) of each record's MD5. A Parquet row counts as its
 * JSON line. The digest detects accidents, not forgery, and it uses MD5 because Java and DuckDB
 * compute that alike.
 */
public record RowDigest(long rows, long sum) {
  public static final RowDigest NO_ROWS = new RowDigest(0, 0);

  /** The digest as the log stores it. */
  public String text() {
    return "md5sum64:" + HexFormat.of().toHexDigits(sum);
  }

  /** Whether this digest matches a stored row count and digest text. */
  public boolean matches(long storedRows, String storedText) {
    return rows == storedRows && text().equals(storedText);
  }

  public RowDigest plus(RowDigest other) {
    return new RowDigest(rows + other.rows, sum + other.sum);
  }

  public static RowDigest ofParquet(Path file, SqlConnection database) throws SQLException {
    String relation = SqlText.parquet(file);
    String line = ValueToTextSql.jsonObject(database.describe(relation));
    List<String> totals =
        database
            .query(
                "select count(*), coalesce(sum(md5_number_upper("
                    + line
                    + ")), 0) from "
                    + relation)
            .get(0);
    return new RowDigest(Long.parseLong(totals.get(0)), new BigInteger(totals.get(1)).longValue());
  }

  /**
   * Digests JSON Lines or CSV. A CSV header is part of the sum, so column names matter, but it is
   * not counted as a row.
   */
  public static RowDigest ofText(RowFile file) throws IOException {
    boolean isCsv = file.encoding() == Encoding.CSV;
    MessageDigest md5 = md5();
    byte[] buffer = new byte[1 << 16];
    long records = 0;
    long sum = 0;
    boolean quoted = false;
    boolean unfinished = false;
    try (InputStream in = RowFiles.open(file)) {
      for (int end = in.read(buffer); end > 0; end = in.read(buffer)) {
        int start = 0;
        for (int at = next(buffer, 0, end, isCsv);
            at < end;
            at = next(buffer, at + 1, end, isCsv)) {
          if (buffer[at] == '\n' && !quoted) {
            md5.update(buffer, start, at - start);
            sum += finish(md5);
            records++;
            start = at + 1;
          } else if (isCsv && buffer[at] == '"') {
            quoted = !quoted;
          }
        }
        md5.update(buffer, start, end - start);
        unfinished = start < end;
      }
    }
    RowDigest whole = new RowDigest(isCsv && records > 0 ? records - 1 : records, sum);
    return unfinished ? whole.plus(new RowDigest(1, finish(md5))) : whole;
  }

  /** The amount that one text record, without its line end, adds to the sum. */
  public static long ofRecord(byte[] record) {
    MessageDigest md5 = md5();
    md5.update(record);
    return finish(md5);
  }

  private static int next(byte[] buffer, int from, int end, boolean isCsv) {
    return Bytes.findAny((byte) '\n', (byte) (isCsv ? '"' : '\n'), 0, buffer, from, end);
  }

  private static long finish(MessageDigest md5) {
    return Bytes.word(md5.digest(), 0);
  }

  private static MessageDigest md5() {
    try {
      return MessageDigest.getInstance("MD5");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("this Java has no MD5", e);
    }
  }
}
