package dev.txn.plugins.s3.output;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.plugins.files.output.FileChanges;
import dev.txn.plugins.s3.client.S3Address;
import dev.txn.plugins.s3.client.S3Requests;
import java.util.ArrayList;
import java.util.List;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;

/**
 * Moves objects under one prefix, by a copy within the store and a deletion. A move may be
 * repeated.
 */
record ObjectMover(MultipartUploads uploads) {
  /**
   * One request copies at most 5 GiB, and a smaller part lets the store answer within the timeout.
   */
  private static final long PART_BYTES = 256L << 20;

  void move(FileChanges.Move move) {
    S3Requests requests = uploads.requests();
    S3Address from = uploads.folder().append(move.from());
    S3Address to = uploads.folder().append(move.to());
    HeadObjectResponse source = requests.head(from).orElse(null);
    if (source == null) {
      return;
    }
    if (source.contentLength() > PART_BYTES) {
      copyInParts(from, source, move.to());
    } else {
      requests.send(
          from,
          s3 ->
              s3.copyObject(
                  request ->
                      request
                          .sourceBucket(from.bucket())
                          .sourceKey(from.key())
                          .destinationBucket(to.bucket())
                          .destinationKey(to.key())));
    }
    requests.delete(from);
  }

  private void copyInParts(S3Address from, HeadObjectResponse source, String name) {
    S3Address to = uploads.folder().append(name);
    String id = uploads.start(name, source.contentType(), source.metadata());
    long size = source.contentLength();
    long partBytes = Math.max(PART_BYTES, size / MultipartUploads.MAX_PARTS + 1);
    List<String> parts = new ArrayList<>();
    for (long start = 0; start < size; start += partBytes) {
      String range = "bytes=" + start + "-" + (Math.min(size, start + partBytes) - 1);
      parts.add(
          uploads
              .requests()
              .send(
                  from,
                  s3 ->
                      s3.uploadPartCopy(
                          request ->
                              request
                                  .sourceBucket(from.bucket())
                                  .sourceKey(from.key())
                                  .copySourceRange(range)
                                  .destinationBucket(to.bucket())
                                  .destinationKey(to.key())
                                  .uploadId(id)
                                  .partNumber(parts.size() + 1)))
              .copyPartResult()
              .eTag());
    }
    if (uploads.complete(new BucketMark.Upload(name, id, parts, true))
        != MultipartUploads.Completion.DONE) {
      throw new TxnException(
          ErrorCode.SERVER_UNAVAILABLE, "the copy of " + from + " to " + to + " was aborted");
    }
  }
}
