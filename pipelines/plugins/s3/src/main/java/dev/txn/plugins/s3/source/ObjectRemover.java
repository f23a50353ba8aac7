package dev.txn.plugins.s3.source;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.drop.After;
import dev.txn.plugins.files.drop.PendingRemovals;
import dev.txn.plugins.files.drop.SeenFiles;
import dev.txn.plugins.s3.client.ObjectInput;
import dev.txn.plugins.s3.client.S3Address;
import dev.txn.plugins.s3.client.S3Requests;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;

/**
 * Deletes or moves the objects of committed transactions. Each request is conditional on the ETag
 * of what was read. A name is forgotten only once its object is gone. An object that has changed
 * stays known, so that {@code on_change} applies to it.
 */
final class ObjectRemover {
  private final S3CoordinatorFactory.Settings settings;
  private final CoordinatorContext context;
  private final S3Requests requests;
  private final SeenFiles<ObjectList.Entry, SeenObject> seen;
  private final PendingRemovals pendingRemovals;

  /**
   * The ETag of each object that was found changed, remembered so that later commits do not read
   * the object again.
   */
  private final Map<Map.Entry<Long, String>, String> changedEtags = new HashMap<>();

  ObjectRemover(
      S3CoordinatorFactory.Settings settings,
      CoordinatorContext context,
      S3Requests requests,
      SeenFiles<ObjectList.Entry, SeenObject> seen) {
    this.settings = settings;
    this.context = context;
    this.requests = requests;
    this.seen = seen;
    this.pendingRemovals = new PendingRemovals(context);
  }

  /** Forgets the objects that were left in place, and that someone else has removed since. */
  void forgetVanished(Set<String> listed) {
    for (long txid : pendingRemovals.txids()) {
      for (String name : pendingRemovals.names(txid)) {
        if (!listed.contains(name) && settings.path().covers(S3Address.parse(name))) {
          seen.forget(name, txid);
        }
      }
    }
  }

  void remove(long txid, List<String> names) throws IOException {
    for (String name : names) {
      Optional<SeenObject> read = seen.findRead(name, txid);
      if (read.isPresent() && removeIfUnchanged(read.get(), name)) {
        seen.forget(name, txid);
        // Save at once: after a kill, a new object under a name that is still known would count as
        // a change.
        context.saveStore(txid);
      }
    }
  }

  /** Returns whether the object is gone. */
  private boolean removeIfUnchanged(SeenObject read, String name) throws IOException {
    S3Address object = S3Address.parse(name);
    String etag = requests.head(object).map(HeadObjectResponse::eTag).orElse(null);
    if (etag == null || settings.after() == After.KEEP) {
      return etag == null;
    }
    // An object that changed after planning was read in its new form, so a different ETag does not
    // prove that it has changed since it was read.
    if (etag.equals(changedEtags.get(Map.entry(read.txid(), name)))
        || !(etag.equals(read.etag()) || hasContentThatWasRead(read, name, object, etag))) {
      changedEtags.put(Map.entry(read.txid(), name), etag);
      return false;
    } else if (settings.after() == After.MOVE && !copy(read, object, etag)) {
      return false;
    }
    return requests
            .sendAllowing(
                object,
                s3 ->
                    s3.deleteObject(
                        request -> request.bucket(object.bucket()).key(object.key()).ifMatch(etag)),
                S3Requests.hasStatus(S3Requests.NOT_FOUND, S3Requests.CONDITION_FAILED))
            .isPresent()
        || requests.head(object).isEmpty();
  }

  /**
   * Copies the object to {@code move_to}, unless an earlier run has done so. Returns false if the
   * object or the target has changed meanwhile.
   */
  private boolean copy(SeenObject read, S3Address object, String etag) throws IOException {
    List<S3Address> places = settings.moveTargets(object, read.txid());
    for (S3Address place : places) {
      Optional<HeadObjectResponse> there = requests.head(place);
      if (there.isEmpty()) {
        return requests
            .sendAllowing(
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
                                .ifNoneMatch("*")),
                S3Requests.hasStatus(S3Requests.CONDITION_FAILED))
            .isPresent();
      } else if (hasContentThatWasRead(read, object.toString(), place, there.get().eTag())) {
        return true;
      }
    }
    throw new FileAlreadyExistsException(places.get(places.size() - 1).toString());
  }

  private boolean hasContentThatWasRead(SeenObject read, String name, S3Address object, String etag)
      throws IOException {
    return seen.isSameAsRead(read.txid(), ObjectInput.pinned(requests, object, name, etag));
  }
}
