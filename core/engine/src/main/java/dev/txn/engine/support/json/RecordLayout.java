package dev.txn.engine.support.json;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.api.source.Cursor;
import java.lang.annotation.Annotation;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Describes a record's constructor and JSON properties for {@link FastJsonMapper}. Only a record
 * with no annotation other than {@link JsonInclude} has a layout.
 */
record RecordLayout(Constructor<?> constructor, List<Property> properties) {
  private static final ClassValue<Optional<RecordLayout>> LAYOUTS =
      new ClassValue<>() {
        @Override
        protected Optional<RecordLayout> computeValue(Class<?> type) {
          try {
            return Optional.of(inspect(type));
          } catch (NotMappableException | NoSuchMethodException e) {
            return Optional.empty();
          }
        }
      };

  record Property(String name, Type type, Method accessor, JsonInclude.Include include) {}

  static RecordLayout of(Class<?> type) throws NotMappableException {
    return LAYOUTS.get(type).orElseThrow(NotMappableException::new);
  }

  /**
   * Throws if the type has an annotation, other than {@link JsonInclude}, that Jackson might act
   * on.
   */
  static void requireUnannotated(Class<?> type) throws NotMappableException {
    for (AnnotatedElement[] elements :
        List.<AnnotatedElement[]>of(
            new Class<?>[] {type},
            type.getDeclaredMethods(),
            type.getDeclaredFields(),
            type.getDeclaredConstructors())) {
      for (AnnotatedElement element : elements) {
        for (Annotation annotation : element.getDeclaredAnnotations()) {
          if (!(annotation instanceof JsonInclude)) {
            throw new NotMappableException();
          }
        }
      }
    }
  }

  private static RecordLayout inspect(Class<?> type)
      throws NotMappableException, NoSuchMethodException {
    requireUnannotated(type);
    RecordComponent[] components = type.getRecordComponents();
    Class<?>[] types = new Class<?>[components.length];
    List<Property> properties = new ArrayList<>();

    for (int i = 0; i < components.length; i++) {
      Method accessor = components[i].getAccessor();
      types[i] = components[i].getType();

      properties.add(
          new Property(
              snakeCase(components[i].getName()),
              components[i].getGenericType(),
              accessible(accessor),
              includeOf(accessor, type)));
    }

    return new RecordLayout(accessible(type.getDeclaredConstructor(types)), properties);
  }

  private static <T extends AccessibleObject> T accessible(T member) throws NotMappableException {
    if (!member.trySetAccessible()) {
      throw new NotMappableException();
    }
    return member;
  }

  private static JsonInclude.Include includeOf(Method accessor, Class<?> type) {
    JsonInclude rule =
        accessor.isAnnotationPresent(JsonInclude.class)
            ? accessor.getAnnotation(JsonInclude.class)
            : type.getAnnotation(JsonInclude.class);
    if (rule != null) {
      return rule.value();
    }
    return type == Cursor.class ? JsonInclude.Include.NON_NULL : JsonInclude.Include.ALWAYS;
  }

  private static String snakeCase(String name) throws NotMappableException {
    StringBuilder snake = new StringBuilder();
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      if (Character.isLowerCase(c) || Character.isDigit(c)) {
        snake.append(c);
      } else if (Character.isUpperCase(c) && i > 1 && !Character.isUpperCase(name.charAt(i - 1))) {
        snake.append('_').append(Character.toLowerCase(c));
      } else {
        throw new NotMappableException();
      }
    }
    return snake.toString();
  }
}
