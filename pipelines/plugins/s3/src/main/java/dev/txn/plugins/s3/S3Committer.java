package dev.txn.plugins.s3;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Mark;
import dev.txn.api.output.ReplacingCommitter;
import dev.txn.api.output.RowFile;
import dev.txn.plugins.files.output.HeldFiles;
import dev.txn.plugins.files.output.OutputNames;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.MultipartUpload;

/**
 * Commits to a bucket, as the committer for folders does, with unfinished multipart uploads in the
 * place of hidden files. The rows are uploaded; the mark is replaced by a conditional write, which
 * is the commit; then the uploads that it lists are completed. An upload that is gone was
 * delivered, so a consumer may take objects away at any moment.
 */
final class S3Committer implements ReplacingCommitter {
  private final Address folder;
  private final CommitterContext context;
  private final Buckets buckets;
  private final OutputNames names;
  private final HeldFiles held;
  private final Uploads uploads;
  private final Address markPlace;

  /** Whether an earlier process, or an earlier try, may have left uploads behind. */
  private boolean mayHaveLitter = true;

  private record Stored(BucketMark content, String etag) {}

  S3Committer(S3CommitterFactory.Settings settings, CommitterContext context) {
    this.folder = settings.path();
    this.context = context;
    this.buckets = new Buckets(settings, context);
    this.names = new OutputNames(context.pipelineName());
    this.held = new HeldFiles(names, this::listAsCommitted);
    this.uploads = new Uploads(buckets, folder);
    this.markPlace = BucketMark.placeIn(folder, names);
  }

  @Override
  public Optional<Mark> recoverMark() {
    return recover().map(stored -> stored.content().mark());
  }

  @Override
  public Optional<Mark> peekMark() {
    return read().map(stored -> stored.content().mark());
  }

  @Override
  public void commit(Delivery delivery) {
    commit(delivery, Set.of());
  }

  @Override
  public void replace(Delivery delivery) throws IOException {
    commit(delivery, held.find(delivery.txid()).keySet());
  }

  @Override
  public Set<Long> heldTxids() throws IOException {
    return held.txids();
  }

  @Override
  public List<RowFile> readBack(long txid, Path scratchFolder) throws IOException {
    Optional<BucketMark> committed = read().map(Stored::content);
    List<RowFile> files = new ArrayList<>();
    for (Map.Entry<String, OutputNames.Named> each : held.find(txid).entrySet()) {
      Address object = folder.plus(each.getKey());
      Optional<HeadObjectResponse> found = buckets.head(object);
      if (committed.isPresent()
          && committed.get().uploadNames().contains(each.getKey())
          && found.filter(head -> Uploads.isOf(head, committed.get().mark())).isEmpty()) {
        throw new TxnException(
            Fault.PASSING,
            object + " is committed, but cannot be read until a run finishes its delivery",
            "let txn run finish it, and run the same command again");
      } else if (found.isPresent()) {
        RowFile copy =
            each.getValue()
                .at(
                    scratchFolder.resolve(
                        files.size() + "." + each.getValue().encoding().extension()));
        try (InputStream in =
            ObjectInput.pinned(buckets, object, object.toString(), found.get().eTag())
                .openPacked()) {
          Files.copy(in, copy.path(), StandardCopyOption.REPLACE_EXISTING);
        }
        files.add(copy);
      }
    }
    return files;
  }

  @Override
  public void probe() {
    buckets.ask(
        folder,
        s3 ->
            s3.listObjectsV2(
                request -> request.bucket(folder.bucket()).prefix(folder.key()).maxKeys(1)));
  }

  @Override
  public void close() {
    buckets.close();
  }

  private void commit(Delivery delivery, Set<String> superseded) {
    Optional<Stored> before = recover();
    if (!before
        .map(stored -> stored.content().mark())
        .equals(Optional.ofNullable(delivery.expected()))) {
      throw movedOn();
    }
    // Whoever made these expects a mark that is about to be replaced, and so can never commit them.
    List<MultipartUpload> litter =
        mayHaveLitter
            ? tidying(() -> uploads.unfinished(name -> names.parse(name).isPresent()))
                .orElse(List.of())
            : List.of();
    mayHaveLitter = true;
    BucketMark next = upload(delivery, superseded);
    try {
      Stored committed =
          swap(before.map(Stored::etag).orElse(null), next).orElseThrow(this::movedOn);
      if (before.isEmpty() && swap(null, next).isPresent()) {
        context.warn(
            "the store at "
                + folder
                + " ignores conditional writes, so it would not notice a second copy of this"
                + " state");
      }
      carryOut(committed);
    } catch (TxnException e) {
      throw e.fault() != Fault.PASSING
          ? e
          : new TxnException(Fault.OUTCOME_UNKNOWN, e.getMessage(), e.hint(), e);
    }
    litter.forEach(
        upload ->
            tidying(
                () -> {
                  uploads.abort(upload);
                  return true;
                }));
    mayHaveLitter = false;
  }

