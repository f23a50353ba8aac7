import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.apache.storm.Config;
import org.apache.storm.DaemonConfig;
import org.apache.storm.LocalCluster;
import org.apache.storm.shade.org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.trident.Stream;
import org.apache.storm.trident.TridentTopology;
import org.apache.storm.trident.operation.BaseFilter;
import org.apache.storm.trident.operation.BaseFunction;
import org.apache.storm.trident.operation.CombinerAggregator;
import org.apache.storm.trident.operation.TridentCollector;
import org.apache.storm.trident.spout.ITridentSpout;
import org.apache.storm.trident.state.BaseStateUpdater;
import org.apache.storm.trident.state.State;
import org.apache.storm.trident.state.StateFactory;
import org.apache.storm.trident.testing.MemoryMapState;
import org.apache.storm.trident.topology.TransactionAttempt;
import org.apache.storm.trident.tuple.TridentTuple;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;

/** Args: WORKLOAD INPUT_DIR WORK_DIR. Tuning: -Dparallelism, -Dpending, -Dinterval (ms). */
public class StormPeer {
  static final ObjectMapper JSON = new ObjectMapper();
  static final CountDownLatch DONE = new CountDownLatch(1);
  static final List<Long> COMMITS = new CopyOnWriteArrayList<>();
  static final List<MemoryMapState<?>> TOTALS = new CopyOnWriteArrayList<>();

  /** The fields that the jobs use. */
  @JsonIgnoreProperties(ignoreUnknown = true)
  public static class Event {
    public long id;
    public long cents;
    public String ts;

    @com.fasterxml.jackson.annotation.JsonProperty("user_id")
    public String user;

    public String kind;
  }

  public static void main(String[] a) throws Exception {
    String workload = a[0];
    String out = a[2] + "/out";
    Files.createDirectories(Path.of(out));
    List<String> files =
        Arrays.stream(new File(a[1]).listFiles()).map(File::getPath).sorted().toList();
    int parallelism = Integer.getInteger("parallelism", 1);

    TridentTopology topology = new TridentTopology();
    Stream events =
        topology
            .newStream("events", new FileSpout(files, workload.equals("tiny") ? 1 : 5))
            .shuffle()
            .each(
                new Fields("file"),
                new ReadEvents(),
                new Fields("id", "ts", "user_id", "kind", "cents"))
            .parallelismHint(parallelism);
    if (workload.equals("totals")) {
      StateFactory memory = new MemoryMapState.Factory();
      StateFactory kept =
          (c, m, i, n) -> {
            State s = memory.makeState(c, m, i, n);
            TOTALS.add((MemoryMapState<?>) s);
            return s;
          };
      events
          .groupBy(new Fields("user_id"))
          .persistentAggregate(kept, new Fields("cents"), new CountAndSum(), new Fields("total"));
    } else {
      StateFactory sink = (c, m, i, n) -> new FileSink(out, i);
      events
          .filter(new Fields("kind"), new Purchases())
          .partitionPersist(sink, new Fields("id", "ts", "user_id", "cents"), new WriteRows());
    }

    submit(topology, a[2]);
    DONE.await();

    if (!TOTALS.isEmpty()) {
      dumpTotals(out);
    }
    System.out.printf(
        "batches=%d first_to_last_commit_ms=%d%n",
        COMMITS.size(), COMMITS.isEmpty() ? 0 : COMMITS.get(COMMITS.size() - 1) - COMMITS.get(0));
    Runtime.getRuntime().halt(0); // All is committed: skip LocalCluster's shutdown.
  }

