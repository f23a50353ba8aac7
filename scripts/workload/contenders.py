"""How each program does each job. A contender works in a folder of its own, and writes to "out" in there."""
import json
import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from shutil import copytree, which

from inputs import ALL_TYPES, HERE, HOME, ROOT, TYPES, Input, check_purchases, check_totals, require

TXN = ["sh", str(HOME / "txn/bin/txn")]
BUNDLED_JAVA = HOME / "txn/lib/runtime/bin/java"
PURCHASES = "select id, ts, user_id, cents from {} where kind = 'purchase'"
TOTALS = "select user_id, count(*) as n, sum(cents) as cents from {} group by user_id"
SHIPPING = {"type": "files", "path": "out", "sql": PURCHASES.format("batch")}
SPARK_OPENS = ("java.lang java.lang.invoke java.io java.net java.nio java.util java.util.concurrent sun.nio.ch sun.nio.cs"
               " sun.security.action sun.util.calendar")
SPARK_STREAMING = "org.apache.spark.sql.execution.streaming"
SPARK_SETTINGS = {
    "master": "local[2]", "ui.enabled": "false", "driver.host": "127.0.0.1", "driver.bindAddress": "127.0.0.1",
    "sql.shuffle.partitions": "2", "sql.streaming.numRecentProgressUpdates": "1000",
    "sql.streaming.checkpointFileManagerClass": f"{SPARK_STREAMING}.checkpointing.FileSystemBasedCheckpointFileManager",
    "sql.streaming.stateStore.providerClass": f"{SPARK_STREAMING}.state.RocksDBStateStoreProvider",
    "sql.streaming.stateStore.rocksdb.changelogCheckpointing.enabled": "true",
    "sql.streaming.stateStore.rocksdb.trackTotalNumberOfRows": "false",
}


@dataclass(frozen=True)
class Contender:
    """`prepare` returns the command to time. `check` exits on a wrong output, and may return a better time than the whole process's."""

    name: str
    prepare: Callable[[Path], list[str]]
    check: Callable[[Path], float | None]


def call(command: list[str], work: Path) -> str:
    return subprocess.run(command, cwd=work, check=True, capture_output=True, text=True).stdout


def run_of(work: Path, coordinator: dict[str, object], emitter: dict[str, object], output: dict[str, object]) -> list[str]:
    pipeline = {"coordinator": coordinator, "emitter": emitter, "outputs": {"result": output}}
    (work / "pipeline.yaml").write_text(json.dumps(pipeline, indent=2))
    return [*TXN, "run", "--quiet"]


def drop_folder(source: Input, files: int) -> dict[str, object]:
    return {"type": "files", "path": str(source.folder), "batch_files": files, "batch_size": "1GiB"}


def emitter_for(source: Input, types: dict[str, str]) -> dict[str, object]:
    return {"type": "csv" if source.folder.name.endswith("csv") else "jsonl", "columns": types}


def txn_ship(source: Input, name: str = "txn") -> Contender:
    return Contender(name, lambda work: run_of(work, drop_folder(source, 5), emitter_for(source, TYPES), SHIPPING),
                     lambda work: check_purchases(source, work / "out"))


def txn_tail(source: Input) -> Contender:
    size = sum(file.stat().st_size for file in source.folder.iterdir()) // 10 + 1
    coordinator = {"type": "tail", "path": str(source.folder), "batch_size": size}
    return Contender("txn", lambda work: run_of(work, coordinator, emitter_for(source, TYPES), SHIPPING),
                     lambda work: check_purchases(source, work / "out"))


def txn_totals(source: Input) -> Contender:
    output = {"type": "state", "sql": TOTALS.format("batch"), "key": ["user_id"], "merge": {"n": "sum", "cents": "sum"}}

    def check(work: Path) -> None:
        (work / "out/totals.json").write_text(call([*TXN, "query", "from result", "--json"], work))
        check_totals(source, work / "out")

    return Contender("txn", lambda work: run_of(work, drop_folder(source, 5), emitter_for(source, TYPES), output), check)


def txn_tiny(source: Input) -> Contender:
    def check(work: Path) -> float:
        check_purchases(source, work / "out")
        transactions = json.loads(call([*TXN, "inspect", "--json", "--all"], work))["transactions"]
        first, last = (datetime.fromisoformat(transactions[i]["finished_at"].replace("Z", "+00:00")) for i in (0, -1))
        return (last - first).total_seconds()

    return Contender("txn", lambda work: run_of(work, drop_folder(source, 1), emitter_for(source, TYPES), SHIPPING), check)


def duckdb(source: Input, job: str) -> Contender:
    reader = (f"read_csv('{source.folder}/*.csv', header = true, types = {TYPES})" if source.folder.name.endswith("csv")
              else f"read_ndjson('{source.folder}/*.jsonl', columns = {TYPES})")
    query = (TOTALS if job == "totals" else PURCHASES).format(reader)
    sql = f"set preserve_insertion_order = false; copy ({query}) to 'out/part.json' (format json)"
    return Contender("DuckDB", lambda work: ["duckdb", "-c", sql],
                     lambda work: (check_totals if job == "totals" else check_purchases)(source, work / "out"))


