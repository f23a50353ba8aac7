"""The jobs that follow PostgreSQL's log. Each contender gets a new database, makes its slot, and then finds the same backlog."""
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import databases as d
from contenders import TXN, Contender, call, class_path
from inputs import HOME, require

SOURCE = "log"
# Debezium's engine does not end by itself, and neither does a subscription. A row in `done` tells them.
TABLES = f"create table t0 ({d.COLUMNS}); create table done (id int primary key)"
DONE = "insert into done values (1)"
SLOT = ("create publication peer for all tables", "select pg_create_logical_replication_slot('peer', 'pgoutput')")


@dataclass(frozen=True)
class Workload:
    sql: str
    operations: dict[str, int]


BACKLOG = Workload(f"""do $$ begin for i in 0..9999 loop
      insert into t0 select {d.VALUES} from generate_series(i * 60::bigint + 1, i * 60 + 60) n;
      update t0 set price = price + 1, status = 'paid' where id between i * 30 + 1 and i * 30 + 30;
      delete from t0 where id between i * 10 + 1 and i * 10 + 10;
      commit; end loop; end $$""", {"insert": 600_000, "update": 300_000, "delete": 100_000})
ONE_TRANSACTION = Workload(f"insert into t0 select {d.VALUES} from generate_series(1::bigint, 10000000) n", {"insert": 10_000_000})

# Deadlocks and clashes of keys roll a client's transaction back.
RANDOM_CHANGES = """\\set id random(1, 2000)
\\set other random(1, 2000)
\\set n random(1, 1000000)
begin;
insert into a values (:id, 'v' || :n, :n) on conflict (id) do update set v = nullif(excluded.v, 'v' || :n / 2 * 2), n = a.n + 1;
savepoint s;
delete from a where id between :other and :other + 2 and n % 3 = 0;
\\if :n % 7 = 0
rollback to s;
\\endif
update a set id = nextval('ids') where id = :other and :n % 5 = 0;
insert into b values (:other, repeat('é"\\', :n % 9), :n) on conflict (id) do update set n = :n;
\\if :n % 997 = 0
truncate b;
\\endif
\\if :n % 11 = 0
rollback;
\\else
commit;
\\endif
"""


def sql(*statements: str) -> str:
    return call(d.psql(SOURCE, *statements), HOME).strip()


def new_source() -> None:
    d.create(SOURCE)
    sql(TABLES)


def write(workload: Workload) -> None:
    sql("set synchronous_commit = off", workload.sql, "reset synchronous_commit", DONE, "vacuum analyze", "checkpoint")


def following(work: Path, output: dict[str, object], workload: Workload) -> list[str]:
    new_source()
    command = d.run_of(work, d.login(SOURCE, "postgres") | {"tables": ["t0"]}, output)
    call(command, work)
    write(workload)
    return command


def into_parquet(workload: Workload) -> Contender:
    def check(work: Path) -> None:
        counts = call(["duckdb", "-json", "-c", "select _op, count(*) as n from 'out/t0/*.parquet' group by all"], work)
        require({row["_op"]: row["n"] for row in json.loads(counts)}, workload.operations)

    return Contender("txn", lambda work: following(work, d.LAKE, workload), check)


def recvlogical(workload: Workload) -> Contender:
    def prepare(work: Path) -> list[str]:
        new_source()
        sql(*SLOT)
        write(workload)
        return ["pg_recvlogical", "-d", d.url(SOURCE), "-S", "peer", "--start", "--endpos", sql("select pg_current_wal_flush_lsn()"),
                "-f", "out/changes", "-o", "proto_version=1", "-o", "publication_names=peer"]

    def check(work: Path) -> None:
        table = int(sql("select 't0'::regclass::oid")).to_bytes(4, "big")
        # Each message starts a line, with its kind and its table. The table's number may hold a line end too.
        kinds = {(name[0].upper().encode() + table).split(b"\n")[0]: name for name in workload.operations}
        with (work / "out/changes").open("rb") as lines:
            require(dict(Counter(name for line in lines for start, name in kinds.items() if line.startswith(start))), workload.operations)

    return Contender("pg_recvlogical", prepare, check)


