import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.sum;

import java.time.Instant;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Args: WORKLOAD INPUT_DIR WORK_DIR. Settings are in contenders.py. "dump" exports the state of
 * totals for checking.
 */
public class SparkPeer {
  public static void main(String[] a) throws Exception {
    String workload = a[0];
    String out = a[2] + "/out";
    String checkpoint = a[2] + "/checkpoint";
    SparkSession spark = SparkSession.builder().appName("peer").getOrCreate();
    if (workload.equals("dump")) {
      Dataset<Row> state =
          spark.read().format("statestore").load(checkpoint).select("key.user_id", "value.*");
      state.toDF("user_id", "n", "cents").write().mode("overwrite").json(out);
      spark.stop();
      return;
    }
    Dataset<Row> events =
        spark
            .readStream()
            .schema("id LONG, ts STRING, user_id STRING, kind STRING, cents LONG")
            .option("maxFilesPerTrigger", workload.equals("tiny") ? 1 : 5)
            .json(a[1]);
    DataStreamWriter<Row> writer =
        workload.equals("totals")
            ? events
                .groupBy("user_id")
                .agg(count("*"), sum("cents"))
                .writeStream()
                .outputMode("update")
                .format("noop")
            : events
                .where("kind = 'purchase'")
                .select("id", "ts", "user_id", "cents")
                .writeStream()
                .format("json")
                .option("path", out);
    StreamingQuery query =
        writer.option("checkpointLocation", checkpoint).trigger(Trigger.AvailableNow()).start();
    query.awaitTermination();
    long[] commits =
        java.util.Arrays.stream(query.recentProgress())
            .filter(p -> p.numInputRows() > 0)
            .mapToLong(p -> Instant.parse(p.timestamp()).toEpochMilli() + p.batchDuration())
            .toArray();
    System.out.printf(
        "batches=%d first_to_last_commit_ms=%d%n",
        commits.length, commits.length == 0 ? 0 : commits[commits.length - 1] - commits[0]);
    spark.stop();
  }
}
