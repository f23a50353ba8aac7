package dev.txn.plugins.s3.client;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A place in a bucket, written {@code s3://BUCKET/KEY}. Nothing in it is URL-encoded. */
public record S3Address(String bucket, String key) {
  public static S3Address parse(String text) {
    Matcher match = Pattern.compile("(?s)s3://([\\w.-]{1,255})(?:/(.*))?").matcher(text);
    if (!match.matches()) {
      throw new IllegalArgumentException("an address such as s3://bucket/prefix");
    }
    return new S3Address(match.group(1), requireNonNullElse(match.group(2), ""));
  }

  /** Returns this address as a folder: with a slash at its end, unless it is the whole bucket. */
  public S3Address asFolder() {
    return key.isEmpty() || key.endsWith("/") ? this : withKey(key + "/");
  }

  public S3Address withKey(String otherKey) {
    return new S3Address(bucket, otherKey);
  }

  public S3Address append(String rest) {
    return withKey(key + rest);
  }

  @Override
  public String toString() {
    return "s3://" + bucket + "/" + key;
  }
}