@cache
def class_path(peer: str) -> str:
    project = copytree(HERE / "peers" / peer, HOME / peer, dirs_exist_ok=True)
    call([str(ROOT / "mvnw"), "-B", "-q", "-f", str(project), "compile"], ROOT)
    return f"{project}/target/classes:{project}/target/lib/*"


def on_java(peer: str, source: Input, job: str) -> Contender:
    """Each peer gets the flags under which it was found to be fastest."""

    def command(work: Path, task: str) -> list[str]:
        flags = ["-XX:+UseParallelGC", "-Xmx2g", f"-Djava.io.tmpdir={work}"]
        if task == "idle" or (peer, task) == ("storm", "tiny"):
            flags.append("-XX:TieredStopAtLevel=1")
        if peer == "spark":
            os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
            flags += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in SPARK_OPENS.split()]
            flags += [f"-Dspark.{key}={value}" for key, value in SPARK_SETTINGS.items()]
        else:
            flags += ["-Dparallelism=1", "-Dpending=10"] if task == "tiny" else ["-Dparallelism=2", "-Dpending=2"]
        return ["java", *flags, "-cp", class_path(peer), f"{peer.title()}Peer", task, str(source.folder), str(work)]

    def prepare(work: Path) -> list[str]:
        if job == "idle":
            call(command(work, "ship"), work)
        return command(work, job)

    def check(work: Path) -> float | None:
        if (peer, job) == ("spark", "totals"):
            call(command(work, "dump"), work)
        (check_totals if job == "totals" else check_purchases)(source, work / "out")
        span = re.search(r"first_to_last_commit_ms=(\d+)", (work / "said").read_text())
        return int(span[1]) / 1000 if span and job == "tiny" else None

    return Contender({"spark": "Spark", "storm": "Trident"}[peer], prepare, check)


def again(contender: Contender) -> Contender:
    def prepare(work: Path) -> list[str]:
        command = contender.prepare(work)
        call(command, work)
        return command

    return Contender(contender.name, prepare, contender.check)


def unbundled(contender: Contender) -> Contender:
    launcher = str(ROOT / "cli/target/dist/bin/txn")
    return Contender("txn, not bundled", lambda work: ["sh", launcher, *contender.prepare(work)[2:]], contender.check)


def java_version() -> Contender:
    return Contender("java --version", lambda work: [str(BUNDLED_JAVA) if BUNDLED_JAVA.exists() else "java", "--version"], lambda work: None)


def loaders(source: Input) -> list[Contender]:
    """Both fill a new table with no index from the same CSV files, with one COPY for each."""
    address = os.environ["TXN_TEST_POSTGRES"]
    psql = ["psql", "-qAtX", "-v", "ON_ERROR_STOP=1", f"postgresql://tester:test-password@{address}/postgres"]
    types = {name: ALL_TYPES[name] for name in "id ts user_id kind country cents url agent".split()}
    fresh = [*psql, "-c", "drop table if exists events, txn_marks", "-c", "checkpoint"]
    output = {"type": "jdbc", "url": f"jdbc:postgresql://{address}/postgres", "user": "tester", "password": "test-password", "table": "events"}

    def prepare_txn(work: Path) -> list[str]:
        call(fresh, work)
        return run_of(work, drop_folder(source, 1), emitter_for(source, types), output)

    def prepare_psql(work: Path) -> list[str]:
        call([*fresh, "-c", "create table events (" + ", ".join(f"{name} {kind}" for name, kind in types.items()) + ")"], work)
        return [*psql, "-1", *(word for file in sorted(source.folder.iterdir()) for word in ("-c", f"\\copy events from '{file}' csv header"))]

    def check(work: Path) -> None:
        found = call([*psql, "-c", "select count(distinct id), count(*), sum(cents) from events"], work)
        require([int(value) for value in found.split("|")], [source.answers[name] for name in ("rows", "rows", "cents")])

    return [Contender("txn", prepare_txn, check), Contender("psql", prepare_psql, check)]


def aged(transactions: int, task: str, output: dict[str, object] = SHIPPING) -> Contender:
    """A log with a line for each transaction. The state is kept between runs of the benchmark, since it takes minutes to make."""
    folder = HOME / f"aged-{output['type']}-{transactions}"
    line = '{"id":1,"ts":"","user_id":"u","kind":"view","cents":1}\n'

    def prepare(work: Path) -> list[str]:
        folder.mkdir(exist_ok=True)
        log = folder / "events.log"
        run = run_of(folder, {"type": "tail", "path": log.name, "batch_size": 1, "settle": "0s"}, {"type": "jsonl", "columns": TYPES}, output)
        if not log.exists():
            log.write_text(line * transactions)
        # This run is not timed, and syncs would be most of it.
        call(["eatmydata", *run] if which("eatmydata") else run, folder)
        if task == "next":
            with log.open("a") as more:
                more.write(line)
        return [*(TXN + ["inspect"] if task == "inspect" else run), str(folder)]

    def check(work: Path) -> None:
        report = json.loads(call([*TXN, "inspect", "--json"], folder))
        require([report["committed"]], [(folder / "events.log").stat().st_size // len(line)])

    return Contender(f"txn after {transactions:,}", prepare, check)
