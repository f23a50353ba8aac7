package dev.txn.engine.log;

import dev.txn.engine.pipeline.Definition;

/**
 * How the last writer found the pipeline file.
 *
 * @param pipelineFile its path from the state folder, which holds if both move together
 * @param definition the key of its {@link Definition}
 */
public record LastDefinition(String pipelineFile, String definition) {}
