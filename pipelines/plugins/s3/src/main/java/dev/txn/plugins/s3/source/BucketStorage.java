package dev.txn.plugins.s3.source;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.drop.DropStorage;
import dev.txn.plugins.files.drop.SeenFiles;
import dev.txn.plugins.files.output.OutputNames;
import dev.txn.plugins.files.source.StoredInput;
import dev.txn.plugins.s3.client.ObjectInput;
import dev.txn.plugins.s3.client.S3Address;
import dev.txn.plugins.s3.client.S3Requests;
import dev.txn.plugins.s3.output.BucketMark;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The storage of a drop source whose files are objects in a bucket. */
final class BucketStorage implements DropStorage<ObjectList.Entry, SeenObject, ObjectList> {
  private final S3CoordinatorFactory.Settings settings;
  private final CoordinatorContext context;
  private final S3Requests requests;
  private final SeenFiles<ObjectList.Entry, SeenObject> seen;
  private final ObjectRemover remover;

  BucketStorage(S3CoordinatorFactory.Settings settings, CoordinatorContext context) {
    this.settings = settings;
    this.context = context;
    this.requests = new S3Requests(settings, context);
    this.seen = new SeenFiles<>(context, settings, "object/", SeenObject.class);
    this.remover = new ObjectRemover(settings, context, requests, seen);
  }

  @Override
  public SeenFiles<ObjectList.Entry, SeenObject> seen() {
    return seen;
  }

  @Override
  public List<ObjectList.Entry> scan() {
    List<ObjectList.Entry> listed = list();
    remover.forgetVanished(listed.stream().map(ObjectList.Entry::name).collect(Collectors.toSet()));
    return listed;
  }

  @Override
  public StoredInput open(ObjectList.Entry object, String readAs) {
    return ObjectInput.pinned(requests, object.address(), readAs, object.etag());
  }

  @Override
  public SeenObject newEntry(ObjectList.Entry object, long txid, @Nullable SeenObject lastRead) {
    return new SeenObject(txid, object.etag(), null, lastRead == null ? null : lastRead.txid());
  }

  @Override
  public ObjectList metadataOf(List<ObjectList.Entry> objects) {
    return new ObjectList(objects);
  }

  @Override
  public ObjectList metadataWithout(ObjectList planned, String name) {
    return new ObjectList(
        planned.objects().stream().filter(object -> !object.name().equals(name)).toList());
  }

  @Override
  public List<ObjectList.Entry> filesOf(ObjectList planned) {
    return planned.objects();
  }

  @Override
  public @Nullable String streamOf(String name) {
    return settings.path().streamOf(S3Address.parse(name));
  }

  @Override
  public boolean covers(String name) {
    return settings.path().covers(S3Address.parse(name));
  }

  @Override
  public OptionalLong sizeOf(String name, Map<String, ObjectList.Entry> listed) {
    ObjectList.Entry object = listed.get(name);
    return object == null ? OptionalLong.empty() : OptionalLong.of(object.bytes());
  }

  /**
   * The proof is another object that was read, or a pipeline's mark. Without either, the prefix may
   * be in the wrong store, or in a bucket that is being restored.
   */
  @Override
  public boolean wasRemoved(String name, List<ObjectList.Entry> known) {
    return known.stream().anyMatch(object -> seen.findRead(object.name()).isPresent())
        || BucketMark.existsFor(S3Address.parse(name), requests);
  }

  @Override
  public void remove(long txid, List<String> names) throws IOException {
    remover.remove(txid, names);
  }

  @Override
  public Optional<String> findPipelineOutput() {
    Set<List<String>> asked = new HashSet<>();
    return list().stream()
        .map(ObjectList.Entry::address)
        .filter(
            object ->
                asked.add(OutputNames.possibleMarks(object.key()))
                    && BucketMark.existsFor(object, requests))
        .map(S3Address::toString)
        .findFirst();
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
