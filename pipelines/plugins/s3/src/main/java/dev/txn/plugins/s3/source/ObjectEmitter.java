package dev.txn.plugins.s3.source;

import dev.txn.api.source.Collector;
import dev.txn.api.source.EmitterContext;
import dev.txn.plugins.files.drop.DropEmitter;
import dev.txn.plugins.files.source.StoredInput;
import dev.txn.plugins.s3.client.ObjectInput;
import dev.txn.plugins.s3.client.S3Address;
import dev.txn.plugins.s3.client.S3Requests;
import dev.txn.plugins.s3.output.BucketMark;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;

/** Reads whole objects from a bucket. */
final class ObjectEmitter extends DropEmitter<ObjectList.Entry, ObjectList> {
  private final S3CoordinatorFactory.Settings settings;
  private final EmitterContext context;
  private final S3Requests requests;

  ObjectEmitter(S3CoordinatorFactory.Settings settings, String format, EmitterContext context) {
    super(settings.onMissing(), settings, format);
    this.settings = settings;
    this.context = context;
    this.requests = new S3Requests(settings, context);
  }

  @Override
  protected List<ObjectList.Entry> filesOf(ObjectList planned) {
    return planned.objects();
  }

  @Override
  protected StoredInput open(ObjectList.Entry entry, long txid, Collector collector) {
    ObjectInput input =
        new ObjectInput(
            requests,
            locateObject(entry, txid, collector),
            entry.name(),
            entry.etag(),
            () -> {
              if (!collector.isReplay()) {
                context.warn(
                    entry.name()
                        + " has changed since transaction "
                        + txid
                        + " was planned, and is read as it now is");
              }
            });
    collector.onCancel(input::abort);
    return input;
  }

  @Override
  public void close() {
    requests.close();
  }

  /**
   * Finds the planned objects that were removed. An absent object counts only if a pipeline's mark
   * or another matching object shows that the prefix as a whole is not lost.
   */
  @Override
  protected Set<String> findRemoved(List<String> names) {
    List<S3Address> absent =
        names.stream()
            .map(S3Address::parse)
            .filter(object -> settings.path().covers(object) && requests.head(object).isEmpty())
            .toList();
    boolean hasMatches = !absent.isEmpty() && !settings.path().find(requests).isEmpty();
    return absent.stream()
        .filter(object -> hasMatches || BucketMark.existsFor(object, requests))
        .map(S3Address::toString)
        .collect(Collectors.toSet());
  }

  /**
   * Returns the object's own address, or that of its copy in {@code move_to}. That prefix may hold
   * other transactions' objects under the same name, so a copy must have the planned ETag, unless a
   * replay will check its digest.
   */
  private S3Address locateObject(ObjectList.Entry entry, long txid, Collector collector) {
    List<S3Address> places = settings.moveTargets(entry.address(), txid);
    if (places.isEmpty() || !(collector.isReplay() || collector.acceptsChanged())) {
      return entry.address();
    }
    Optional<String> own = requests.head(entry.address()).map(HeadObjectResponse::eTag);
    S3Address found = entry.address();
    if (!own.equals(Optional.of(entry.etag()))) {
      for (S3Address place : places) {
        Optional<String> etag = requests.head(place).map(HeadObjectResponse::eTag);
        if (etag.isPresent()
            && (collector.isReplay() || (own.isEmpty() && etag.get().equals(entry.etag())))) {
          found = place;
        }
      }
    }
    return found;
  }
}
