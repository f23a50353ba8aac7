/** Plans replays, rewinds, skips and adoptions, and carries out their stored intents. */
@NullMarked
package dev.txn.engine.repair;

import org.jspecify.annotations.NullMarked;
