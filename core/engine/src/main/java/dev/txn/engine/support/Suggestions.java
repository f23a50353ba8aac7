package dev.txn.engine.support;

import dev.txn.api.settings.NearestName;
import java.util.Collection;
import java.util.Optional;

/** Guesses what a misspelt name was meant to be. */
public final class Suggestions {
  private Suggestions() {}

  public static Optional<String> nearest(String wrong, Collection<String> known) {
    return NearestName.find(wrong, known);
  }

  public static String hint(String wrong, Collection<String> known) {
    return nearest(wrong, known)
        .map(name -> "did you mean \"" + name + "\"?")
        .orElse(known.isEmpty() ? "there is none yet" : "choose from: " + String.join(", ", known));
  }
}
