package dev.txn.plugins.s3.output;

import dev.txn.api.TxnException;
import dev.txn.api.output.Mark;
import dev.txn.plugins.files.output.OutputNames;
import dev.txn.plugins.s3.client.S3Address;
import dev.txn.plugins.s3.client.S3Requests;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.sync.RequestBody;

/** Reads the mark of one pipeline under one prefix, and replaces it by compare-and-set. */
record MarkObject(S3Requests requests, S3Address address, OutputNames names) {
  record Stored(BucketMark content, String etag) {}

  Optional<Stored> read() {
    return requests
        .sendAllowing(
            address,
            s3 ->
                s3.getObjectAsBytes(request -> request.bucket(address.bucket()).key(address.key())),
            S3Requests.hasStatus(S3Requests.NOT_FOUND))
        .map(
            object ->
                new Stored(
                    BucketMark.parse(object.asByteArray(), address, names),
                    object.response().eTag()));
  }

  /**
   * Replaces the mark if the stored object has this ETag. With a null ETag, creates the mark if
   * there is none. Returns empty if the condition fails.
   */
  Optional<Stored> compareAndSet(@Nullable String etag, BucketMark next) {
    byte[] bytes = next.bytes();
    return requests
        .sendAllowing(
            address,
            s3 ->
                s3.putObject(
                    request ->
                        request
                            .bucket(address.bucket())
                            .key(address.key())
                            .ifMatch(etag)
                            .ifNoneMatch(etag == null ? "*" : null)
                            .contentType("application/json")
                            .contentMD5(MultipartUploads.md5Of(ByteBuffer.wrap(bytes))),
                    RequestBody.fromBytes(bytes)),
            S3Requests.hasStatus(S3Requests.CONDITION_FAILED, S3Requests.NOT_FOUND))
        .map(written -> new Stored(next, written.eTag()));
  }

  TxnException unexpectedMark() {
    return Mark.unexpected(address.toString());
  }
}
