package dev.txn.engine.log;

import java.util.Map;

/**
 * Lists the secrets that occur in stored metadata, such as a part of a file's path, so that reports
 * can mask them no matter who runs the command.
 *
 * @param byValue maps each secret to the text that is shown in its place
 */
record StoredMasks(Map<String, String> byValue) {}
