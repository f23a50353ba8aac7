package dev.txn.plugins.s3;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.drop.FilesCoordinatorFactory.After;
import dev.txn.plugins.files.drop.Untidy;
import dev.txn.plugins.files.source.SourceFolder;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;

/**
 * Deletes or moves committed objects, and then forgets their names. Each step is tied to the ETag
 * of what was read.
 */
final class ObjectTidier {
  private final S3CoordinatorFactory.Settings settings;
  private final Buckets buckets;
  private final SeenObjects seen;
  private final Untidy untidy;

  ObjectTidier(
      S3CoordinatorFactory.Settings settings,
      CoordinatorContext context,
      Buckets buckets,
      SeenObjects seen) {
    this.settings = settings;
    this.buckets = buckets;
    this.seen = seen;
    this.untidy = new Untidy(context);
  }

  void expect(long txid, List<String> names) {
    if (settings.after() != After.KEEP) {
      untidy.add(txid, names);
    }
  }

  void tidyBefore(long end) throws IOException {
    untidy.tidyBefore(
        end,
        (txid, names) -> {
          for (String name : names) {
            Optional<SeenObjects.Seen> read = seen.find(name).filter(entry -> entry.txid() == txid);
            if (read.isPresent() && settings.after() != After.KEEP) {
              dispose(read.get(), name);
              seen.forget(name);
            }
          }
        });
  }

  private void dispose(SeenObjects.Seen read, String name) throws IOException {
    Address object = Address.parse(name);
    // By content unless the ETag tells, since an object that changed after the plan was read in its
    // new form.
    String etag = buckets.head(object).map(HeadObjectResponse::eTag).orElse(null);
    if (etag == null || !(etag.equals(read.etag()) || isAsRead(read, name, object, etag))) {
      return;
    } else if (settings.moveTo() != null) {
      copy(read, object, etag, settings.moveTo().asFolder().plus(settings.path().relative(object)));
    }
    buckets.askUnless(
        object,
        s3 ->
            s3.deleteObject(
                request -> request.bucket(object.bucket()).key(object.key()).ifMatch(etag)),
        Buckets.status(Buckets.NOT_FOUND, Buckets.CONDITION_FAILED));
  }

  /**
   * To the plain name, or with the txid added if that is taken. A copy that an earlier run has made
   * counts.
   */
  private void copy(SeenObjects.Seen read, Address object, String etag, Address plain)
      throws IOException {
    int last = plain.key().lastIndexOf('/') + 1;
    Address numbered =
        plain.with(
            plain.key().substring(0, last)
                + SourceFolder.withSuffix(plain.key().substring(last), "-" + read.txid()));
    for (Address place : List.of(plain, numbered)) {
      Optional<HeadObjectResponse> there = buckets.head(place);
      if (there.isEmpty()) {
        buckets.ask(
            place,
            s3 ->
                s3.copyObject(
                    request ->
                        request
                            .sourceBucket(object.bucket())
                            .sourceKey(object.key())
                            .copySourceIfMatch(etag)
                            .destinationBucket(place.bucket())
                            .destinationKey(place.key())
                            .ifNoneMatch("*")));
        return;
      } else if (isAsRead(read, object.toString(), place, there.get().eTag())) {
        return;
      }
    }
    throw new FileAlreadyExistsException(numbered.toString());
  }

  private boolean isAsRead(SeenObjects.Seen read, String name, Address object, String etag)
      throws IOException {
    return seen.compare(read, name, object, etag) == CoordinatorContext.Comparison.SAME;
  }
}
