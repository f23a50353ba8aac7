package dev.txn.plugins.files.drop;

import dev.txn.api.source.ByteInput;
import dev.txn.plugins.files.compression.DecompressedInput;
import dev.txn.plugins.files.compression.ExpansionLimit;
import dev.txn.plugins.files.compression.InputCompression;
import dev.txn.plugins.files.source.StoredInput;
import dev.txn.plugins.files.source.UnpackSettings;
import dev.txn.plugins.files.zip.ZipMembers;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/**
 * Turns a stored file into the inputs that it holds: the members of a zip, or else its own content.
 * The emitter reads these, and the coordinator compares them with what was read.
 *
 * @param takesWorkbooks whether a workbook passes unchanged, or is refused
 */
public record Unpacker(UnpackSettings settings, boolean takesWorkbooks) {
  public List<ByteInput> inputsOf(StoredInput file) throws IOException {
    if (DecompressedInput.hasZipName(file.name())) {
      StoredInput.Version version = file.currentVersion();
      if (version.size() > 0 && !isCompressed(version)) {
        return ZipMembers.open(file.name(), version, settings, takesWorkbooks);
      }
    }
    return List.of(
        new DecompressedInput(file, new ExpansionLimit(settings.maxExpansion()), takesWorkbooks));
  }

  /** Some programs give a gzip file a name that ends in .zip. */
  private static boolean isCompressed(StoredInput.Version version) throws IOException {
    try (InputStream in =
        version.ranges().open(0, Math.min(version.size(), InputCompression.MAGIC_BYTES))) {
      return InputCompression.of(in.readAllBytes()) != InputCompression.NONE;
    }
  }
}
