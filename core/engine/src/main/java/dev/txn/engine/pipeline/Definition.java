package dev.txn.engine.pipeline;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.engine.support.Json;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The part of a pipeline file that turns input into rows. It holds no plugin's settings, and its
 * SQL has no variable filled in, so no secret can be in it.
 *
 * @param columns the type of each, by name
 * @param steps the SQL of each, by name, as for {@code checks} and {@code outputs}
 * @param rest what else the SQL is bound with: lookups, dedupe and the outputs' keys
 */
public record Definition(
    String mode,
    String emitter,
    Map<String, String> columns,
    Map<String, String> steps,
    Map<String, String> checks,
    Map<String, String> outputs,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) @Nullable List<String> rest) {
  /** What it is stored under. Equal definitions share one entry. */
  public String key() {
    return Json.keyOf(this);
  }
}
