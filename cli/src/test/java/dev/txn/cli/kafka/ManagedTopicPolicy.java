package dev.txn.cli.kafka;

import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** For the tests' broker: refuses a new topic that sets its segments' size, as managed ones may. */
public final class ManagedTopicPolicy implements CreateTopicPolicy {
  @Override
  public void validate(RequestMetadata request) {
    if (request.topic().startsWith("txn-mark.") && request.configs().containsKey("segment.bytes")) {
      throw new PolicyViolationException("segment.bytes cannot be set");
    }
  }

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
