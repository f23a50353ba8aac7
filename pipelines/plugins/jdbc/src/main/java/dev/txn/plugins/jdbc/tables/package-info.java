/** Copies whole tables as streams: chooses them, loads them, and finds what has changed. */
@NullMarked
package dev.txn.plugins.jdbc.tables;

import org.jspecify.annotations.NullMarked;
