package dev.txn.cli.shell;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.RealProcess;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In a real terminal, which tmux provides. */
class TerminalIT extends RealProcess {
  private static final String TOTALS = "outputs: {totals: {type: state, key: id}}\n";

  @BeforeEach
  void commitOne() throws IOException {
    assumeInstalled("tmux");
    pipeline(IDS + TOTALS);
    ids("in/1", 41, 42);
    run();
    write("said", "");
  }

  @AfterEach
  void closeTheTerminal() throws Exception {
    shell("[ ! -S tmux ] || tmux -S tmux kill-server || :");
  }

  @Test
  void theShellCompletesColoursRemembersAndHoldsNoLock() throws Exception {
    openShell("");
    type("insp", "Tab", "--tx", "Tab", "l", "Tab", "Enter");
    sees("txn> inspect --txid last\n", "1 of p");
    type("from tot", "Tab", "Enter", "where i", "d > 41;", "Enter");
    sees("txn> from totals\n...> where id > 41;\nid\n42\n(1 row)");
    assertThat(screen("-e")).contains("\033[36mfrom");
    type(
        "select dupl",
        "Tab",
        "from trans",
        "Tab",
        "; select '!!\\d' as a, repeat('x', 500) as b;",
        "Enter");
    sees("select duplicates from transactions", "!!\\d  " + "x".repeat(73) + "…\n");

    ids("in/2", 43);
    finish(start("run")).exits(0);
    type("rewind --to 1", "Tab", "Enter");
    sees("Go ahead? [y/N]");
    type("y", "Enter");
    sees("1 transaction retracted");
    type("C-d");
    sees("ended with 0");

    closeTheTerminal();
    openShell("NO_COLOR=1");
    type("Up", "Up", "Up");
    sees("txn> from totals\n");
    assertThat(screen("-e")).doesNotContain("\033[3");
    assertThat(Files.getPosixFilePermissions(folder.resolve(".local/state/txn")))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
  }

  @Test
  void controlCCancelsAQueryOrALineAndTheShellGoesOn() throws Exception {
    openShell("");
    type("select sum(hash(range)) from range(1000000000000000);", "Enter");
    await(() -> Folders.list(folder.resolve("tmp")).toString().contains("txn-"));
    type("C-c");
    sees("stopped on request");
    type("select 'dropped", "Enter");
    sees("...>");
    type("C-c");
    await(() -> screen("").strip().endsWith("txn>"));
    type("select 6 * 7 as answer;", "Enter");
    sees("answer\n    42");
    assertThat(folder.resolve("tmp")).isEmptyDirectory();

    ProcessHandle.of(Long.parseLong(Files.readString(folder.resolve("pid")).strip()))
        .orElseThrow()
        .destroy();
    sees("ended with 0");
  }

  @Test
  void controlCAtAQuestionChangesNothing() throws Exception {
    open("trap : INT; sh " + LAUNCHER + " rewind --to 0; echo ended with $?; exec cat");
    sees("Go ahead? [y/N]");
    type("C-c");
    sees("ended with 3");
    assertThat(query("select count(*) from totals")).containsExactly("2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"fpath=($PWD $fpath); compinit -u", "compinit -u; . ./_txn"})
  void zshCompletes(String setUp) throws Exception {
    assumeInstalled("zsh");
    write("_txn", txn("completion", "zsh").exits(0).out());
    write(".zshrc", "PS1='zsh> '; autoload compinit; " + setUp);
    open("exec zsh -d");
    sees("zsh>");
    type("txn repl", "Tab", "--dry", "Tab", "pipe", "Tab");
    sees("txn replay --dry-run pipeline.yaml");
  }

  private void openShell(String variables) throws Exception {
    Files.createDirectories(folder.resolve("tmp"));
    open(
        "trap : INT; "
            + variables
            + " TXN_JAVA_OPTS=-Djava.io.tmpdir=tmp sh -c 'echo $$ >pid; exec sh "
            + LAUNCHER
            + " shell'; echo ended with $?; exec cat");
    sees("txn>");
  }

  private void open(String script) throws Exception {
    write("terminal.sh", script);
    shell(
        "rm -f tmux; env -i PATH=\"$PATH\" HOME=\"$PWD\" LC_ALL=C.UTF-8 JAVA_HOME='"
            + System.getProperty("java.home")
            + "' tmux -f /dev/null -S tmux new-session -d -x 80 -y 100 sh terminal.sh >/dev/null"
            + " 2>&1");
  }

  private void type(String... keys) throws Exception {
    for (String key : keys) {
      // tmux takes a last semicolon for the end of its own command.
      assertThat(
              new ProcessBuilder(
                      "tmux", "-S", "tmux", "send-keys", "--", key.replaceFirst(";$", "\\\\;"))
                  .directory(folder.toFile())
                  .start()
                  .waitFor())
          .isZero();
    }
  }

  private String screen(String flags) throws Exception {
    shell("tmux -S tmux capture-pane -p " + flags + " >said");
    return Files.readString(folder.resolve("said"));
  }

  private void sees(String... parts) throws Exception {
    await(() -> Stream.of(parts).allMatch(screen("")::contains));
  }
}
