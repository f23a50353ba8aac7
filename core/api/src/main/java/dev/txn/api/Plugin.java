package dev.txn.api;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Names a {@link PluginFactory}. The name is an annotation so that the engine can find one factory
 * without running the code of any other.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface Plugin {
  /** What users write after {@code type:}. */
  String name();

  /** One sentence on what the plugin does. */
  String summary();

  /**
   * A URL scheme, such as {@code s3}. If set, this plugin is chosen over others of the same name
   * when {@code path} starts with the scheme and {@code ://}.
   */
  String scheme() default "";
}
