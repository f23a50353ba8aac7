"""The benchmark's inputs, which are made once and kept, and the checks of outputs against their right answers."""
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
HOME = Path(os.environ["TXN_BENCH_DIR"])
TYPES = {"id": "bigint", "ts": "varchar", "user_id": "varchar", "kind": "varchar", "cents": "bigint"}
ALL_TYPES = {**TYPES, "ts": "timestamptz", "country": "varchar", "url": "varchar", "agent": "varchar"}


@dataclass(frozen=True)
class Input:
    folder: Path
    answers: dict[str, int]


def duckdb(sql: str) -> list[int]:
    """Runs a statement whose result, if it has one, is a row of whole numbers."""
    said = subprocess.run(["duckdb", "-csv", "-noheader", "-c", sql], check=True, capture_output=True, text=True)
    return [int(value) for value in said.stdout.strip().split(",") if value]


def events(files: int, rows_per_file: int = 100_000) -> Input:
    folder = HOME / f"events-{files}x{rows_per_file}"
    answers = folder.with_suffix(".json")
    if not answers.exists():
        print(f"writing {folder}", file=sys.stderr)
        answers.write_bytes(subprocess.check_output([sys.executable, HERE / "events.py", folder, str(files), str(rows_per_file)]))
    return Input(folder, json.loads(answers.read_text()))


def as_csv(source: Input) -> Input:
    folder = source.folder.with_name(source.folder.name + "-csv")
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        unfinished.mkdir(exist_ok=True)
        order = "id, ts, user_id, kind, country, cents, url, agent"
        for file in sorted(source.folder.iterdir()):
            duckdb(f"copy (select {order} from read_ndjson('{file}', columns = {dict.fromkeys(ALL_TYPES, 'varchar')}))"
                   f" to '{unfinished / file.stem}.csv'")
        unfinished.rename(folder)
    return Input(folder, source.answers)


def require(found: object, right: object) -> None:
    if found != right:
        sys.exit(f"bench: an output holds {found}, and should hold {right}")


def check_purchases(source: Input, out: Path) -> None:
    found = duckdb(f"select count(*), count(distinct id), sum(cents) from read_ndjson('{out}/[!._]*.json*')")
    require(found, [source.answers[name] for name in ("purchases", "purchases", "purchase_cents")])


def check_totals(source: Input, out: Path) -> None:
    found = duckdb(f"select count(*), sum(n), sum(cents) from read_ndjson('{out}/[!._]*.json*')")
    require(found, [source.answers[name] for name in ("users", "rows", "cents")])
