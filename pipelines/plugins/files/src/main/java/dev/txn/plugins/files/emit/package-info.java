/** The emitters that read files and slices of logs, one for each format. */
@NullMarked
package dev.txn.plugins.files.emit;

import org.jspecify.annotations.NullMarked;
