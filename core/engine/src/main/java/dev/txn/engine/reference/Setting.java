package dev.txn.engine.reference;

import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.engine.yaml.SettingTypes;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Describes one key of a pipeline file.
 *
 * @param byDefault the default as a user would write it; null if there is none, or if the
 *     description gives it
 */
public record Setting(
    String key,
    SettingShape shape,
    boolean required,
    @Nullable String byDefault,
    String description) {
  /** The keys of a settings record, in its order. */
  public static List<Setting> of(Class<?> settings) {
    return Stream.of(settings.getRecordComponents()).map(Setting::of).toList();
  }

  private static Setting of(RecordComponent component) {
    SettingShape shape = SettingShape.of(component.getGenericType());
    Default fallback = component.getAnnotation(Default.class);
    Doc doc = component.getAnnotation(Doc.class);
    return new Setting(
        SettingTypes.keyOf(component),
        shape,
        fallback == null
            && !SettingTypes.isNullable(component)
            && (shape.kind() != SettingShape.Kind.SECTION
                || component.getType() == EngineSettings.Typed.class
                || shape.keys().stream().anyMatch(Setting::required)),
        fallback == null ? null : fallback.value(),
        doc == null ? "" : doc.value());
  }

  /** This setting, followed by its nested settings under names such as {@code retry.attempts}. */
  public Stream<Setting> withNested() {
    return Stream.concat(
        Stream.of(this),
        shape.keys().stream()
            .flatMap(Setting::withNested)
            .map(
                inner ->
                    new Setting(
                        key + "." + inner.key,
                        inner.shape,
                        inner.required,
                        inner.byDefault,
                        inner.description)));
  }

  Setting optional() {
    return new Setting(key, shape, false, byDefault, description);
  }
}
