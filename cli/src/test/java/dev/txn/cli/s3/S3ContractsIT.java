package dev.txn.cli.s3;

import dev.txn.testkit.CompleteBatchContract;
import dev.txn.testkit.MarkContract;
import dev.txn.testkit.RepairContract;
import dev.txn.testkit.SourceContract;
import dev.txn.testkit.TemplateContract;
import java.util.List;

class S3ContractsIT extends WithS3
    implements SourceContract,
        MarkContract,
        RepairContract,
        CompleteBatchContract,
        TemplateContract {
  @Override
  public List<Long> fill() {
    List<Long> ids = List.of(1L, 2L, 3L);
    ids.forEach(id -> put("in/" + id, id));
    return ids;
  }

  @Override
  public String source() {
    return "coordinator: {" + at("in") + ", batch_files: 2}\nemitter: {type: jsonl}";
  }

  @Override
  public String output() {
    return at("out").replace(", ", "\n");
  }

  @Override
  public List<Long> held() {
    return idsUnder("out");
  }

  @Override
  public String template() {
    return at("out/{stream}").replace(", ", "\n");
  }

  @Override
  public List<Long> held(String stream) {
    return idsUnder("out/" + stream + "/");
  }
}
