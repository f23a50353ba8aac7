package dev.txn.plugins.files.drop;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.source.UnpackSettings;
import java.util.Optional;

/**
 * Reports the files that were left out of their transactions, and remembers the settings under
 * which that happened. Other settings, or a version of txn that reads more, try such a file again.
 */
public final class LeftOutFiles {
  private static final String PREFIX = "left-out/";

  private final CoordinatorContext context;
  private final String settings;

  /** The stored settings under which a file was left out, and what its user can do. */
  public record Cause(String settings, String hint) {}

  LeftOutFiles(UnpackSettings settings, CoordinatorContext context) {
    this.context = context;
    this.settings =
        context.format().orElse("") + " " + settings.maxExpansion() + " " + settings.members();
  }

  void add(String name, String defect, String hint) {
    context.store().put(PREFIX + name, new Cause(settings, hint));
    report(name, defect, hint);
  }

  /** Reports the file again and returns true, unless it deserves another try. */
  boolean reportAgain(String name, String defect) {
    Optional<Cause> cause =
        context
            .store()
            .get(PREFIX + name, Cause.class)
            .filter(each -> each.settings().equals(settings));
    cause.ifPresent(each -> report(name, defect, each.hint()));
    return cause.isPresent();
  }

  void forget(String name) {
    context.store().delete(PREFIX + name);
  }

  private void report(String name, String defect, String hint) {
    context.reportDifference(
        name + " " + defect + ", so none of it is loaded", hint + "; or remove it");
  }
}
