/** The emitters over file slices, one for each format. */
@NullMarked
package dev.txn.plugins.files.emit;

import org.jspecify.annotations.NullMarked;
