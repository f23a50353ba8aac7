package dev.txn.plugins.s3.source;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.plugins.files.source.ListedFile;
import dev.txn.plugins.s3.client.S3Address;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The metadata of one transaction: its objects, in order. */
public record ObjectList(List<Entry> objects) {
  /** An object as it was when it was planned. {@code name} is its address. */
  public record Entry(
      String name,
      long bytes,
      String etag,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String stream)
      implements ListedFile {
    S3Address address() {
      return S3Address.parse(name);
    }
  }
}
