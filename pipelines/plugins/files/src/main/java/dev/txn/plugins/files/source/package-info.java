/**
 * What the coordinators and emitters of files share: finding files, naming them and opening them.
 */
@NullMarked
package dev.txn.plugins.files.source;

import org.jspecify.annotations.NullMarked;
