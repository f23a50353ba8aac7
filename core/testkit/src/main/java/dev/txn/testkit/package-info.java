/**
 * The promises that txn relies on, as JUnit tests. A plugin's test class implements the interfaces
 * that apply to it, and inherits their tests. They drive the plugin by YAML, through the real
 * engine.
 */
@NullMarked
package dev.txn.testkit;

import org.jspecify.annotations.NullMarked;
