/** What the formats share: encodings, line ends, and the buffer that holds a record. */
@NullMarked
package dev.txn.plugins.formats.text;

import org.jspecify.annotations.NullMarked;
