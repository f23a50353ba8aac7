package dev.txn.engine.process.local;

import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.process.input.KeptBatch;
import dev.txn.engine.process.input.RecordCutter;
import dev.txn.engine.process.input.RowEncoder;
import dev.txn.engine.rows.ChunkWriter;
import dev.txn.engine.rows.ErasedRecords;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Takes the erased records out of one stream's kept input, before it is sealed. */
record KeptRedactor(AttemptScope scope, StreamTask task, KeptBatch kept, List<Column> columns) {
  /** Returns false if some cannot be taken out, so that the input must not be kept. */
  boolean redact(ErasedRecords erased) throws IOException {
    for (int i = 0; i < kept.size(); i++) {
      List<ErasedRecords.Found> found = erased.part(i).found();
      if (!found.isEmpty() && kept.hasRows(i)) {
        Set<Long> ordinals =
            found.stream().map(ErasedRecords.Found::ordinal).collect(Collectors.toSet());
        kept.redact(i, (in, out) -> RowEncoder.copyWithout(ordinals, in, out));
      } else if (!found.isEmpty() && !redactText(i, erased.part(i))) {
        return false;
      }
    }
    return !erased.hasAnyInParquet();
  }

  private boolean redactText(int index, ErasedRecords.Part before) throws IOException {
    Path plain = task.request().folder().resolve("input-to-cut");
    try (InputStream in = kept.copyOf(index).open();
        FileChannel file =
            FileChannel.open(
                plain,
                StandardOpenOption.CREATE_NEW,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
      if (in.transferTo(Channels.newOutputStream(file)) > Integer.MAX_VALUE) {
        return false;
      }
      kept.redact(
          index,
          (old, out) ->
              RecordCutter.cut(
                  file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()), before.found(), out));
    }
    ErasedRecords after = new ErasedRecords(scope.erasures(), task.batch().name(), columns);
    after.startPart();
    ChunkWriter nowhere = BatchDecoder.discarding(task, columns, "");
    nowhere.leaveOut(after);
    try (InputStream in = kept.copyOf(index).open()) {
      BatchDecoder.decode(task.pipeline(), kept.copyOf(index), in, nowhere);
    } catch (TxnException | IOException isNotText) {
      return false;
    }
    return before.isCleanIn(after.part(0));
  }
}
