"""Holds a trace of system calls against what POSIX promises: no more lasts than was synced.

ext4 commits all earlier names with any sync, so a real power cut cannot show that a folder's sync is missing. This can.
What a killed process has not synced stays unsynced, so a trace may run on through the next process.
"""
import re
from dataclasses import dataclass, field
from pathlib import Path

Event = tuple[str, str, str]

WRITE_AHEAD_LOG = re.compile(r"/log(\.new)?/\d+\.log$")
# RocksDB's own files, locks, and what no later run reads.
UNIMPORTANT = re.compile(r"/log(\.new)?/|/lock$|^/shared| \(deleted\)$|/(succeeded|caught-up|refused|runs|runs\.new)$|/staging/(spill|output-|[^/]+/(s\d+/)?(scratch|input-|keys|first-rows|rejects|held))|/lookups/[-\da-f]{36}$")
# These must be whole, but a power cut may bring back the version before.
OLD_VERSION_WILL_DO = re.compile(r"\.prom$|\.test\.yaml$")
# A failed commit leaves such files unsynced, and nothing may refer to them.
ICEBERG_FILE = re.compile(r"^/lake/.*\.\w+$")
MAY_COME_BACK = re.compile(r"/(staging|kept|undo|lookups|superseded)/|^/lake/|\.pending$|\.new$")


def read(trace: Path, root: Path) -> list[Event]:
    lines = trace.read_text().replace(str(root), "").splitlines() if trace.exists() else []
    return [(event, path, more) for event, path, more in (line.split("\t") for line in lines)]


@dataclass
class Disk:
    """`strict` is for one process that succeeds: then nothing at all may be unsynced when the log is written."""

    strict: bool
    existing: set[str]
    contents: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    doubted: set[str] = field(default_factory=set)
    logs: set[str] = field(default_factory=set)
    unsynced_stamp: list[str] = field(default_factory=list)
    has_written_log: bool = False
    may_come_back: set[str] = field(default_factory=set)

    def unsynced(self, below: str = "") -> list[str]:
        return sorted(path for path in self.contents | self.names | self.doubted
                      if path.startswith(below) and not UNIMPORTANT.search(path) and (self.strict or not ICEBERG_FILE.search(path)))

    def breach(self, event: Event) -> list[str]:
        """What would have to be durable before this event, and is not."""
        kind, path, more = event
        if kind == "write" and WRITE_AHEAD_LOG.search(path) and "/log.new/" not in path:
            # Before the first write, the stamp changes only to raise the format.
            needed = self.unsynced() + ([] if self.has_written_log else self.unsynced_stamp)
            return needed if self.strict else [each for each in needed if more == "committed" and "/staging" not in each]
        if kind == "write" and path == "/catalog/shop/catalog.db":
            return self.unsynced("/lake")
        # The stamp says how far the log is durable, and an ingested table must not outlast the writes before it.
        if kind == "write" and path == "/state/txn-state" or kind == "link" and more.endswith(".sst"):
            return sorted(self.logs)
        if kind not in ("rename", "unlink") or "/log" in path and not path.startswith("/in/"):
            return []
        # Nothing reads an attempt's files before the log names them, and that write has its own rule.
        found = [path] if kind == "rename" and path in self.contents | self.doubted and "/staging/" not in more else []
        target = more or path
        # The file would be lost if its old name went, and a folder above the new one did not last.
        if kind == "rename" and "/staging/" not in more:
            found += [each for each in self.unsynced() if more.startswith(each + "/") and not path.startswith(each + "/")]
        if kind == "rename" and target.endswith("/txn-state"):
            found += [each for each in self.unsynced(target.removesuffix("txn-state")) if each != path] + sorted(self.logs)
        if target.endswith("/mark"):
            found += [each for each in self.unsynced("/out") if each != path] + sorted(self.logs)
        elif target.startswith("/out/") and "/." not in target:
            found += [each for each in self.names if each.endswith("/mark")]
        elif target.startswith("/lake/"):
            found += self.unsynced("/catalog")
        elif target.startswith("/in/"):
            found += self.unsynced("/done") + sorted(self.logs)
        return found + (sorted(self.logs) if self.strict and "/staging/" in path and not UNIMPORTANT.search(path) else [])

    def apply(self, event: Event) -> None:
        kind, path, more = event
        if path == "/state/txn-state" and kind in ("write", "sync"):
            self.unsynced_stamp = [path] if kind == "write" else []
        if WRITE_AHEAD_LOG.search(path):
            self.has_written_log |= kind == "write" and "/log.new/" not in path
            (self.logs.add if kind in ("write", "fault") else self.logs.discard)(path)
        elif kind == "rename":
            self.move(path, more)
        elif kind == "unlink":
            self.forget(path)
            if not MAY_COME_BACK.search(path) and not UNIMPORTANT.search(path):
                self.names.add(path)
            self.may_come_back = {each for each in self.may_come_back if not each.startswith(path + "/")} | {path}
        elif UNIMPORTANT.search(path) and "/lookups/" not in path:
            return
        elif kind == "sync":
            self.contents.discard(path)
            self.may_come_back = {name for name in self.may_come_back if name.rpartition("/")[0] != path}
            self.names = {name for name in self.names if name.rpartition("/")[0] != path}
        elif kind == "fault" and more == "sync" and path in self.contents:
            # After a failed sync, a second one may succeed with nothing written.
            self.doubted.add(path)
        elif kind in ("mkdir", "link") or kind == "write" and not path.endswith("/txn-state"):
            made = more if kind == "link" else path
            self.names |= {made} - self.existing
            self.existing.add(made)
            self.contents |= {path} if kind == "write" else set()
            self.doubted -= {path} if more == "anew" else set()

    def forget(self, path: str) -> None:
        for paths in (self.existing, self.contents, self.names, self.doubted):
            paths.discard(path)

    def move(self, old: str, new: str) -> None:
        if not UNIMPORTANT.search(new):
            for paths in (self.existing, self.contents, self.names, self.doubted):
                moved = {path for path in paths if path == old or path.startswith(old + "/")}
                paths -= moved
                paths |= {new + path.removeprefix(old) for path in moved}
            if not OLD_VERSION_WILL_DO.search(new):
                self.names |= {new} if "/staging/" in old else {old, new}
            else:
                self.names.discard(new)


@dataclass(frozen=True)
class Trace:
    """The calls of a command, and the paths that existed before it. Its last process has succeeded.

    `gone_for_good` matches the paths whose deletion must last, though txn could otherwise delete them again.
    """

    events: list[Event]
    existing: set[str]
    strict: bool
    gone_for_good: str

    def first_breach(self) -> str | None:
        disk = Disk(self.strict, set(self.existing))
        for event in self.events:
            if found := disk.breach(event):
                return f"{' '.join(event)} comes before these are synced: {found}"
            disk.apply(event)
        left = disk.unsynced() + disk.unsynced_stamp if self.strict else disk.unsynced("/out/")
        left += sorted(path for path in disk.may_come_back if self.strict and re.search(self.gone_for_good, path))
        return f"the command ends before these are synced: {left}" if left else None

    def orphans(self) -> list[str]:
        """The files of Iceberg tables that a power cut could still take away."""
        disk = Disk(self.strict, set(self.existing))
        for event in self.events:
            disk.apply(event)
        return list(filter(ICEBERG_FILE.search, disk.contents | disk.names | disk.doubted))
