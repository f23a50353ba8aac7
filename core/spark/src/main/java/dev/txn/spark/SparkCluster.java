package dev.txn.spark;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.SharedFolder;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.RejectLimit;
import dev.txn.engine.pipeline.RemoteConfig;
import dev.txn.engine.process.Processor;
import dev.txn.engine.process.local.LocalProcessor;
import dev.txn.engine.process.local.ProcessorFactory;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.support.Durations;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Folders;
import dev.txn.engine.support.StoppedException;
import dev.txn.engine.support.Ticker;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Starts a Spark application, and creates the processor that runs a pipeline's attempts on it. A
 * trial task must succeed on an executor before any state is touched.
 */
public final class SparkCluster implements ProcessorFactory, AutoCloseable {
  /**
   * The default for {@code max_pending}. It is fixed, since a cluster's size changes, and surplus
   * tasks only wait in Spark's queue.
   */
  private static final int USUAL_PENDING = 32;

  private static final int MILLIS_TO_CONNECT = 5000;
  private static final String AWS_VARIABLES =
      "AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|(DEFAULT_)?REGION|ENDPOINT_URL(_S3)?|EC2_METADATA_DISABLED)";

  private final Pipeline pipeline;
  private final CommandContext host;
  private final SparkSubmitProcess submission;

  /**
   * The address of this state's own folder under {@code spark.staging}; null if that is not set.
   */
  private final @Nullable String staging;

  private SparkCluster(Pipeline pipeline, CommandContext host, String master) throws IOException {
    this.pipeline = pipeline;
    this.host = host;
    String owner =
        Json.keyOf(
            List.of(
                pipeline.state().toString(),
                Files.readString(Path.of("/proc/sys/kernel/hostname"))));
    this.staging =
        ClusterObstacles.staging(pipeline)
            .map(address -> address.replaceFirst("/*$", "") + "/txn-" + owner)
            .orElse(null);
    this.submission = new SparkSubmitProcess(master, pipeline, host);
  }

  public static SparkCluster connect(Pipeline pipeline, CommandContext host, String master) {
    SparkCluster cluster = null;
    try {
      requireFit(pipeline, host, master);
      cluster = new SparkCluster(pipeline, host, master);
      cluster.tryAnExecutor();
      return cluster;
    } catch (IOException | RuntimeException e) {
      Optional.ofNullable(cluster).ifPresent(SparkCluster::close);
      throw pipeline.secrets().mask(Failures.classify(e, Fault.PERMANENT));
    }
  }

  @Override
  public Processor place(LocalProcessor local, StagingFolder ofState) throws IOException {
    String address = requireNonNullElse(staging, ofState.root().resolve("spark").toString());
    SharedFolder shared = SharedFolders.open(address, pipeline, host);
    // Remove the files that a killed run has left.
    shared.clear();
    return new SparkProcessor(
        local,
        submission,
        shared,
        (parcels, work) -> dispatch(address, parcels, work),
        host.surroundingsOf(pipeline));
  }

  @Override
  public int usualPending() {
    return USUAL_PENDING;
  }

  @Override
  public void close() {
    submission.close();
  }

  private SparkTaskMessage dispatch(
      @Nullable String address, List<SharedFile> parcels, SparkTaskMessage.@Nullable Work work) {
    Map<String, String> variables = new HashMap<>(pipeline.shipping().variables());
    host.environment()
        .forEach(
            (name, value) -> {
              if (name.matches(AWS_VARIABLES)) {
                variables.put(name, value);
              }
            });
    RejectLimit limit = pipeline.policy().maxRejects();
    return new SparkTaskMessage(
        pipeline.absoluteFile().toString(),
        pipeline.shipping().text(),
        variables,
        limit == null ? null : limit.toString(),
        address,
        parcels,
        work);
  }

