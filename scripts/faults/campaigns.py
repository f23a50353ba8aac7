"""Faults at random moments. Each function is one trial in a folder of its own, and returns what it has counted."""
import json
import os
import subprocess
import time
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from random import Random

from numbered import Numbered
from shop import Exports
from volumes import Volume, unmount, volume
from world import KILLED, Folder, World, copy_contents, kill, require


def interrupt(world: Folder, words: list[str], chance: Random, disk: Volume | None, after: float | None, spread: float = 0.08) -> str:
    """Ends a command so many seconds after its start, or with None up to `spread` seconds after its first commit."""
    process = world.start([*words, "--json"])
    assert process.stdout is not None
    # Unbuffered, so that the rest is still there for communicate.
    said = "" if after is not None else os.read(process.stdout.fileno(), 1 << 16).decode()
    time.sleep(chance.uniform(0, spread) if after is None else after)
    cuts_first = disk is not None and chance.random() < 0.5
    if disk is not None and cuts_first:
        disk.lose_power()
    kill(process)
    # The pipeline file is on the same disk, and a command that cannot find or read it ends with 2.
    said = world.finish(process, (*KILLED, 1, 2, 4) if cuts_first else KILLED, said)
    if disk is not None:
        if not cuts_first:
            disk.lose_power()
        disk.restart()
    return said


def was_resumed(said: str) -> bool:
    """Whether the run has finished a transaction that an earlier one had begun."""
    return any(json.loads(line)["attempt"] > 1 for line in said.split("\n")[:-1] if line.startswith('{"type":"committed"'))


def interrupt_runs(world: World, rounds: int, chance: Random, disk: Volume | None, flags: tuple[str, ...] = (), spread: float = 0.08) -> Counter[str]:
    counted: Counter[str] = Counter()
    last = None
    for _ in range(rounds):
        if chance.random() < 0.2:
            world.rotate(chance)
        world.refill(30)
        # Some hit the start and the recovery. Between power cuts some are only kills, which leave their writes unsynced.
        cut = disk if chance.random() < 0.85 else None
        said = interrupt(world, ["run", *flags], chance, cut, chance.uniform(0.1, 1.2) if chance.random() < 0.1 else None, spread)
        counted[f"{last} that caught a transaction unfinished"] += was_resumed(said) and last is not None
        last = "kills" if cut is None else "power cuts"
        counted[last] += 1
    world.check_beginning()
    counted[f"{last} that caught a transaction unfinished"] += was_resumed(world.txn("run", "--json"))
    if disk is not None:
        disk.lose_power()
        disk.restart()
    world.check_whole()
    return +counted


def interrupt_repairs(world: Numbered, chance: Random, disk: Volume | None, name: str) -> Counter[str]:
    counted: Counter[str] = Counter()
    rows = world.rows()
    back_to = list(rows)[-12:][0]
    world.factor += 1
    world.define()
    commands = [["replay", "--txid", "1..", "--yes"], ["backup", "--to", "backup"]]
    # A file that was moved is no longer in the source, and this program does not repeat a batch.
    for words in commands + ([["rewind", "--to", str(back_to), "--yes"]] if world.source == "logs" else []):
        interrupt(world, words, chance, disk, chance.uniform(0.2, {"replay": 1 + len(rows) / 40, "backup": 0.9, "rewind": 1.6}[words[0]]))
        counted[f"{name} in a replay, a rewind or a backup"] += 1
        if words[0] != "backup" or not (world.root / "backup/txn-state").exists():
            subprocess.run(["rm", "-rf", world.root / "backup"], check=True)
            world.txn(*words)
        world.check_whole(max(row["id"] for row in rows[back_to]) if words[0] == "rewind" else None, "backup" if words[0] == "backup" else "state")
    world.txn("run")
    world.check_whole()
    world.txn("verify")
    return counted


def kills(source: str, rounds: int, folder: Path, chance: Random) -> Counter[str]:
    world = Numbered(folder / "disk", source).create()
    return interrupt_runs(world, rounds, chance, None) + interrupt_repairs(world, chance, None, "kills")


def power_cuts(source: str, rounds: int, folder: Path, chance: Random) -> Counter[str]:
    with volume(folder / "disk") as disk:
        world = Numbered(disk.path, source).create()
        return interrupt_runs(world, rounds, chance, disk) + interrupt_repairs(world, chance, disk, "power cuts")


def named(counted: Counter[str], what: str) -> Counter[str]:
    return Counter({f"{name}, {what}": count for name, count in counted.items()})


