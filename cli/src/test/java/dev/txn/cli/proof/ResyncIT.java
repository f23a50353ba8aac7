package dev.txn.cli.proof;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import dev.txn.cli.RealProcess;
import java.sql.Connection;
import org.junit.jupiter.api.Test;

class ResyncIT extends RealProcess {
  @Test
  void aKillBeforePrepareLeavesARunOfNewRowsOnly() throws Exception {
    Db db = Db.create(Db.Kind.POSTGRES, folder);
    db.execute("create table orders (id int primary key)", "insert into orders values (1), (2)");
    pipeline(
        "coordinator: {"
            + db.login()
            + ", tables: [orders], cursor: id}\n"
            + "emitter: {type: jdbc}\n"
            + "outputs:\n"
            + "  kept: {type: state, key: [id]}\n");
    run();
    db.execute("delete from orders where id = 1", "insert into orders values (3)");
    try (Connection blocker = db.connect()) {
      blocker.setAutoCommit(false);
      Db.execute(blocker, "lock table orders");
      Process resync = start("resync", "--yes");
      await(() -> ofTransactions("status").contains("planned"));
      assertThat(resync.destroyForcibly().waitFor()).isEqualTo(137);
    }
    assertThat(run().says("transaction 2 committed: 1 record").out()).doesNotContain("resync");
    txn("verify", "--source").exits(3).says("extra: id = 1");
    txn("resync", "--yes").exits(0);
    assertThat(query("from kept order by id")).containsExactly("2", "3");
  }
}
