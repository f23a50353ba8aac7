/**
 * Describes the settings of a pipeline file, derived from the settings records, for help, editors
 * and the manual.
 */
@NullMarked
package dev.txn.engine.reference;

import org.jspecify.annotations.NullMarked;
