"""Pipelines whose sources keep a position of their own. Each guesses its columns, and has read the ids 1 and 2."""
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

SOURCES = {
    "singer": "coordinator: {type: cursor}\nemitter: {type: singer, command: [sh, -c, cat messages]}",
    "table": 'coordinator: {type: jdbc, url: "jdbc:sqlite:source.db", table: t, cursor: changed, key: [id]}\nemitter: {type: jdbc}',
    "window": "coordinator: {type: window, start: 2026-01-01, end: 2026-01-03, every: 1d}\nemitter: {type: exec, command: [sh, day.sh]}",
}

# The tap gives all its messages in each run, so only the cursor's note keeps the records from repeating.
MESSAGES = """{"type":"SCHEMA","stream":"s","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"}}}}
{"type":"RECORD","stream":"s","record":{"id":1}}
{"type":"STATE","value":{"id":1}}
{"type":"RECORD","stream":"s","record":{"id":2}}
"""


def run_sources(txn: str, folder: Path) -> None:
    folder.mkdir()
    (folder / "messages").write_text(MESSAGES)
    (folder / "day.sh").write_text("""echo "$TXN_FROM" | sed 's/2026-01-0\\(.\\).*/{"id":\\1}/'\n""")
    with closing(sqlite3.connect(folder / "source.db")) as source:
        source.executescript("create table t (id integer primary key, changed text);"
                             " insert into t values (1, '2026-01-01 10:00:00'), (2, '2026-01-01 10:00:00')")
    for name, source_sections in SOURCES.items():
        (folder / f"{name}.yaml").write_text(
            f"keep: {{input: 36500d, undo: 36500d}}\n{source_sections}\n"
            f"outputs:\n  out: {{type: files, path: out/{name}, sql: select id from batch}}\n")
        subprocess.run([txn, "run", "--quiet", f"{name}.yaml"], cwd=folder, check=True)
