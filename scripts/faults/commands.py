"""The commands that the sweeps strike, each with the world in which it runs."""
import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import upgrade
from api import FromApi, Service
from numbered import Numbered
from remote import logical_postgres
from shop import Database, Exports, Log, Shop
from world import TODAY, World, require

EVERYWHERE = ""
NOWHERE = "^$"
# RocksDB opens and closes its own files alike in every command, so a few commands strike those for all.
BESIDE_ROCKSDB = r"^(?!/state/log(/(?!\d+\.log$)|$))"


def nothing() -> None:
    pass


@dataclass(frozen=True)
class Command:
    """After a fault at a path that matches `strikes`, `meanwhile` checks what a reader sees. Once the command has succeeded, `check` does."""

    world: World
    words: list[str]
    check: Callable[[], object]
    meanwhile: Callable[[], object] = nothing
    strikes: str = BESIDE_ROCKSDB
    faults: tuple[str, ...] = ("kill", "power cut", "EIO", "ENOSPC")
    # Whether it runs as if each folder were on a disk of its own, where no file can be linked.
    apart: bool = False
    gone_for_good: str = NOWHERE
    # The exit codes with which it may report a failed write or sync.
    failures: tuple[int, ...] = (1,)


def run(world: World, *flags: str) -> Command:
    return Command(world, ["run", *flags], world.check_whole, world.check_beginning)


def having_read(world: Numbered | Shop, read: int, unread: int = 0, factor: int = 1) -> None:
    """Leaves the world with batches that it has read and others that wait, and then with other SQL."""
    world.create()
    world.add(read)
    if read:
        world.txn("run")
    world.add(unread)
    world.factor = factor
    world.define()


def numbered(root: Path, source: str, read: int, unread: int = 0, factor: int = 1) -> Numbered:
    world = Numbered(root, source, max_pending=1)
    having_read(world, read, unread, factor)
    return world


def leaving(records: int, world: Numbered, *words: str) -> Command:
    return Command(world, list(words), lambda: world.check_whole(records))


def across_disks(root: Path) -> Command:
    # With no totals, whose syncs would stand in for some others.
    world = Numbered(root, "drop", has_totals=False)
    having_read(world, 0, 1)
    return replace(run(world), strikes="^/done", apart=True)


def compact(root: Path) -> Command:
    world = numbered(root, "logs", 3)
    return Command(world, ["compact"], world.check_whole, world.check_no_row_twice)


def backup(root: Path) -> Command:
    world = numbered(root, "logs", 2)

    def drop_unless_whole() -> None:
        """A backup that has its version file claims to be whole."""
        if (root / "backup/txn-state").exists():
            world.check_whole(state="backup")
        shutil.rmtree(root / "backup", ignore_errors=True)

    return Command(world, ["backup", "--to", "backup"], lambda: world.check_whole(state="backup"), drop_unless_whole, EVERYWHERE)


def backup_to_run_from(world: Numbered, strikes: str) -> Command:
    def check() -> None:
        shutil.rmtree(world.root / "state")
        world.txn("restore", "--from", "backup", "--yes")
        world.txn("run")
        world.check_whole()

    return Command(world, ["backup", "--to", "backup"], check, lambda: shutil.rmtree(world.root / "backup", ignore_errors=True), strikes)


def backup_of_killed_run(root: Path) -> Command:
    world = numbered(root, "logs", 1, 1)
    world.kill_in_commit(1)
    return backup_to_run_from(world, "^/backup/staging")


def backup_of_log_alone(root: Path) -> Command:
    # With no kept input, lookups or totals, because the copy of their folders also syncs the name of the backup.
    world = Numbered(root, "logs", has_totals=False, more_settings={"keep": {"input": "0s"}, "lookups": {}})
    having_read(world, 1, 1)
    return backup_to_run_from(world, "^(/backup)?$")


def restore(root: Path) -> Command:
    world = numbered(root, "logs", 2)
    world.txn("backup", "--to", "backup")
    return Command(world, ["restore", "--from", "backup", "--yes"], world.check_whole, strikes=EVERYWHERE)


def run_after_killed_restore(root: Path) -> Command:
    """The restore has moved the old state away, and not yet the new one into its place."""
    world = numbered(root, "logs", 1, 1)
    (root / "state").rename(root / "state.restoring")
    return replace(run(world), strikes="^$|restoring")


def reset(root: Path) -> Command:
    world = numbered(root, "logs", 2)

    def check() -> None:
        world.check_whole(0)
        world.txn("run")
        world.check_whole()
        require(min(world.rows()) == 1, "the txids do not start at 1")

    return Command(world, ["reset", "--yes"], check)


def erase(world: Numbered) -> Command:
    """Erases the last record."""
    return replace(leaving(world.records - 1, world, "erase", "--column", "id", "--value", str(world.records), "--yes"),
                   gone_for_good="^/state/(kept|undo|staging)/")


def erase_partition(root: Path) -> Command:
    world = Numbered(root, "logs", has_totals=False, partitions=("id",))
    having_read(world, 1)
    return replace(erase(world), strikes="^/out")


