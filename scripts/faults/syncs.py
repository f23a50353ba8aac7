"""Takes each line of txn that syncs out of the traces in turn, to show that the checks notice its loss."""
import re
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path

from durability import Event, Trace
from world import ROOT

SYNCING = re.compile(r"Durable\.(sync|createFolders)\(|\.force\(|\.syncWal\(|database\.write\(")
FRAME = re.compile(r"([\w.]+)\.[\w$]+\.[\w$<>]+\((\w+\.java):(\d+)\)")


def lines_that_sync() -> set[str]:
    files = [file for module in ("core/*", "cli", "pipelines/plugins/*") for file in ROOT.glob(f"{module}/src/main/java/**/*.java")]
    return {f"{name_of(file)}:{number}" for file in files if file.name != "Durable.java"
            for number, line in enumerate(file.read_text().splitlines(), 1) if SYNCING.search(line)}


def name_of(file: Path) -> str:
    return str(file).rpartition("/src/main/java/")[2]


@dataclass
class Syncs:
    in_source: set[str] = field(default_factory=lines_that_sync)
    reached: set[str] = field(default_factory=set)
    noticed: set[str] = field(default_factory=set)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def line_of(self, event: Event) -> str | None:
        """The line that asked for a sync, unless a library did so for itself."""
        kind, _, stack = event
        lines = (f"{package.replace('.', '/')}/{file}:{number}" for package, file, number in FRAME.findall(stack) if file != "Durable.java")
        line = next(lines, None)
        return line if kind == "sync" and line in self.in_source else None

    def take_out_each(self, trace: Trace) -> None:
        lines = [self.line_of(event) for event in trace.events]
        with self.lock:
            for line in {line for line in lines if line is not None} - self.noticed:
                self.reached.add(line)
                if replace(trace, events=[event for event, its in zip(trace.events, lines) if its != line]).first_breach():
                    self.noticed.add(line)

    def report(self) -> None:
        print(f"Of {len(self.in_source)} lines that sync, the checks notice the loss of {len(self.noticed)}.")
        for what, lines in {"No check notices the loss of": self.reached - self.noticed, "No command reaches": self.in_source - self.reached}.items():
            for line in sorted(lines):
                print(f"  {what} {line}")
