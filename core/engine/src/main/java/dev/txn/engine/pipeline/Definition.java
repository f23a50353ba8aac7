package dev.txn.engine.pipeline;

import dev.txn.engine.support.Json;
import java.util.Map;

/**
 * The part of a pipeline file that turns input into rows. It holds no plugin's settings, and its
 * SQL has no variable filled in, so no secret can be in it.
 *
 * @param columns the type of each, by name
 * @param steps the SQL of each, by name, as for {@code checks} and {@code outputs}
 */
public record Definition(
    String mode,
    String emitter,
    Map<String, String> columns,
    Map<String, String> steps,
    Map<String, String> checks,
    Map<String, String> outputs) {
  /** What it is stored under. Equal definitions share one entry. */
  public String key() {
    return Json.keyOf(this);
  }
}
