package dev.txn.cli.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.txn.plugins.jdbc.snapshot.CopyScan;
import dev.txn.plugins.jdbc.snapshot.RowScan;
import dev.txn.plugins.jdbc.window.NumberSet;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.postgresql.copy.CopyOut;

/**
 * The targets of {@link FuzzTargets} whose input only txn or PostgreSQL writes. Any values must
 * come back from it as they went in.
 */
final class RoundTripTargets {
  /** A bar ends a field, and a tilde is NULL. */
  static final List<String> SEEDS = List.of("a\tb\\N|~||\"é,\r\n\b\f\13|\\.0123456789abcdef");

  private RoundTripTargets() {}

  static boolean check(String text) throws Throwable {
    List<String> fields =
        Stream.of(text.split("\\|", -1)).map(field -> field.equals("~") ? null : field).toList();
    requireEqual(throughCopy(fields), fields);
    Object raw = FuzzTargets.call("plugins.jdbc.load.StagedCsv", "encodeRecord", fields);
    requireEqual(
        FuzzTargets.callOn(
            FuzzTargets.call("plugins.jdbc.load.StagedCsv$Row", "", 1L, raw), "fields"),
        fields);

    LongBuffer buffer = ByteBuffer.wrap(text.getBytes(UTF_8)).asLongBuffer();
    List<Long> numbers = IntStream.range(0, buffer.limit()).mapToObj(buffer::get).toList();
    String set = NumberSet.of(numbers.stream().mapToLong(Long::longValue)).toString();
    requireEqual(
        NumberSet.parse(set).stream().boxed().toList(), numbers.stream().sorted().toList());
    requireEqual(throughVersionList(numbers), numbers);
    return true;
  }

  private static List<String> throughCopy(List<String> fields) throws Throwable {
    byte[] row =
        fields.stream()
            .map(field -> field == null ? "\\N" : escapeAsPostgres(field))
            .collect(joining("\t", "", "\n"))
            .getBytes(UTF_8);
    CopyScan scan = FuzzTargets.withoutConstructor(CopyScan.class);
    set(scan, RowScan.class, "starts", new int[fields.size()]);
    set(scan, RowScan.class, "ends", new int[fields.size()]);
    set(scan, CopyScan.class, "copy", proxyOf(CopyOut.class, (proxy, method, arguments) -> row));
    scan.next();
    return IntStream.range(0, fields.size())
        .mapToObj(column -> scan.isNull(column) ? null : scan.text(column))
        .toList();
  }

  private static String escapeAsPostgres(String field) {
    String escaped = field;
    for (int i = 0; i < "\\bfnrtv".length(); i++) {
      escaped = escaped.replace("" + "\\\b\f\n\r\t\13".charAt(i), "\\" + "\\bfnrtv".charAt(i));
    }
    return escaped;
  }

  private static List<Object> throughVersionList(List<Long> ordinals) throws Throwable {
    String type = "plugins.jdbc.window.VersionList";
    Object list = FuzzTargets.call(type, "");
    for (long ordinal : ordinals) {
      FuzzTargets.callOn(list, "add", ordinal, ~ordinal);
    }
    List<Object> read = new ArrayList<>();
    Object visitor =
        proxyOf(
            Class.forName("dev.txn." + type + "$Visitor"),
            (proxy, method, pair) -> {
              requireEqual(pair[1], ~(long) pair[0]);
              return read.add(pair[0]);
            });
    FuzzTargets.call(type, "decode", FuzzTargets.callOn(list, "encode"), visitor);
    return read;
  }

  private static Object proxyOf(Class<?> type, InvocationHandler handler) {
    return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler);
  }

  private static void set(Object target, Class<?> owner, String name, Object value)
      throws ReflectiveOperationException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    field.set(target, value);
  }

  private static void requireEqual(Object read, Object written) {
    if (!read.equals(written)) {
      throw new AssertionError(written + " comes back as " + read);
    }
  }
}