def exports(cuts: bool, rounds: int, folder: Path, chance: Random) -> Counter[str]:
    """Two streams of complete batches, into four kinds of output."""
    with volume(folder / "disk", "512M") if cuts else nullcontext() as disk:
        world = Exports(folder / "disk", ("files", "mirror", "lake", "current")).create()
        counted = interrupt_runs(world, rounds, chance, disk, spread=0.4)
        world.txn("verify")
        return named(counted, "with streams")


def spark(source: str, rounds: int, folder: Path, chance: Random) -> Counter[str]:
    with volume(folder / "disk") as disk:
        world = Numbered(disk.path, source, max_pending=4).create()
        counted = interrupt_runs(world, rounds, chance, disk, ("--spark", "local[2]"), spread=0.5)
        world.txn("verify")
        return named(counted, "on Spark")


def overlap(source: str, folder: Path, chance: Random) -> Counter[str]:
    world = Numbered(folder / "disk", source).create()
    for _ in range(2):
        world.add(20)
        runs = [world.start(["run"]) for _ in range(3)]
        time.sleep(chance.uniform(0, 2))
        kill(chance.choice(runs))
        for run in runs:
            world.finish(run, (*KILLED, 75))
        world.check_beginning()
    world.txn("run")
    world.check_whole()
    return Counter({"groups of three overlapping runs": 2})


def clock(source: str, folder: Path, chance: Random) -> Counter[str]:
    world = Numbered(folder / "disk", source).create()
    jumps = [-3600, 86400 * 400, -86400 * 30]
    for seconds in chance.sample(jumps, len(jumps)):
        world.add(6)
        world.finish(world.start(["run"], {"LD_PRELOAD": os.environ["TXN_SHIM"], "FAULT_ROOT": str(world.root), "FAULT_CALLS": "sync",
                                           "FAULT_AT": str(chance.randint(1, 60)), "FAULT_DO": str(seconds)}))
        world.rotate(chance)
    world.check_whole()
    return Counter({"jumps of the clock": len(jumps)})


def full_disk(source: str, folder: Path, chance: Random) -> Counter[str]:
    """First under the output, then under the state."""
    world = Numbered(folder / "disk", source).create()
    small = [world.root / "out", world.root / "state"]
    for path in small:
        path.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "small", path], check=True)
    try:
        for path in small:
            world.add(2)
            world.txn("run")
            room = os.statvfs(path)
            (path / ".filler").write_bytes(bytes((room.f_bavail - chance.randrange(12)) * room.f_bsize))
            world.add(20)
            require("No space left" in world.txn("run", allowed=(1,)), "the failure does not name the full disk")
            world.check_beginning()
            (path / ".filler").unlink()
            world.txn("run")
            world.check_whole()
    finally:
        for path in small:
            unmount(path)
    return Counter({"full disks": 2})


def damage(template: Numbered, folder: Path, chance: Random) -> Counter[str]:
    """To the state of a run that was killed, so that it has a write-ahead log and staged files too."""
    world = replace(template, root=folder / "disk")
    copy_contents(template.root, world.root)
    kinds: dict[str, list[Path]] = {}
    for file in sorted((world.root / "state").rglob("*")):
        if file.is_file() and file.stat().st_size:
            kinds.setdefault(file.relative_to(world.root).parts[1] + file.suffix + file.name[:4].strip("0123456789-"), []).append(file)
    victim = chance.choice(chance.choice(list(kinds.values())))
    content = bytearray(victim.read_bytes())
    at, how = chance.randrange(len(content)), chance.choice(["flip", "flip", "cut", "zero", "delete"])
    content[at] ^= 1 << chance.randrange(8)
    victim.write_bytes({"flip": content, "cut": content[:at]}.get(how, bytes(len(content))))
    if how == "delete":
        victim.unlink()
    (folder / "said").write_text(f"{how} {victim} at {at}\n")
    run = world.start(["run"])
    world.finish(run, (0, 4))
    if run.returncode == 4:
        world.check_beginning()
        return Counter({"damaged states that gave exit 4": 1})
    world.check_whole()
    world.factor += 1
    world.define()
    # A replay reads blocks of the log that a run has no need for, so it may be the first to meet the damage.
    replay = world.start(["replay", "--txid", "1..", "--yes"])
    world.finish(replay, (0, 4))
    if replay.returncode == 4:
        require(world.check_beginning() == 0, "the refused replay has taken rows from the files")
        return Counter({"damaged states that gave a right run, and exit 4 in a replay": 1})
    world.check_whole()
    return Counter({"damaged states that gave right results": 1})


def killed_half_way(folder: Path) -> Numbered:
    world = Numbered(folder / "disk", "logs").create()
    world.add(3)
    world.txn("run")
    world.add(4)
    world.kill_in_commit(4)
    return world
