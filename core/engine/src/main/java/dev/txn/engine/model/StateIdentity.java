package dev.txn.engine.model;

import java.time.Instant;
import java.util.UUID;

/**
 * What a state is created with, and keeps for good.
 *
 * @param id tells this state's marks from those of any other with the same name
 * @param coordinator the type whose metadata the log holds
 */
public record StateIdentity(UUID id, String name, String coordinator, Instant createdAt) {}