def erase_after_replays(root: Path) -> Command:
    """Each output has had its rows from another version of the SQL."""
    world = numbered(root, "logs", 1, factor=2)
    world.txn("replay", "--txid", "1", "--output", "totals", "--yes")
    world.more_settings = {"steps": {"rows": "select id, id + id v, id % 2 odd from batch"}}
    world.define()
    world.txn("replay", "--txid", "1", "--output", "files", "--yes")
    return replace(erase(world), strikes="^/state/staging")


def erase_without_input(root: Path) -> Command:
    world = Numbered(root, "logs", max_pending=1, has_totals=False, more_settings={"keep": {"input": "0s"}})
    having_read(world, 2)
    (root / "in/log").write_text("")
    return erase(world)


def replay_by_data(root: Path) -> Command:
    """The later transaction keeps the SQL of its day, and only the first one's file is wrong."""
    world = numbered(root, "logs", 0, 1, factor=3)
    world.txn("run")
    world.factor = 1
    world.define()
    world.add(1)
    world.txn("run")
    return leaving(10, world, "replay", "--where", "id = 1", "--yes")


def follow(root: Path, records: int, factor: int, *repair: str) -> Command:
    """The world has read two transactions of another pipeline, which then has had a repair."""
    world = Numbered(root, "chain", factor=factor, max_pending=1).create()
    upstream = numbered(root / "upstream", "logs", 2)
    world.txn("run")
    upstream.factor = factor
    upstream.define()
    upstream.txn(*repair, "--yes")
    # A run that cannot finish an erasure says so, and goes on.
    return replace(leaving(records, world, "run"), failures=(1, 3) if repair[0] == "erase" else (1,))


def login(root: Path, running: ExitStack, read: int) -> Command:
    world = FromApi(root, "api", has_totals=False, max_pending=1, service=running.enter_context(closing(Service())))
    having_read(world, read, 1)
    return replace(run(world), strikes="/logins")


def expire_input(root: Path) -> Command:
    world = numbered(root, "logs", 1, 1)
    world.more_settings = {"keep": {"input": "1ms"}}
    world.define()
    return replace(run(world), strikes="/kept", gone_for_good="/kept/")


def many_keys(root: Path) -> Command:
    """The log takes so many keys as a table file, just after an unsynced write for the new stream."""
    world = Numbered(root, "logs", has_totals=False, more_outputs={"copy": {"type": "files", "path": "copy/{stream}"}},
                     more_settings={"dedupe": {"key": ["id"]}, "coordinator": {"type": "tail", "path": "in/{stream}", "settle": "0s"}})
    having_read(world, 0, 10_000)

    def check() -> None:
        with (root / "in/log").open("a") as log:
            log.write(world.line(world.records))
        world.txn("run")
        world.check_whole()

    return replace(run(world), check=check, strikes=r"\.sst$|MANIFEST", faults=("kill", "power cut"))


def on_spark(root: Path) -> Command:
    world = Numbered(root, "logs", has_totals=False, more_settings={"spark": {"staging": "shared"}})
    having_read(world, 0, 1)
    # A start of Spark takes as long as ten commands, and the commits are those of any run.
    return replace(run(world, "--spark", "local[1]"), strikes="^/shared|^/state/staging")


def upgrading(root: Path) -> Command:
    """0.1.0 was killed in the middle of a commit."""
    world = Numbered(root, "logs", max_pending=1, program=upgrade.DISTRIBUTION / "bin/txn")
    having_read(world, 2, 2)
    world.kill_in_commit(2)
    release, world.program = replace(world), TODAY
    return Command(world, ["run"], lambda: upgrade.check_repairs(world), lambda: upgrade.check_release(release), EVERYWHERE, ("kill", "power cut"))


def update_test(root: Path) -> Command:
    world = numbered(root, "logs", 0)
    file = root / "pipeline.test.yaml"
    file.write_text("cases:\n  - name: one\n    batches:\n      - - {id: 3}\n    expect:\n      totals:\n        - {name: key-0, n: 9, v: 3}\n")
    return Command(world, ["test", "--update"], lambda: require("n: 1" in file.read_text(), "the test file is not updated"),
                   lambda: require(file.read_text().endswith("v: 3}\n"), "the test file is not whole"))


def shop(world: Shop, read: int, unread: int = 0, factor: int = 1) -> Shop:
    having_read(world, read, unread, factor)
    return world


def lake(root: Path, read: int, unread: int = 0, factor: int = 1) -> Shop:
    return shop(Exports(root, ("lake",), ("orders",)), read, unread, factor)


def repair(world: Shop, *words: str, version: int = -1, without: int | None = None) -> Command:
    return Command(world, [*words, "--yes"], lambda: world.check_whole(version, without))


def erase_replaced_files(root: Path) -> Command:
    """The output keeps the files of the first export, in case the second one is taken back."""
    world = shop(Exports(root, ("files",), ("orders",)), 2)
    return replace(repair(world, "erase", "--column", "id", "--value", "4", without=4), strikes="^/out", gone_for_good="^/out/|/kept/")


