package dev.txn.plugins.jdbc.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The foreign keys among the tables of one schema, which decide the order in which tables are
 * changed. Names are compared without case, which at worst orders two tables without need.
 */
public record ForeignKeys(List<Reference> references) {
  public static final ForeignKeys NONE = new ForeignKeys(List.of());

  /** One foreign key. It {@code cascades} if deleting a parent row changes the child's rows. */
  public record Reference(String child, String parent, boolean cascades) {}

  /**
   * What the foreign keys mean for one of the tables that change together.
   *
   * @param refersToLaterTable whether it is in a cycle, and is written before a parent of its own
   */
  public record Role(boolean refersToItself, boolean refersToLaterTable, boolean deletesCascade) {}

  /** Reads catalog rows of child, parent and the action on delete. */
  static ForeignKeys of(List<List<String>> rows) {
    return new ForeignKeys(
        rows.stream()
            .map(
                row ->
                    new Reference(
                        fold(row.get(0)),
                        fold(row.get(1)),
                        !row.get(2).matches("NO ACTION|RESTRICT")))
            .toList());
  }

  /** Sorts the items so that each table follows those that it refers to, as far as cycles allow. */
  public <T> List<T> parentsFirst(List<T> items, Function<T, String> tableOf) {
    Map<String, List<T>> left = new TreeMap<>();
    items.forEach(
        item ->
            left.computeIfAbsent(fold(tableOf.apply(item)), table -> new ArrayList<>()).add(item));
    List<T> sorted = new ArrayList<>();
    List.copyOf(left.keySet()).forEach(table -> visit(table, left, sorted));
    return sorted;
  }

  /** Whether one of these tables refers to one of them. */
  public boolean existAmong(List<String> tables) {
    Set<String> names = tables.stream().map(ForeignKeys::fold).collect(Collectors.toSet());
    return references.stream()
        .anyMatch(each -> names.contains(each.child()) && names.contains(each.parent()));
  }

  /** Returns the role of a table that is written before the {@code later} ones. */
  public Role roleOf(String table, List<String> later) {
    String name = fold(table);
    List<String> parents = parentsOf(name);
    return new Role(
        parents.contains(name),
        later.stream().map(ForeignKeys::fold).anyMatch(parents::contains),
        references.stream().anyMatch(each -> each.parent().equals(name) && each.cascades()));
  }

  private <T> void visit(String table, Map<String, List<T>> left, List<T> sorted) {
    List<T> items = left.remove(table);
    if (items != null) {
      parentsOf(table).forEach(parent -> visit(parent, left, sorted));
      sorted.addAll(items);
    }
  }

  private List<String> parentsOf(String table) {
    return references.stream()
        .filter(each -> each.child().equals(table))
        .map(Reference::parent)
        .toList();
  }

  private static String fold(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
