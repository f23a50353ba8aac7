/**
 * What a pipeline file may hold, read off the settings records: for help, editors and the manual.
 */
@NullMarked
package dev.txn.engine.reference;

import org.jspecify.annotations.NullMarked;
