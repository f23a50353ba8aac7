package dev.txn.engine.log;

import dev.txn.engine.pipeline.Definition;

/**
 * Records where the last writer found the pipeline file, and what the file defined.
 *
 * @param pipelineFile the path relative to the state folder, which stays valid if both are moved
 *     together
 * @param definition the key of the file's {@link Definition}
 */
public record LastDefinition(String pipelineFile, String definition) {}
