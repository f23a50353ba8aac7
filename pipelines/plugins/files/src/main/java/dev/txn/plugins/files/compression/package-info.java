/** Recognizes compressed input, and decompresses it within a limit. */
@NullMarked
package dev.txn.plugins.files.compression;

import org.jspecify.annotations.NullMarked;
