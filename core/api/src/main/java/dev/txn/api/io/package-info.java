/** Files that survive a power cut, and streams. */
@NullMarked
package dev.txn.api.io;

import org.jspecify.annotations.NullMarked;
