/**
 * What all plugins share. A plugin is a public {@link dev.txn.api.PluginFactory} that carries
 * {@link dev.txn.api.Plugin} and is listed in {@code META-INF/services} under its factory
 * interface.
 *
 * <p>Interfaces that the engine implements (the contexts, {@code Collector}, {@code RowWriter},
 * {@code Store}, {@code StagedRows}) may gain methods. Those that plugins implement gain only
 * default methods.
 */
@NullMarked
package dev.txn.api;

import org.jspecify.annotations.NullMarked;
