/** File operations that survive a power cut. */
@NullMarked
package dev.txn.api.io;

import org.jspecify.annotations.NullMarked;