def run_debezium() -> list[str]:
    return ["java", "-XX:+UseParallelGC", "-Xmx2g", "-cp", class_path("debezium"), "DebeziumPeer", *d.address(SOURCE).split(":"), SOURCE, "out/changes"]


def changes_in(work: Path, files: str) -> Iterator[dict[str, object]]:
    for file in sorted(work.glob(files)):
        with file.open() as lines:
            yield from map(json.loads, lines)


def debezium(workload: Workload) -> Contender:
    def prepare(work: Path) -> list[str]:
        new_source()
        sql(*SLOT)
        write(workload)
        return run_debezium()

    return Contender("Debezium", prepare, lambda work: require(dict(Counter(row["_op"] for row in changes_in(work, "out/changes"))), workload.operations))


def check_mirror(work: Path) -> None:
    require(d.totals_in("mirror", 1), d.totals_in(SOURCE, 1))


def into_mirror() -> Contender:
    return Contender("txn", lambda work: following(work, d.login(d.create("mirror")) | {"table": "{stream}"}, BACKLOG), check_mirror)


def subscription() -> Contender:
    def prepare(work: Path) -> list[str]:
        new_source()
        sql(*SLOT)
        call(d.psql(d.create("mirror"), TABLES, f"create subscription peer connection '{d.url(SOURCE)}' publication peer"
                    " with (create_slot = false, copy_data = false, enabled = false)"), work)
        write(BACKLOG)
        return d.psql("mirror", "alter subscription peer enable", "do $$ begin while not exists (select from done) loop perform pg_sleep(0.01); end loop; end $$")

    def check(work: Path) -> None:
        check_mirror(work)
        call(d.psql("mirror", "drop subscription peer"), work)

    return Contender("a subscription", prepare, check)


def snapshot() -> list[Contender]:
    source = d.shop(5_000_000, "log")
    by_sql, psql = d.copiers(source)

    def check(work: Path) -> None:
        by_sql.check(work)
        call([*TXN, "retire", "--yes"], work)

    return [Contender("txn", lambda work: d.run_of(work, d.login(source, "postgres") | {"slot": "snapshot"}, d.LAKE), check), psql]


def by_key(changes: Iterable[dict[str, object]]) -> dict[object, list[object]]:
    found = defaultdict(list)
    for change in changes:
        found[change["_table"], change.get("id")].append([change.get(name) for name in ("_op", "v", "n")])
    return found


def oracle() -> list[Contender]:
    """txn and Debezium read one random workload through two slots, and must give each key the same changes."""
    ours: list[dict[str, object]] = []

    def prepare(work: Path) -> list[str]:
        new_source()
        sql("create table a (id int primary key, v text, n bigint); create table b (like a including all); create sequence ids start 10000", *SLOT)
        output = {"type": "files", "path": "out/{stream}", "sql": "select *, txn_stream() as _table from batch"}
        command = d.run_of(work, d.login(SOURCE, "postgres") | {"tables": ["a", "b"], "batch_rows": 5000}, output)
        call(command, work)
        (work / "changes.sql").write_text(RANDOM_CHANGES)
        call(["pgbench", "-n", "-c", "4", "-t", "10000", "-f", "changes.sql", d.url(SOURCE)], work)
        sql(DONE)
        return command

    def keep(work: Path) -> None:
        ours[:] = changes_in(work, "out/*/*.jsonl")
        require({change["_op"] for change in ours}, {"insert", "update", "delete", "truncate"})

    def compare(work: Path) -> None:
        mine, theirs = by_key(ours), by_key(changes_in(work, "out/changes"))
        for key in mine.keys() | theirs.keys():
            require((key, mine[key]), (key, theirs[key]))
        print(f"txn and Debezium agree on {len(ours):,} changes of {len(mine):,} keys.")

    return [Contender("txn", prepare, keep), Contender("Debezium", lambda work: run_debezium(), compare)]
