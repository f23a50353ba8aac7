package dev.txn.plugins.s3;

import dev.txn.api.TxnException;
import dev.txn.api.output.Mark;
import dev.txn.plugins.files.output.OutputNames;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.sync.RequestBody;

/** Reads the mark of one pipeline under one prefix, and replaces it by compare-and-set. */
record MarkObject(Buckets buckets, Address place, OutputNames names) {
  record Stored(BucketMark content, String etag) {}

  Optional<Stored> read() {
    return buckets
        .askUnless(
            place,
            s3 -> s3.getObjectAsBytes(request -> request.bucket(place.bucket()).key(place.key())),
            Buckets.status(Buckets.NOT_FOUND))
        .map(
            object ->
                new Stored(
                    BucketMark.parse(object.asByteArray(), place, names),
                    object.response().eTag()));
  }

  /**
   * Writes the mark if it has this ETag, or with null if there is none. Otherwise the result is
   * empty.
   */
  Optional<Stored> swap(@Nullable String etag, BucketMark next) {
    byte[] bytes = next.bytes();
    return buckets
        .askUnless(
            place,
            s3 ->
                s3.putObject(
                    request ->
                        request
                            .bucket(place.bucket())
                            .key(place.key())
                            .ifMatch(etag)
                            .ifNoneMatch(etag == null ? "*" : null)
                            .contentType("application/json")
                            .contentMD5(Uploads.md5Of(ByteBuffer.wrap(bytes))),
                    RequestBody.fromBytes(bytes)),
            Buckets.status(Buckets.CONDITION_FAILED, Buckets.NOT_FOUND))
        .map(written -> new Stored(next, written.eTag()));
  }

  TxnException movedOn() {
    return Mark.unexpected(place.toString());
  }
}
