package dev.txn.engine.support.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.txn.api.output.Keying;
import dev.txn.api.output.Merge;
import dev.txn.api.source.Cursor;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.LogTotals;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.Reject;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Definition;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import tools.jackson.core.JacksonException;

/** Holds the shortcut against the mapper. */
class JsonTest {
  private static final List<String> TEXTS = List.of("", "a", "é\"\\\n\0/", "😀", "\u2028", "null");
  private static final List<Long> NUMBERS =
      List.of(0L, -1L, 7L, 1L << 31, -(1L << 31), Long.MAX_VALUE, Long.MIN_VALUE);
  private static final List<String> DAMAGE =
      List.of(
          "", "null", "1", "1.5", "\"1\"", "true", "[]", "{}", ",", "\"", "99999999999999999999");

  record Stored(
      Transaction transaction,
      List<OutputState> outputs,
      LogTotals progress,
      StateIdentity identity,
      Intent.Step step,
      Definition definition,
      Cursor cursor,
      Map<String, byte[]> bytes,
      Reject reject) {}

  record Renamed(@JsonProperty("other") String name) {}

  record Acronym(String asURL, String xRay) {}

  record Fraction(double value, BigDecimal exact, Optional<String> maybe) {}

  @Test
  void whatTheLogStoresTakesTheShortcutAndIsWhatTheMapperGives() throws Exception {
    for (int seed = 0; seed < 200; seed++) {
      Object value = any(Stored.class, new Random(seed));
      byte[] general = Json.General.MAPPER.writeValueAsBytes(value);
      assertThat(FastJsonTrees.print(FastJsonMapper.toTree(value)))
          .asString(UTF_8)
          .isEqualTo(new String(general, UTF_8));
      assertThat(FastJsonTrees.parse(general)).isEqualTo(Json.General.MAPPER.readTree(general));
      assertThat(FastJsonMapper.fromTree(FastJsonTrees.parse(general), Stored.class))
          .usingRecursiveComparison()
          .isEqualTo(Json.General.MAPPER.readValue(general, Stored.class));
    }
  }

  @Test
  void damagedJsonIsReadOrRefusedAsByTheMapper() throws Exception {
    Pattern token = Pattern.compile("\"[\\w:.-]*\"|\\d+|null|true|false");
    Set<Boolean> wasRefused = new HashSet<>();
    for (int seed = 0; seed < 2000; seed++) {
      Random random = new Random(seed);
      String sound = Json.text(any(Stored.class, random));
      MatchResult place = pick(token.matcher(sound).results().toList(), random);
      byte[] json =
          (sound.substring(0, place.start()) + pick(DAMAGE, random) + sound.substring(place.end()))
              .getBytes(UTF_8);
      String general = outcome(() -> Json.General.MAPPER.readValue(json, Stored.class));
      assertThat(outcome(() -> Json.read(json, Stored.class)))
          .as("seed %d", seed)
          .isEqualTo(general);
      wasRefused.add(general.equals("refused"));
    }
    assertThat(wasRefused).hasSize(2);
  }

  @Test
  void whatIsUnusualIsLeftToTheMapper() {
    for (Object value :
        List.of(
            new Renamed("a"),
            new Acronym("a", "b"),
            new Fraction(0.1, BigDecimal.TEN, Optional.empty()))) {
      byte[] general = Json.General.MAPPER.writeValueAsBytes(value);
      assertThat(Json.bytes(value)).isEqualTo(general);
      assertThat(Json.read(general, value.getClass())).isEqualTo(value);
    }
  }

  private static String outcome(Supplier<Object> reading) {
    try {
      return Json.General.MAPPER.writeValueAsString(reading.get());
    } catch (JacksonException e) {
      return "refused";
    }
  }

  private static Object any(Type type, Random random) throws Exception {
    if (type instanceof ParameterizedType generic) {
      Type[] arguments = generic.getActualTypeArguments();
      Map<String, Object> items = new LinkedHashMap<>();
      for (int left = random.nextInt(3); left > 0; left--) {
        items.put(pick(TEXTS, random), any(arguments[arguments.length - 1], random));
      }
      return arguments.length == 1 ? List.copyOf(items.values()) : items;
    }
    Class<?> plain = (Class<?>) type;
    if (plain == Keying.class) {
      return new Keying(List.of("k"), Map.of("n", pick(List.of(Merge.values()), random)));
    } else if (plain.isRecord()) {
      List<Object> values = new ArrayList<>();
      for (RecordComponent component : plain.getRecordComponents()) {
        boolean isNull =
            component.getAnnotatedType().isAnnotationPresent(Nullable.class)
                && random.nextInt(3) == 0;
        values.add(isNull ? null : any(component.getGenericType(), random));
      }
      return plain
          .getDeclaredConstructor(
              Stream.of(plain.getRecordComponents())
                  .map(RecordComponent::getType)
                  .toArray(Class<?>[]::new))
          .newInstance(values.toArray());
    }
    return plain.isEnum() ? pick(List.of(plain.getEnumConstants()), random) : scalar(plain, random);
  }

  private static Object scalar(Class<?> type, Random random) {
    return switch (type.getSimpleName()) {
      case "String" -> pick(TEXTS, random);
      case "long", "Long" -> pick(NUMBERS, random);
      case "int", "Integer" -> random.nextInt();
      case "boolean" -> random.nextBoolean();
      case "byte[]" -> pick(TEXTS, random).repeat(random.nextInt(40)).getBytes(UTF_8);
      case "UUID" -> new UUID(random.nextLong(), random.nextLong());
      case "Instant" ->
          Instant.ofEpochSecond(random.nextInt(), pick(List.of(0, 1, 1000, 120_000_000), random));
      case "JsonNode" ->
          Json.object()
              .put("n", pick(NUMBERS, random))
              .putNull("none")
              .put("text", pick(TEXTS, random));
      default -> throw new IllegalArgumentException(type.getName());
    };
  }

  private static <T> T pick(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