  private BucketMark upload(Delivery delivery, Set<String> superseded) {
    List<String> visible = names.of(delivery.txid(), delivery.rows().files());
    List<BucketMark.Upload> sent = new ArrayList<>();
    try {
      for (RowFile file : delivery.rows().files()) {
        String name = visible.get(sent.size());
        if (!superseded.contains(name) && buckets.head(folder.plus(name)).isPresent()) {
          throw inTheWay(name);
        }
        sent.add(uploads.send(file, name, delivery.mark(), superseded.contains(name)));
      }
    } catch (IOException e) {
      throw TxnException.of(Fault.PASSING, "cannot read the staged rows", e);
    }
    return new BucketMark(
        delivery.mark(),
        sent,
        superseded.stream().filter(name -> !visible.contains(name)).sorted().toList());
  }

  /** Lists the prefix as it will be once the mark's uploads and deletions are done. */
  private void listAsCommitted(Consumer<String> visitor) {
    Optional<BucketMark> committed = read().map(Stored::content);
    committed.ifPresent(mark -> mark.uploadNames().forEach(visitor));
    Set<String> deleted = Set.copyOf(committed.map(BucketMark::deletions).orElse(List.of()));
    buckets.list(
        folder,
        true,
        object -> {
          String name = object.key().substring(folder.key().length());
          if (!deleted.contains(name)) {
            visitor.accept(name);
          }
        });
  }

  /** The mark, once all that it lists is done. */
  private Optional<Stored> recover() {
    Optional<Stored> found = read();
    if (found.isPresent() && !found.get().content().isCarriedOut()) {
      carryOut(found.get());
      return read();
    }
    return found;
  }

  private Optional<Stored> read() {
    return buckets
        .askUnless(
            markPlace,
            s3 ->
                s3.getObjectAsBytes(
                    request -> request.bucket(markPlace.bucket()).key(markPlace.key())),
            Buckets.status(Buckets.NOT_FOUND))
        .map(
            object ->
                new Stored(
                    BucketMark.parse(object.asByteArray(), markPlace, names),
                    object.response().eTag()));
  }

  private void carryOut(Stored committed) {
    BucketMark content = committed.content();
    if (content.isCarriedOut()) {
      return;
    }
    held.forget();
    // Deletions first, so that a reader never sees a row in both its old and its new place.
    for (String name : content.deletions()) {
      buckets.delete(folder.plus(name));
    }
    for (BucketMark.Upload upload : content.uploads()) {
      if (!uploads.complete(upload)) {
        Optional<HeadObjectResponse> there = buckets.head(folder.plus(upload.name()));
        boolean isOurs = there.filter(object -> Uploads.isOf(object, content.mark())).isPresent();
        if (there.isPresent() && !isOurs && !upload.replaces()) {
          throw inTheWay(upload.name());
        } else if (!isOurs) {
          context.warn(
              folder.plus(upload.name())
                  + " was committed before a crash, and is not there: a consumer has taken it, or a"
                  + " lifecycle rule has aborted its upload. If no consumer has it, run txn replay"
                  + " --txid "
                  + names.parse(upload.name()).orElseThrow().txid());
        }
      }
    }
    // So that the doubt above arises only after a crash. If the mark has moved on, its writer has
    // done all this too.
    swap(committed.etag(), new BucketMark(content.mark(), List.of(), List.of()));
  }

  /**
   * Writes the mark if it has this ETag, or with null if there is none. Otherwise the result is
   * empty.
   */
  private Optional<Stored> swap(@Nullable String etag, BucketMark next) {
    byte[] bytes = next.bytes();
    return buckets
        .askUnless(
            markPlace,
            s3 ->
                s3.putObject(
                    request ->
                        request
                            .bucket(markPlace.bucket())
                            .key(markPlace.key())
                            .ifMatch(etag)
                            .ifNoneMatch(etag == null ? "*" : null)
                            .contentType("application/json")
                            .contentMD5(Uploads.md5Of(ByteBuffer.wrap(bytes))),
                    RequestBody.fromBytes(bytes)),
            Buckets.status(Buckets.CONDITION_FAILED, Buckets.NOT_FOUND))
        .map(written -> new Stored(next, written.eTag()));
  }

  private <T> Optional<T> tidying(Supplier<T> step) {
    try {
      return Optional.of(step.get());
    } catch (TxnException e) {
      context.warn("cannot clear away unfinished uploads: " + e.getMessage());
      return Optional.empty();
    }
  }

  private TxnException inTheWay(String name) {
    return new TxnException(
        Fault.PERMANENT,
        folder.plus(name) + " is in the way, and txn never overwrites an object",
        "move it away, and run the same command again");
  }

  private TxnException movedOn() {
    return Mark.unexpected(markPlace.toString());
  }
}
