package dev.txn.cli.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.cli.RealProcess;
import dev.txn.cli.Server;
import java.net.URI;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A test with a real store, which is started once, and a bucket of its own. */
public abstract class WithS3 extends RealProcess {
  public static final int PORT = Server.freePort();
  public static final String ENDPOINT = "http://127.0.0.1:" + PORT;
  public static final String SECRET = "s3-secret-for-tests";

  static Server store;
  static S3Client s3;

  public final String bucket = "b-" + UUID.randomUUID();

  @BeforeEach
  void startTheStore() throws Exception {
    String weed = System.getenv("TXN_TEST_WEED");
    Assumptions.assumeTrue(weed != null, "scripts/test has not installed SeaweedFS");
    if (store == null) {
      s3 =
          S3Client.builder()
              .endpointOverride(URI.create(ENDPOINT))
              .forcePathStyle(true)
              .region(Region.US_EAST_1)
              .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
              .credentialsProvider(
                  StaticCredentialsProvider.create(AwsBasicCredentials.create("tester", SECRET)))
              .build();
      Server started = new Server();
      Files.writeString(
          started.home.resolve("users.json"),
          "{'identities': [{'name': 't', 'credentials': [{'accessKey': 'tester', 'secretKey': '%s'}], 'actions': ['Admin']}]}"
              .formatted(SECRET)
              .replace('\'', '"'));
      List<String> command = new ArrayList<>(List.of(weed));
      command.addAll(
          List.of(
              ("server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false"
                      + " -master.volumeSizeLimitMB=128 -volume.max=500 -master.electionTimeout=1s"
                      + " -filer.localSocket=filer.socket -s3 -s3.config=users.json"
                      + " -s3.localSocket=s3.socket -s3.port.iceberg=0 -s3.port="
                      + PORT)
                  .split(" ")));
      Stream.of(
              "master.port",
              "master.port.grpc",
              "volume.port",
              "volume.port.grpc",
              "filer.port",
              "filer.port.grpc",
              "s3.port.grpc")
          .forEach(port -> command.add("-" + port + "=" + Server.freePort()));
      started.start(command, WithS3::takesObjects);
      store = started;
    }
    s3.createBucket(request -> request.bucket(bucket));
    environment.putAll(
        Map.of(
            "AWS_ACCESS_KEY_ID",
            "tester",
            "AWS_SECRET_ACCESS_KEY",
            SECRET,
            "AWS_EC2_METADATA_DISABLED",
            "true"));
  }

  private static boolean takesObjects() {
    try {
      if (s3.listBuckets().buckets().isEmpty()) {
        s3.createBucket(request -> request.bucket("probe"));
      }
      s3.putObject(
          request -> request.bucket("probe").key("probe"), RequestBody.fromString("probe"));
      return true;
    } catch (SdkException e) {
      return false;
    }
  }

  /** The settings for a place in the bucket, for the inside of braces. */
  public String at(String key) {
    return "type: files, endpoint: '" + ENDPOINT + "', path: 's3://" + bucket + "/" + key + "'";
  }

  public String reading(String key, String settings) {
    return "name: p\nretry: {attempts: 2, backoff: 1ms}\ncoordinator: {"
        + at(key)
        + ", "
        + settings
        + "}\nemitter: {type: jsonl, columns: {id: bigint}}\n";
  }

  public String writing(String key, String settings) {
    return "outputs:\n  out: {" + at(key) + ", " + settings + "}\n";
  }

  public void put(String key, byte[] content) {
    s3.putObject(request -> request.bucket(bucket).key(key), RequestBody.fromBytes(content));
  }

  public void put(String key, long id) {
    put(key, ("{\"id\":" + id + "}\n").getBytes(UTF_8));
  }

  public void delete(String key) {
    s3.deleteObject(request -> request.bucket(bucket).key(key));
  }

  public String get(String key) {
    return s3.getObjectAsBytes(request -> request.bucket(bucket).key(key)).asUtf8String();
  }

  /** The visible ones, in name order. */
  public List<String> keysIn(String prefix) {
    return s3
        .listObjectsV2Paginator(request -> request.bucket(bucket).prefix(prefix))
        .contents()
        .stream()
        .map(S3Object::key)
        .filter(key -> !key.contains(".txn-") && !key.endsWith("/"))
        .sorted()
        .toList();
  }

  List<Long> idsUnder(String prefix) {
    return keysIn(prefix).stream()
        .flatMap(key -> get(key).lines())
        .map(line -> parse(line).get("id").asLong())
        .toList();
  }
}
