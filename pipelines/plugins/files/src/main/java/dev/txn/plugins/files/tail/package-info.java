/**
 * The coordinator {@code tail}. A log is known by its content, since its name, its inode and its
 * compression all change under rotation: a file continues a log if it starts with what was read of
 * it.
 */
@NullMarked
package dev.txn.plugins.files.tail;

import org.jspecify.annotations.NullMarked;
