"""Chooses the trials, runs them side by side, and prints what they have counted. scripts/torture starts it."""
import argparse
import math
import os
import re
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import takewhile
from pathlib import Path
from random import Random

import campaigns
import commands
import lake
import remote
import sweeps
import upgrade
from numbered import SOURCES
from syncs import Syncs
from world import Failure

Trial = Callable[[Path, Random], Counter[str]]
FAMILIES = ("lake", "sweeps", "spark", "streams", "upgrade", "servers", "kills", "power", "overlap", "clock", "full", "damage")
# CI has no time for these. Its tests run Spark, streams, old states and the same readers of Iceberg.
LONG = ("lake", "spark", "streams", "upgrade")


def chosen_points(options: argparse.Namespace, deadline: float, points: list[sweeps.Point], chance: Random) -> Iterator[sweeps.Point]:
    matching = [(fault, number) for fault, number in points if re.search(options.at, f"{fault} at {number}")]
    chance.shuffle(matching)
    return takewhile(lambda _: time.monotonic() < deadline, matching[:2 if options.short else options.sample])


def trials_of(family: str, home: Path, chance: Random, short: bool, sweep: Callable[..., Counter[str]]) -> dict[str, Trial]:
    def over_sources(trial: Callable[..., Counter[str]], times: int, *rounds: int) -> dict[str, Trial]:
        sources = [chance.choice(SOURCES)] if short else [SOURCES[i % len(SOURCES)] for i in range(times)]
        return {f"{source} {i}": partial(trial, source, *rounds) for i, source in enumerate(sources)}

    if short and family in LONG:
        return {}
    if family == "damage":
        template = campaigns.killed_half_way(home / "killed")
        return {str(i): partial(campaigns.damage, template) for i in range(3 if short else 60)}
    return {
        "lake": lambda: {"shop": partial(lake.follow, 100, 30)},
        "sweeps": lambda: {name: partial(sweep, build) for name, build in (commands.SHORT if short else commands.ALL).items()},
        "spark": lambda: over_sources(campaigns.spark, 3, 12),
        "streams": lambda: {str(i): partial(campaigns.exports, i % 2 == 1, 40) for i in range(4)},
        "upgrade": lambda: {"plugin": upgrade.plugin, **{name: partial(upgrade.example, name) for name in upgrade.examples()}},
        "kills": lambda: over_sources(campaigns.kills, 21, 5 if short else 105),
        "power": lambda: over_sources(campaigns.power_cuts, 12, 5 if short else 52),
        "servers": lambda: over_sources(remote.outputs, 2, 2 if short else 12),
        "overlap": lambda: over_sources(campaigns.overlap, 3),
        "clock": lambda: over_sources(campaigns.clock, 3),
        "full": lambda: over_sources(campaigns.full_disk, 6),
    }[family]()


def attempt(name: str, trial: Trial, home: Path, seed: int, deadline: float) -> Counter[str]:
    if time.monotonic() > deadline:
        return Counter({"trials left out for lack of time": 1})
    folder = home / name.replace(" ", "-")
    folder.mkdir()
    start = time.monotonic()
    try:
        counted = trial(folder, Random(f"{seed} {name}"))
    except Exception as failure:
        # A fault of the torture's own must not cost the results of hours.
        print(f"FAILED {name}: {failure if isinstance(failure, Failure) else traceback.format_exc()}\n  The evidence is in {folder}", flush=True)
        return Counter({"FAILURES": 1})
    if not counted["FAILURES"]:
        print(f"passed {name}, in {time.monotonic() - start:.0f} s", flush=True)
        shutil.rmtree(folder)
    return counted


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/torture")
    parser.add_argument("--short", action="store_true", help="a few trials of the quick families, as in CI")
    parser.add_argument("--seed", type=int, default=Random().randrange(1 << 30), help="fixes the inputs and the faults, though not the machine's timing")
    parser.add_argument("--minutes", type=float, default=math.inf, help="starts no trial, and no fault of a sweep, after this")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the trials whose name has a match")
    parser.add_argument("--at", default="", metavar="REGEX", help="only the faults of a sweep that have a match, such as 'EIO at 17$'")
    parser.add_argument("--sample", type=int, metavar="N", help="only so many faults of each sweep")
    parser.add_argument("--processes", action="store_true", help="gives every command of a sweep a process of its own, and not only those that are killed")
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=", ".join(FAMILIES))
    options = parser.parse_args()
    if not set(options.families) <= set(FAMILIES):
        parser.error("the families are " + ", ".join(FAMILIES))
    print(f"seed {options.seed}", flush=True)
    deadline = time.monotonic() + 60 * options.minutes
    home = Path(tempfile.mkdtemp(prefix="txn-torture-")).resolve()
    syncs = Syncs()
    sweep = partial(sweeps.sweep, partial(chosen_points, options, deadline), syncs, not options.processes)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = [pool.submit(attempt, f"{family} {name}", trial, home, options.seed, deadline)
                   for family in options.families or FAMILIES
                   for name, trial in trials_of(family, home, Random(f"{options.seed} {family}"), options.short, sweep).items()
                   if re.search(options.only, f"{family} {name}")]
        counted = sum((result.result() for result in results), Counter[str]())
    print("| Faults | Count |\n|---|---|", *(f"| {name} | {count:,} |" for name, count in sorted(counted.items())), sep="\n")
    if syncs.reached and not options.short:
        syncs.report()
    if counted["FAILURES"]:
        sys.exit(f"torture: there were {counted['FAILURES']} failures, with seed {options.seed}")
    shutil.rmtree(home)


if __name__ == "__main__":
    main()
