package dev.txn.plugins.s3;

import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.Unread;
import dev.txn.plugins.files.drop.Arrivals;
import dev.txn.plugins.files.output.OutputNames;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Plans the objects that are new. It goes by name and content, never by age or by the order of
 * keys.
 */
final class S3Coordinator implements Coordinator<ObjectList> {
  private final S3CoordinatorFactory.Settings settings;
  private final CoordinatorContext context;
  private final Buckets buckets;
  private final SeenObjects seen;
  private final ObjectTidier tidier;
  private final Arrivals<ObjectList.Entry> waiting = new Arrivals<>();

  S3Coordinator(S3CoordinatorFactory.Settings settings, CoordinatorContext context) {
    this.settings = settings;
    this.context = context;
    this.buckets = new Buckets(settings, context);
    this.seen = new SeenObjects(buckets, context);
    this.tidier = new ObjectTidier(settings, context, buckets, seen);
  }

  @Override
  public void refresh() throws IOException {
    waiting.clear();
    OutputNames ownNames = new OutputNames(context.pipelineName());
    Map<String, Boolean> isOutput = new HashMap<>();
    String moved = settings.moveTo() == null ? null : settings.moveTo().asFolder().toString();
    for (ObjectList.Entry object : settings.path().find(buckets)) {
      if ((moved == null || !object.name().startsWith(moved))
          && !isOwnOutput(object.address(), ownNames, isOutput)
          && isNew(object)) {
        waiting.add(object, object.name(), object.bytes());
      }
    }
  }

  @Override
  public boolean isReady(@Nullable ObjectList previous) {
    return !waiting.isEmpty();
  }

  @Override
  public Optional<Unread> unread(@Nullable ObjectList previous) {
    return Optional.of(waiting.unread());
  }

  @Override
  public ObjectList initializeTransaction(long txid, @Nullable ObjectList previous) {
    List<ObjectList.Entry> objects = waiting.take(settings.batchSize(), settings.batchFiles());
    objects.forEach(object -> seen.add(object, txid));
    tidier.expect(txid, objects.stream().map(ObjectList.Entry::name).toList());
    return new ObjectList(objects);
  }

  @Override
  public void cleanupBefore(long txid) throws IOException {
    tidier.tidyBefore(txid);
  }

  @Override
  public void close() {
    buckets.close();
  }

  private boolean isNew(ObjectList.Entry object) throws IOException {
    SeenObjects.Seen known = seen.find(object.name()).orElse(null);
    if (known == null || known.etag().equals(object.etag())) {
      return known == null && object.bytes() > 0;
    }
    CoordinatorContext.Comparison comparison =
        seen.compare(known, object.name(), object.address(), object.etag());
    if (comparison == CoordinatorContext.Comparison.SAME) {
      seen.add(object, known.txid());
      return false;
    }
    return (comparison == CoordinatorContext.Comparison.NEVER_READ
            || settings.onChange().readsAnew(object.name(), object.bytes(), known.txid(), context))
        && object.bytes() > 0;
  }

  // Otherwise a prefix that covers an output's would feed each run the last one's rows.
  private boolean isOwnOutput(Address object, OutputNames names, Map<String, Boolean> isOutput) {
    String key = object.key();
    for (int start = key.lastIndexOf('/') + 1;
        names.parse(key.substring(start)).isPresent();
        start = key.lastIndexOf('/', start - 2) + 1) {
      if (isOutput.computeIfAbsent(
          key.substring(0, start),
          folder -> buckets.head(BucketMark.placeIn(object.with(folder), names)).isPresent())) {
        return true;
      } else if (start == 0) {
        break;
      }
    }
    return false;
  }
}
