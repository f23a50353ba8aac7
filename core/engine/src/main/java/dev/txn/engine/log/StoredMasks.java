package dev.txn.engine.log;

import java.util.Map;

/**
 * The secrets that metadata holds, such as a part of a file's path. With these, reports can mask
 * them whoever asks.
 *
 * @param byValue what is shown for each
 */
record StoredMasks(Map<String, String> byValue) {}
