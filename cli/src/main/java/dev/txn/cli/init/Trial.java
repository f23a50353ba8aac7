package dev.txn.cli.init;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.txn.engine.operation.inspect.Preview;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.process.local.ColumnSampler;
import dev.txn.engine.process.local.SampleListener;
import dev.txn.engine.process.local.SampleListener.Sampled;
import dev.txn.engine.rows.ColumnGuesser;
import dev.txn.engine.yaml.PipelineFile;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What reading a sample with one draft gave.
 *
 * @param records the first records, good and bad
 * @param head the first bytes of the first input that has any
 * @param sources the inputs that were opened, in order
 */
record Trial(
    PipelineDraft draft,
    ColumnSampler.Sample sample,
    List<Sampled> records,
    ByteBuffer head,
    List<String> sources) {
  /** Bounds the memory of a sample of very wide records. */
  private static final int MAX_VALUES = 1_000_000;

  static Trial of(PipelineDraft draft, CommandContext context) {
    Recorder recorder = new Recorder();
    return new Trial(
        draft,
        sample(draft, context, recorder),
        recorder.records,
        ByteBuffer.wrap(recorder.head),
        recorder.sources);
  }

  static ColumnSampler.Sample sample(
      PipelineDraft draft, CommandContext context, SampleListener listener) {
    return Preview.sample(
        new PipelineFile(context.workingFolder(), Init.FILE, Map.of(), draft.toSamplingYaml())
            .load(context.plugins(), context.defaultOutput()),
        context,
        listener);
  }

  boolean readsMostRecords() {
    return sample.good() > 0 && sample.good() >= sample.bad() && !sample.columns().isEmpty();
  }

  /** The first lines of the first input, for patterns that look only at ASCII. */
  List<String> firstLines() {
    return ISO_8859_1
        .decode(head.duplicate())
        .toString()
        .lines()
        .limit(ColumnGuesser.SAMPLE_SIZE)
        .toList();
  }

  boolean hasDefect() {
    return sample.firstDefect() != null;
  }

  boolean defectSays(String words) {
    return String.valueOf(sample.firstDefect()).contains(words);
  }

  /** Whether this trial reads more records than the other, or as many with none that is bad. */
  boolean isBetterThan(Trial other) {
    return sample.good() > other.sample.good()
        || (sample.good() > 0 && !hasDefect() && other.hasDefect());
  }

  List<Sampled> goodRecords() {
    return records.stream().filter(each -> each.defect() == null).toList();
  }

  /** Returns this trial as one that has read no record, for a format that fits only by chance. */
  Trial rejected() {
    return new Trial(
        draft,
        new ColumnSampler.Sample(
            List.of(), 0, sample.bad(), sample.firstDefect(), List.of(), List.of()),
        List.of(),
        head,
        sources);
  }

  Trial doubting(String doubt) {
    return new Trial(draft.doubting(doubt), sample, records, head, sources);
  }

  private static final class Recorder implements SampleListener {
    private final List<Sampled> records = new ArrayList<>();
    private final List<String> sources = new ArrayList<>();
    private byte[] head = {};
    private int values;

    @Override
    public void head(String source, byte[] bytes) {
      sources.add(source);
      head = head.length == 0 ? bytes : head;
    }

    @Override
    public boolean accept(Sampled record) {
      records.add(record);
      values += record.fields().size();
      return records.size() < ColumnGuesser.SAMPLE_SIZE && values < MAX_VALUES;
    }
  }
}
