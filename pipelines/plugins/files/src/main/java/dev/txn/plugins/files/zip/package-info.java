/** Reads the members of a zip, each as an input of its own. */
@NullMarked
package dev.txn.plugins.files.zip;

import org.jspecify.annotations.NullMarked;