  private static void requireFit(Pipeline pipeline, CommandContext host, String master)
      throws IOException {
    List<String> obstacles = ClusterObstacles.obstacles(pipeline, master);
    if (pipeline.transform().dedupe() != null) {
      throw new TxnException(
          Fault.WRONG_USAGE, obstacles.get(0), "run this pipeline without --spark");
    }
    SparkSubmitProcess.sparkHome(host);
    if (ClusterObstacles.staging(pipeline).isEmpty() && !ClusterObstacles.isOnThisMachine(master)) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          master + " is not on this machine, so its executors need a way to send rows back",
          "name a folder that every machine has mounted, or an s3:// prefix, as in \"spark:"
              + " {staging: /mnt/shared/txn}\"");
    }
    requireListening(master);
    List<String> withheld =
        host.environment().entrySet().stream()
            .filter(
                variable ->
                    !pipeline.secrets().mask(variable.getValue()).equals(variable.getValue()))
            .map(Map.Entry::getKey)
            .filter(
                name ->
                    !pipeline.shipping().variables().containsKey(name)
                        && !name.matches(AWS_VARIABLES))
            .sorted()
            .toList();
    if (!withheld.isEmpty()
        && !pipeline.source().emitter().localPaths(pipeline.folder()).isEmpty()) {
      host.listener()
          .warning(
              "on Spark, the emitter's program does not get " + String.join(", ", withheld),
              "it gets the variables that the pipeline file names, as in command: [env,"
                  + " \"NAME=${NAME}\", ...]");
    }
    obstacles.forEach(obstacle -> host.listener().warning(pipeline.secrets().mask(obstacle), null));
  }

  // Fails fast if the master is unreachable. Spark would try for a minute, and then not say why it
  // failed.
  private static void requireListening(String master) {
    IOException failure = null;
    for (InetSocketAddress address : ClusterObstacles.addressesOf(master)) {
      try (Socket socket = new Socket()) {
        socket.connect(address, MILLIS_TO_CONNECT);
        return;
      } catch (IOException e) {
        failure = e;
      }
    }
    if (failure != null) {
      throw new TxnException(
          Fault.PERMANENT,
          "cannot reach "
              + master
              + ": "
              + (failure instanceof UnknownHostException
                  ? "the host is unknown"
                  : failure.getMessage()),
          "nothing was changed; check the address, and that the master is up",
          failure);
    }
  }

  /** Has an executor load txn and the pipeline, and send a file back through the shared folder. */
  private void tryAnExecutor() throws IOException {
    if (staging == null) {
      await(dispatch(null, List.of(), null));
      return;
    }
    Path folder = Files.createTempDirectory("txn-");
    try (SharedFolder shared = SharedFolders.open(staging, pipeline, host)) {
      shared.create();
      Files.writeString(folder.resolve("probe"), "probe");
      List<SharedFile> sent = SharedFile.sendAll(folder, path -> true, shared);
      for (SharedFile parcel : await(dispatch(staging, sent, null)).parcels()) {
        parcel.receive(shared, folder.resolve("back"));
        shared.delete(parcel.name());
      }
      shared.delete(sent.get(0).name());
    } finally {
      Folders.delete(folder);
    }
  }

  private SparkTaskMessage.Reply await(SparkTaskMessage trial) {
    Duration patience =
        requireNonNullElse(pipeline.shipping().spark(), RemoteConfig.Spark.DEFAULT).timeout();
    CompletableFuture<SparkTaskMessage.Reply> pending =
        submission.start("trying an executor", trial);
    for (Duration end = Ticker.SYSTEM.elapsed().plus(patience);
        !pending.isDone();
        Ticker.SYSTEM.sleep(Duration.ofMillis(20))) {
      if (host.stopRequested().getAsBoolean()) {
        throw new StoppedException();
      } else if (Ticker.SYSTEM.elapsed().compareTo(end) > 0) {
        throw new TxnException(
            Fault.PERMANENT,
            "no executor has run a task within "
                + Durations.format(patience)
                + submission.complaint(),
            "nothing was changed. See that the cluster has free cores and memory and the same"
                + " Spark, or raise spark.timeout");
      }
    }
    SparkTaskMessage.Reply reply = SparkProcessor.replyOf(pending);
    if (reply.failure() != null) {
      throw new TxnException(
          Fault.PERMANENT,
          "an executor cannot run the pipeline: " + reply.failure().message(),
          "nothing was changed. Executors need this machine's architecture, and to read and write"
              + " spark.staging",
          reply.failure().thrown());
    }
    return reply;
  }
}
