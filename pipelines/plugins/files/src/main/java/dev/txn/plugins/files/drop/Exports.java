package dev.txn.plugins.files.drop;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.source.ListedFile;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the files of complete streams in order. Each such file is an export, which takes the place
 * of the one before it. So an older export that was read after a newer one would bring old rows
 * back.
 */
public final class Exports {
  private static final String PREFIX = "latest-export/";
  private static final Pattern DIGITS = Pattern.compile("\\d+");

  /** The order of names, with numbers by their value: export-9 comes before export-10. */
  static final Comparator<String> ORDER =
      Comparator.comparing(Exports::padNumbers).thenComparing(Comparator.naturalOrder());

  private final CoordinatorContext context;
  private final Predicate<String> covers;

  /** The stored name of the export that was last planned for a stream. */
  public record Latest(String name) {}

  /**
   * {@code covers} says whether {@code path} matches a name. Names under a former path set no
   * order.
   */
  Exports(CoordinatorContext context, Predicate<String> covers) {
    this.context = context;
    this.covers = covers;
  }

  boolean isComplete(@Nullable String stream) {
    return context.streams().isComplete(requireNonNullElse(stream, ""));
  }

  void recordAsLatest(ListedFile file) {
    context.store().put(keyOf(file.stream()), new Latest(file.name()));
  }

  /**
   * The name of the stream's latest export, if the stream is complete and that name comes after
   * this one.
   */
  Optional<String> findLater(String name, @Nullable String stream) {
    return !isComplete(stream)
        ? Optional.empty()
        : context
            .store()
            .get(keyOf(stream), Latest.class)
            .map(Latest::name)
            .filter(latest -> covers.test(latest) && ORDER.compare(name, latest) < 0);
  }

  /** Reports a file that has come after a later export, and returns whether it did. */
  boolean reportIfLate(ListedFile file) {
    Optional<String> later = findLater(file.name(), file.stream());
    later.ifPresent(
        latest ->
            context.reportDifference(
                file.name()
                    + " is not read: by its name it is an older export than "
                    + latest
                    + ", whose rows it would replace",
                "remove it, or give it a later name. If the names have no order, set \"on_change:"
                    + " append\", which takes each file as it comes"));
    return later.isPresent();
  }

  private static String keyOf(@Nullable String stream) {
    return PREFIX + requireNonNullElse(stream, "");
  }

  private static String padNumbers(String name) {
    return DIGITS
        .matcher(name)
        .replaceAll(
            digits -> "0".repeat(Math.max(0, 20 - digits.group().length())) + digits.group());
  }
}
