package dev.txn.plugins.s3.client;

import dev.txn.api.settings.SettingException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings for connecting to an S3 store. Credentials come from the AWS SDK's provider chain.
 */
public interface S3ConnectionSettings {
  String ENDPOINT_DOC = "The URL of a store other than Amazon's.";
  String REGION_DOC = "The bucket's region, if AWS_REGION and the profile do not give it.";
  String TIMEOUT_DOC = "How long the store may be silent.";

  @Nullable String endpoint();

  @Nullable String region();

  Duration timeout();

  /** Rejects a malformed endpoint or region. The constructors of the settings records call this. */
  static void requireWellFormed(@Nullable String endpoint, @Nullable String region) {
    if (endpoint != null
        && !endpoint.matches("https?://([\\w.-]+|\\[[\\p{XDigit}:]+])(:\\d{1,5})?(/[\\w./-]*)?")) {
      throw new SettingException(
          "endpoint",
          "\"endpoint\", or AWS_ENDPOINT_URL, must be a URL such as https://HOST:PORT",
          "credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    } else if (region != null && !region.matches("[\\w-]+")) {
      throw new SettingException(
          "region", "there is no region \"" + region + "\"", "write it as in eu-central-1");
    }
  }
}