def compact_lake(root: Path) -> Command:
    """An upsert has left a second data file, and a file of deletes."""
    world = shop(Database(root, ("lake",), ("orders",)), 1)
    world.add(1)
    world.txn("run")
    return Command(world, ["compact"], world.check_whole, world.check_whole)


def resync(root: Path) -> Command:
    world = Database(root, ("mirror", "current"))
    having_read(world, 2)
    world.hide_changes()
    return replace(repair(world, "resync"), meanwhile=world.check_beginning)


def resync_log(root: Path, running: ExitStack) -> Command:
    world = Log(root, ("files", "current"), ("orders",), server=running.enter_context(logical_postgres()))
    having_read(world, 1, 1)
    world.drop_slot()
    return repair(world, "resync")


def log(root: Path, running: ExitStack, outputs: tuple[str, ...], read: int) -> Command:
    return run(shop(Log(root, outputs, server=running.enter_context(logical_postgres())), read, 2))


Builder = Callable[[Path, ExitStack], Command]
# These are quick to build, and CI strikes a few of their calls.
SHORT: dict[str, Builder] = {
    "first run": lambda root, _: replace(run(numbered(root, "logs", 0, 1)), strikes=EVERYWHERE),
    "later run": lambda root, _: replace(run(numbered(root, "drop", 1, 1), "--metrics", "p.prom"), strikes=EVERYWHERE),
    "first run across disks": lambda root, _: across_disks(root),
    "replay": lambda root, _: leaving(10, numbered(root, "logs", 2, factor=2), "replay", "--txid", "1..", "--yes"),
    "rewind": lambda root, _: leaving(5, numbered(root, "logs", 2), "rewind", "--to", "1", "--yes"),
    "compact": lambda root, _: compact(root),
    "backup": lambda root, _: backup(root),
    "restore": lambda root, _: restore(root),
}
ALL: dict[str, Builder] = {
    "run on Spark": lambda root, _: on_spark(root),
    "upgrade": lambda root, _: upgrading(root),
    "first load of a lake": lambda root, _: run(lake(root, 0, 1)),
    "upserts into a lake": lambda root, _: run(lake(root, 1, 1)),
    "replay in a lake": lambda root, _: repair(lake(root, 2, factor=2), "replay", "--txid", "2"),
    "rewind in a lake": lambda root, _: repair(lake(root, 2), "rewind", "--to", "1", version=1),
    "compact a lake": lambda root, _: compact_lake(root),
    "erase in a lake": lambda root, _: replace(repair(lake(root, 2), "erase", "--column", "id", "--value", "4", without=4), gone_for_good="^/lake|/kept/"),
    "first load from a log": lambda root, running: log(root, running, ("files", "current"), 0),
    "changes from a log": lambda root, running: log(root, running, ("files", "mirror"), 1),
    "resync of a lost log": resync_log,
    "first copy of a database": lambda root, _: run(shop(Database(root, ("mirror",)), 0, 1)),
    "later copy of a database": lambda root, _: run(shop(Database(root, ("files", "current")), 1, 1)),
    "resync": lambda root, _: resync(root),
    "complete batches": lambda root, _: run(shop(Exports(root, ("files", "current")), 1, 1)),
    "replay of complete batches": lambda root, _: repair(shop(Exports(root, ("files", "mirror"), ("orders",)), 2, factor=2), "replay", "--txid", "1.."),
    "rewind of complete batches": lambda root, _: repair(shop(Exports(root, ("files", "current")), 2), "rewind", "--to", "1", version=1),
    "replay by the data": lambda root, _: replay_by_data(root),
    "reset": lambda root, _: reset(root),
    "erase": lambda root, _: replace(erase(numbered(root, "logs", 2)), strikes=EVERYWHERE),
    "erase a partition": lambda root, _: erase_partition(root),
    "erase from complete batches": lambda root, _: erase_replaced_files(root),
    "erase after replays": lambda root, _: erase_after_replays(root),
    "erase without the input": lambda root, _: erase_without_input(root),
    "follow a replay": lambda root, _: follow(root, 10, 2, "replay", "--txid", "1.."),
    "follow a rewind": lambda root, _: follow(root, 5, 1, "rewind", "--to", "1"),
    "follow an erasure": lambda root, _: follow(root, 9, 1, "erase", "--column", "id", "--value", "10"),
    "first login": lambda root, running: login(root, running, 0),
    "later login": lambda root, running: login(root, running, 1),
    "expiry of kept input": lambda root, _: expire_input(root),
    "many keys": lambda root, _: many_keys(root),
    "backup of a killed run": lambda root, _: backup_of_killed_run(root),
    "backup of the log alone": lambda root, _: backup_of_log_alone(root),
    "run after a killed restore": lambda root, _: run_after_killed_restore(root),
    "prune": lambda root, _: leaving(10, numbered(root, "logs", 2), "prune", "--before", "2", "--yes"),
    "test": lambda root, _: update_test(root),
    **SHORT,
}
