/** Small tools that several packages of the engine share. None knows the protocol. */
@NullMarked
package dev.txn.engine.support;

import org.jspecify.annotations.NullMarked;
