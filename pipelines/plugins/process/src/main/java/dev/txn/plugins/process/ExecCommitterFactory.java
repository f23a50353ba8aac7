package dev.txn.plugins.process;

import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.RowFile;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The committer {@code exec}. It stores no mark, so a delivery may be repeated, with the same
 * idempotency key.
 */
@Plugin(name = "exec", summary = "Gives each transaction's rows to a program, at least once.")
public final class ExecCommitterFactory implements CommitterFactory<ExecCommitterFactory.Settings> {
  /** The program, and what it reads. */
  public record Settings(
      @Doc("The program and its arguments, as in [sh, load.sh].") List<String> command,
      @Doc("The format of its standard input: jsonl, csv or parquet.") @Default("jsonl")
          Encoding format) {
    public Settings {
      ProgramCommand.requireWellFormed(command);
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Encoding staging(Settings settings) {
    return settings.format();
  }

  @Override
  public Optional<String> destination(Settings settings) {
    // Name only the program, since its arguments may hold a password.
    return Optional.of("the program " + settings.command().get(0));
  }

  @Override
  public boolean isExclusive() {
    return false;
  }

  @Override
  public Committer create(Settings settings, CommitterContext context) {
    ProgramCommand command = new ProgramCommand(settings.command(), context);
    return new Committer() {
      @Override
      public void commit(Delivery delivery) throws IOException {
        for (RowFile file : delivery.rows().files()) {
          ProcessTree tree =
              command.start(
                  command
                      .builder(
                          Map.of(
                              "TXN_TXID",
                              Long.toString(delivery.txid()),
                              "TXN_IDEMPOTENCY_KEY",
                              delivery.mark().delivery().toString(),
                              "TXN_ROWS",
                              Long.toString(delivery.rows().count())))
                      .redirectInput(file.path().toFile())
                      .redirectErrorStream(true));
          try {
            tree.awaitSuccess(context.timeout());
          } catch (IOException | TxnException e) {
            tree.terminate();
            throw e;
          }
        }
      }

      @Override
      public void probe() {
        command.requireExecutable();
      }
    };
  }
}
