/**
 * The coordinator {@code tail}. A log is identified by its content, since rotation changes its
 * name, its inode and its compression. A file continues a log if the file starts with the bytes
 * that were already read from that log.
 */
@NullMarked
package dev.txn.plugins.files.tail;

import org.jspecify.annotations.NullMarked;