  static void submit(TridentTopology topology, String work) throws Exception {
    // LocalCluster's own ZooKeeper binds every interface and forgets txids at exit; this one does
    // neither.
    File zkDir = new File(work, "zk");
    ServerCnxnFactory zk = new NIOServerCnxnFactory();
    zk.configure(new InetSocketAddress("127.0.0.1", 0), 0);
    zk.startup(new ZooKeeperServer(zkDir, zkDir, 2000));
    LocalCluster cluster =
        new LocalCluster.Builder()
            .withSupervisors(1)
            .withPortsPerSupervisor(1)
            .withDaemonConf(
                Map.of(
                    Config.STORM_ZOOKEEPER_SERVERS,
                    List.of("127.0.0.1"),
                    Config.STORM_ZOOKEEPER_PORT,
                    zk.getLocalPort(),
                    Config.STORM_ZOOKEEPER_ROOT,
                    "/storm-" + UUID.randomUUID(),
                    Config.STORM_LOCAL_HOSTNAME,
                    "localhost",
                    DaemonConfig.NIMBUS_MONITOR_FREQ_SECS,
                    1,
                    DaemonConfig.SUPERVISOR_MONITOR_FREQUENCY_SECS,
                    1))
            .build();
    Config conf = new Config();
    conf.setMaxSpoutPending(Integer.getInteger("pending", 1));
    conf.setMessageTimeoutSecs(120);
    conf.put(Config.TOPOLOGY_DISABLE_LOADAWARE_MESSAGING, true); // Plain round-robin of files.
    conf.put(Config.TOPOLOGY_TRIDENT_BATCH_EMIT_INTERVAL_MILLIS, Integer.getInteger("interval", 1));
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (t, e) -> {
              e.printStackTrace();
              Runtime.getRuntime().halt(1);
            });
    cluster.submitTopology("peer", conf, topology.build());
  }

  static void dumpTotals(String out) throws IOException {
    try (Writer w = Files.newBufferedWriter(Path.of(out, "totals.json"))) {
      for (MemoryMapState<?> state : TOTALS) {
        for (Iterator<List<Object>> it = state.getTuples(); it.hasNext(); ) {
          List<Object> row = it.next();
          long[] t = (long[]) row.get(1);
          w.write(
              "{\"user_id\":\"" + row.get(0) + "\",\"n\":" + t[0] + ",\"cents\":" + t[1] + "}\n");
        }
      }
    }
  }

  /** Transactional: a txid always means the same slice of the sorted file list. */
  record FileSpout(List<String> files, int perBatch) implements ITridentSpout<Integer> {
    public BatchCoordinator<Integer> getCoordinator(
        String id, Map<String, Object> conf, TopologyContext ctx) {
      long last = (files.size() + perBatch - 1) / perBatch;
      return new BatchCoordinator<>() {
        long started;

        public Integer initializeTransaction(long txid, Integer previous, Integer current) {
          return (int) (txid - 1) * perBatch;
        }

        public boolean isReady(long txid) {
          if (txid <= last) {
            if (started == 0) {
              started = txid;
            }
            return true;
          }
          if (started == 0 || COMMITS.size() > last - started) {
            DONE.countDown();
          }
          return false;
        }

        public void success(long txid) {
          COMMITS.add(System.currentTimeMillis());
        }

        public void close() {}
      };
    }

    public Emitter<Integer> getEmitter(String id, Map<String, Object> conf, TopologyContext ctx) {
      return new Emitter<>() {
        public void emitBatch(TransactionAttempt tx, Integer first, TridentCollector out) {
          for (int i = first; i < Math.min(first + perBatch, files.size()); i++) {
            out.emit(new Values(files.get(i)));
          }
        }

        public void success(TransactionAttempt tx) {}

        public void close() {}
      };
    }

    public Map<String, Object> getComponentConfiguration() {
      return null;
    }

    public Fields getOutputFields() {
      return new Fields("file");
    }
  }

  /** Parsing here, not in the spout, spares each row a queue hop between executors. */
  static class ReadEvents extends BaseFunction {
    public void execute(TridentTuple t, TridentCollector out) {
      try (MappingIterator<Event> it =
          JSON.readerFor(Event.class).readValues(new File(t.getString(0)))) {
        it.forEachRemaining(e -> out.emit(new Values(e.id, e.ts, e.user, e.kind, e.cents)));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  static class Purchases extends BaseFilter {
    public boolean isKeep(TridentTuple t) {
      return "purchase".equals(t.getString(0));
    }
  }

  static class CountAndSum implements CombinerAggregator<long[]> {
    public long[] init(TridentTuple t) {
      return new long[] {1, t.getLong(0)};
    }

    public long[] combine(long[] x, long[] y) {
      return new long[] {x[0] + y[0], x[1] + y[1]};
    }

    public long[] zero() {
      return new long[2];
    }
  }

  /** One file per txid and partition: written aside, fsynced, renamed. A replay overwrites it. */
  static class FileSink implements State {
    final String dir;
    final int partition;
    final ByteArrayOutputStream rows = new ByteArrayOutputStream();

    FileSink(String dir, int partition) {
      this.dir = dir;
      this.partition = partition;
    }

    public void beginCommit(Long txid) {
      rows.reset();
    }

    public void commit(Long txid) {
      if (rows.size() == 0) {
        return;
      }
      Path tmp = Path.of(dir, ".tmp-" + partition);
      try (FileOutputStream f = new FileOutputStream(tmp.toFile())) {
        rows.writeTo(f);
        f.getFD().sync();
        Files.move(
            tmp,
            Path.of(dir, "part-" + txid + "-" + partition + ".json"),
            StandardCopyOption.ATOMIC_MOVE);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  static class WriteRows extends BaseStateUpdater<FileSink> {
    public void updateState(FileSink sink, List<TridentTuple> tuples, TridentCollector out) {
      try (JsonGenerator g = JSON.createGenerator(sink.rows).setRootValueSeparator(null)) {
        for (TridentTuple t : tuples) {
          g.writeStartObject();
          g.writeNumberField("id", t.getLong(0));
          g.writeStringField("ts", t.getString(1));
          g.writeStringField("user_id", t.getString(2));
          g.writeNumberField("cents", t.getLong(3));
          g.writeEndObject();
          g.writeRaw('\n');
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
