package dev.txn.plugins.s3.source;

import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.DamagedInput;
import dev.txn.api.source.Unread;
import dev.txn.plugins.files.drop.MissingFiles;
import dev.txn.plugins.files.drop.NewFileQueue;
import dev.txn.plugins.files.drop.SourceReports;
import dev.txn.plugins.files.output.OutputNames;
import dev.txn.plugins.files.source.OnMissing;
import dev.txn.plugins.s3.client.S3Address;
import dev.txn.plugins.s3.client.S3Requests;
import dev.txn.plugins.s3.output.BucketMark;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Plans transactions from the objects that are new. Whether an object is new depends on its name
 * and content, never on its age or on the order of keys.
 */
final class S3Coordinator implements Coordinator<ObjectList> {
  private final S3CoordinatorFactory.Settings settings;
  private final CoordinatorContext context;
  private final S3Requests requests;
  private final SeenObjects seen;
  private final ObjectRemover remover;
  private final NewFileQueue<ObjectList.Entry> newObjects = new NewFileQueue<>();

  S3Coordinator(S3CoordinatorFactory.Settings settings, CoordinatorContext context) {
    this.settings = settings;
    this.context = context;
    this.requests = new S3Requests(settings, context);
    this.seen = new SeenObjects(requests, context);
    this.remover = new ObjectRemover(settings, context, requests, seen);
  }

  @Override
  public void refresh() throws IOException {
    newObjects.clear();
    List<ObjectList.Entry> listed = list();
    Map<String, Long> sizes =
        listed.stream().collect(Collectors.toMap(ObjectList.Entry::name, ObjectList.Entry::bytes));
    remover.forgetVanished(sizes.keySet());
    if (settings.onMissing() != OnMissing.KEEP) {
      handleMissingObjects(sizes);
    }
    for (ObjectList.Entry object : listed) {
      if (isNew(object)) {
        newObjects.add(object, object.name(), object.bytes());
      }
    }
  }

  @Override
  public boolean isReady(@Nullable ObjectList previous) {
    return !newObjects.isEmpty();
  }

  @Override
  public Optional<Unread> unread(@Nullable ObjectList previous) {
    return Optional.of(newObjects.unread());
  }

  @Override
  public ObjectList initializeTransaction(long txid, @Nullable ObjectList previous) {
    List<ObjectList.Entry> objects = newObjects.take(settings.batchSize(), settings.batchFiles());
    objects.forEach(object -> seen.add(object, txid));
    remover.scheduleRemoval(txid, objects.stream().map(ObjectList.Entry::name).toList());
    return new ObjectList(objects);
  }

  @Override
  public void cleanupBefore(long txid) throws IOException {
    remover.removeBefore(txid);
  }

  @Override
  public Optional<ObjectList> leaveOut(long txid, ObjectList planned, DamagedInput damage) {
    List<ObjectList.Entry> rest =
        planned.objects().stream().filter(object -> !object.name().equals(damage.input())).toList();
    if (rest.size() == planned.objects().size()) {
      return Optional.empty();
    }
    SeenObjects.Seen known = seen.find(damage.input()).orElseThrow();
    seen.put(
        damage.input(),
        new SeenObjects.Seen(txid, known.etag(), damage.defect(), known.earlierTxid()));
    SourceReports.reportDamaged(context, damage.input(), damage.defect());
    return Optional.of(new ObjectList(rest));
  }

  @Override
  public void checkSource() {
    if (settings.onMissing() != OnMissing.REMOVE) {
      Set<List<String>> asked = new HashSet<>();
      list().stream()
          .map(ObjectList.Entry::address)
          .filter(
              object ->
                  asked.add(OutputNames.possibleMarks(object.key()))
                      && BucketMark.existsFor(object, requests))
          .findFirst()
          .ifPresent(object -> SourceReports.warnReadsAnotherPipeline(context, object.toString()));
    }
  }

  @Override
  public void close() {
    requests.close();
  }

  private List<ObjectList.Entry> list() {
    OutputNames ownNames = new OutputNames(context.pipelineName());
    Map<String, Boolean> isOutput = new HashMap<>();
    String moved = settings.moveTo() == null ? null : settings.moveTo().asFolder().toString();
    return settings.path().find(requests).stream()
        .filter(object -> moved == null || !object.name().startsWith(moved))
        .filter(object -> !isOwnOutput(object.address(), ownNames, isOutput))
        .toList();
  }

  private void handleMissingObjects(Map<String, Long> sizes) throws IOException {
    MissingFiles missing = new MissingFiles(settings.onMissing(), context);
    List<Map.Entry<String, SeenObjects.Seen>> known = seen.allRead();
    // If no object that was read is left, the prefix may be in the wrong store, or in a bucket that
    // is being restored.
    boolean hasKnownObject = known.stream().anyMatch(each -> sizes.containsKey(each.getKey()));
    for (Map.Entry<String, SeenObjects.Seen> each : known) {
      String name = each.getKey();
      long txid = each.getValue().txid();
      S3Address object = S3Address.parse(name);
      if (!settings.path().covers(object)) {
        continue;
      }
      boolean isMissing = sizes.getOrDefault(name, 0L) == 0;
      if (isMissing) {
        missing.handle(
            name, txid, name, () -> hasKnownObject || BucketMark.existsFor(object, requests));
      }
      // An object whose rows were taken out may come back with its old ETag. Dropping the ETag
      // forces a comparison of the content.
      if (settings.onMissing() == OnMissing.REMOVE
          && !each.getValue().etag().isEmpty()
          && (isMissing || missing.isReadAsEmpty(txid, name))) {
        seen.put(name, new SeenObjects.Seen(txid, ""));
      }
    }
  }

  private boolean isNew(ObjectList.Entry object) throws IOException {
    SeenObjects.Seen known = seen.find(object.name()).orElse(null);
    if (known != null && known.etag().equals(object.etag())) {
      if (known.defect() != null) {
        SourceReports.reportDamaged(context, object.name(), known.defect());
      }
      return false;
    }
    Long txid = known == null ? null : known.lastReadBy();
    if (txid == null) {
      return object.bytes() > 0;
    }
    CoordinatorContext.Comparison comparison =
        seen.compareWithRead(
            new SeenObjects.Seen(txid, ""), object.name(), object.address(), object.etag());
    if (comparison == CoordinatorContext.Comparison.SAME) {
      seen.put(object.name(), new SeenObjects.Seen(txid, object.etag()));
      return false;
    }
    return (comparison == CoordinatorContext.Comparison.NEVER_READ
            || settings.onChange().handleChangedFile(object.name(), object.bytes(), txid, context))
        && object.bytes() > 0;
  }

  // Without this check, a prefix that covers an output's prefix would feed each run the rows of the
  // run before.
  private boolean isOwnOutput(S3Address object, OutputNames names, Map<String, Boolean> isOutput) {
    String key = object.key();
    for (int start = key.lastIndexOf('/') + 1;
        names.parse(key.substring(start)).isPresent();
        start = key.lastIndexOf('/', start - 2) + 1) {
      if (isOutput.computeIfAbsent(
          key.substring(0, start),
          folder ->
              requests.head(BucketMark.addressIn(object.withKey(folder), names)).isPresent())) {
        return true;
      } else if (start == 0) {
        break;
      }
    }
    return false;
  }
}
