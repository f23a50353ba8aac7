"""The everyday jobs: 2 million rows in ten files into Parquet, with default settings and no declared columns."""
import gzip
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from contenders import TXN, Contender
from inputs import ALL_TYPES, as_csv, duckdb, events, require

FILES = 10
AS_LINES = "(format csv, header false, quote '', escape '', delimiter E'\\x01')"
NESTED = ("select id, ts, {'id': user_id, 'address': {'country': country}, 'agent': agent} as user,"
          " {'kind': kind, 'cents': cents, 'tags': [kind, country], 'url': url} as event from events")
ACCESS = ("select format('10.{}.{}.{} - - [{} +0000] \"GET {} HTTP/1.1\" {} {} \"https://shop.example/{}\" \"{}\"', cents % 256, id % 251,"
          " user_id[2:]::int % 256, strftime(ts::timestamp, '%d/%b/%Y:%H:%M:%S'), url, if(kind = 'cart', 404, 200), cents, kind, replace(agent, '\"', '')) from events")
SSHD = ("select format('{} web{} sshd[{}]: {} password for {} from 10.{}.{}.7 port {} ssh2', strftime(ts::timestamp, '%b %d %H:%M:%S'),"
        " id % 8, id % 32768, if(kind = 'view', 'Failed', 'Accepted'), user_id, cents % 256, id % 251, cents) from events")
SSHD_PATTERN = (r"^(?P<time>\w+ +\d+ [\d:]+) (?P<host>\S+) sshd\[(?P<pid>\d+)\]: (?P<result>Accepted|Failed) \w+ for (?:invalid user )?"
                r"(?P<name>\S+) from (?P<address>\S+) port (?P<port>\d+)")
SSHD_FIELDS = ["time", "host", "pid", "result", "name", "address", "port"]
TWO_PATHS = "select id, ts, user->>'$.address.country' as country, (event->>'$.cents')::bigint as cents from {}"
PURCHASES = "from {} where kind = 'purchase'"


@dataclass(frozen=True)
class Job:
    """`query` is DuckDB's whole job. `number` is the column whose sum is checked."""

    folder: Path
    emitter: dict[str, object]
    query: str
    sql: str = "from batch"
    number: str = "cents"
    answers: tuple[str, str] = ("rows", "cents")
    dedupe: str | None = None


def derived(rows_per_file: int, extension: str, write: Callable[[Path, Path], object]) -> Path:
    """A folder with one file for each file of events."""
    source = events(FILES, rows_per_file).folder
    folder = source.with_name(f"{source.name}-{extension}")
    if not folder.exists():
        unfinished = folder.with_name(folder.name + ".part")
        unfinished.mkdir(exist_ok=True)
        for file in sorted(source.iterdir()):
            write(file, unfinished / f"{file.stem}.{extension}")
        unfinished.rename(folder)
    return folder


def by_sql(query: str, options: str) -> Callable[[Path, Path], object]:
    types = {**ALL_TYPES, "ts": "varchar"}
    return lambda file, to: duckdb(f"copy (with events as not materialized (from read_ndjson('{file}', columns = {types})) {query}) to '{to}' {options}")


def with_repeats(file: Path, to: Path) -> None:
    """Each file repeats every hundredth line of the one before it, as a sender does that retries."""
    earlier = file.with_name(f"events-{max(int(file.stem[-4:]) - 1, 0):04}.jsonl")
    to.write_bytes(file.read_bytes() + b"".join(earlier.read_bytes().splitlines(keepends=True)[::100]))


def job_of(name: str, rows_per_file: int) -> Job:
    jsonl: dict[str, object] = {"type": "jsonl"}
    match name:
        case "jsonl":
            return Job(events(FILES, rows_per_file).folder, jsonl, "from read_ndjson({})")
        case "csv":
            return Job(as_csv(events(FILES, rows_per_file)).folder, {"type": "csv"}, "from read_csv({})")
        case "gzip":
            folder = derived(rows_per_file, "jsonl.gz", lambda file, to: to.write_bytes(gzip.compress(file.read_bytes(), 6)))
            return Job(folder, jsonl, "from read_ndjson({})")
        case "nested":
            folder = derived(rows_per_file, "nested.jsonl", by_sql(NESTED, "(format json)"))
            return Job(folder, jsonl, "select id, ts, user.address.country, event.cents from read_ndjson({}) t", TWO_PATHS.format("batch"))
        case "parquet":
            folder = derived(rows_per_file, "parquet", by_sql("from events", "(format parquet)"))
            return Job(folder, {"type": "parquet"}, PURCHASES.format("read_parquet({})"), PURCHASES.format("batch"), answers=("purchases", "purchase_cents"))
        case "access":
            query = ("select client, strptime(day || zone, '[%d/%b/%Y:%H:%M:%S%z]') as ts, split_part(request, ' ', 1) as method,"
                     " split_part(request, ' ', 2) as path, status, bytes, referrer, agent from read_csv({}, delim = ' ', quote = '\"', header = false,"
                     " names = ['client', 'ident', 'name', 'day', 'zone', 'request', 'status', 'bytes', 'referrer', 'agent'])")
            return Job(derived(rows_per_file, "access.log", by_sql(ACCESS, AS_LINES)), {"type": "lines", "pattern": "combined"}, query, number="bytes")
        case "sshd":
            query = (f"select unnest(regexp_extract(line, '{SSHD_PATTERN}', {SSHD_FIELDS}))"
                     " from read_csv({}, delim = E'\\x01', quote = '', header = false, names = ['line'])")
            return Job(derived(rows_per_file, "sshd.log", by_sql(SSHD, AS_LINES)), {"type": "lines", "pattern": SSHD_PATTERN}, query, number="port")
        case _:
            return Job(derived(rows_per_file, "repeats.jsonl", with_repeats), jsonl, "select distinct on (id) * from read_ndjson({})", dedupe="id")


NAMES = ("jsonl", "csv", "gzip", "nested", "parquet", "access", "sshd", "dedupe")


def contenders(name: str, rows_per_file: int = 200_000) -> list[Contender]:
    job = job_of(name, rows_per_file)
    pipeline = {"coordinator": {"type": "files", "path": str(job.folder)}, "emitter": job.emitter,
                "outputs": {"result": {"type": "files", "path": "out", "format": "parquet", "sql": job.sql}},
                **({"dedupe": {"key": [job.dedupe], "within": "1d"}} if job.dedupe else {})}
    query = job.query.replace("{}", f"'{job.folder}/*'")

    def prepare(work: Path) -> list[str]:
        (work / "pipeline.yaml").write_text(json.dumps(pipeline, indent=2))
        return [*TXN, "run", "--quiet"]

    def check(work: Path) -> None:
        right = events(FILES, rows_per_file).answers
        require(duckdb(f"select count(*), sum({job.number}::bigint) from '{work}/out/*.parquet'"), [right[answer] for answer in job.answers])

    return [Contender("txn", prepare, check),
            Contender("DuckDB", lambda work: ["duckdb", "-c", f"set preserve_insertion_order = false; copy ({query}) to 'out/part.parquet'"], check)]
