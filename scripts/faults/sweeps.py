"""A fault at each system call of a command in turn."""
import os
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path
from random import Random

import durability
import host
from commands import Builder, Command
from syncs import Syncs
from volumes import volume
from world import Failure, copy_contents, require

CALLS = {"kill": "sync rename unlink", "power cut": "sync", "EIO": "write sync", "ENOSPC": "write sync"}
# A fault, and the number of the call that it strikes.
Point = tuple[str, int]


def traced(command: Command, fault: dict[str, str], allowed: tuple[int, ...]) -> int:
    world = command.world
    variables = {"FAULT_ROOT": str(world.root), "FAULT_TRACE": str(world.root.with_name("trace")), "FAULT_APART": "1" if command.apart else "", **fault}
    if world.host is None or fault.get("FAULT_DO") == "kill" or "--spark" in command.words:
        process = world.start(command.words, {"LD_PRELOAD": os.environ["TXN_SHIM"], **variables})
        world.finish(process, allowed)
        return process.returncode
    exit_code, said = world.host.run(world.root, command.words, variables)
    world.require_exit(command.words, exit_code, said, allowed)
    return exit_code


def begin(command: Command) -> None:
    for name in ("trace", "said"):
        command.world.root.with_name(name).unlink(missing_ok=True)
    command.world.restore()


def trace_of(command: Command, strict: bool) -> durability.Trace:
    world = command.world
    return durability.Trace(durability.read(world.root.with_name("trace"), world.root),
                            {f"/{path.relative_to(world.saved)}" for path in world.saved.rglob("*")}, strict, command.gone_for_good)


def require_durable(trace: durability.Trace) -> None:
    breach = trace.first_breach()
    require(breach is None, str(breach))


def rehearse(command: Command, syncs: Syncs) -> list[Point]:
    """Runs the command with no fault, and returns the faults that can strike it."""
    begin(command)
    traced(command, {}, (0,))
    trace = trace_of(command, strict=True)
    require_durable(trace)
    command.check()
    syncs.take_out_each(trace)
    command.world.clear()
    points: list[Point] = []
    for fault in command.faults:
        paths = [path for kind, path, _ in trace.events if {"link": "rename"}.get(kind, kind) in CALLS[fault].split()]
        points += [(fault, number) for number, path in enumerate(paths, 1) if re.search(command.strikes, path)]
    return points


def strike(command: Command, fault: str, number: int, syncs: Syncs) -> Counter[str]:
    world, cuts, kills = command.world, fault == "power cut", fault in ("kill", "power cut")
    with volume(world.root) if cuts else nullcontext() as disk:
        try:
            begin(command)
            if cuts:
                subprocess.run(["sync", "-f", world.root], check=True)
            # Under Spark, a killed driver leaves its launcher to report that.
            exit_code = traced(command, {"FAULT_CALLS": CALLS[fault], "FAULT_AT": str(number), "FAULT_DO": "kill" if kills else fault},
                               (0, -9, 137) if kills else (0, *command.failures))
            if disk is not None:
                disk.lose_power()
                disk.restart()
            # Exit 0 promises the result. Only the removal of source files may be left to the next run.
            if exit_code != 0 or (world.root / "done").exists():
                command.meanwhile()
                traced(command, {}, (0,))
            trace = trace_of(command, strict=False)
            if not cuts and command.words[0] != "backup":
                require_durable(trace)
                for orphan in trace.orphans():
                    Path(f"{world.root}{orphan}").unlink()
                syncs.take_out_each(trace)
            command.check()
        except Failure as failure:
            evidence = world.root.with_name(f"{fault.replace(' ', '-')}-{number}")
            copy_contents(world.root, evidence / "disk")
            subprocess.run(["cp", world.root.with_name("trace"), world.root.with_name("said"), evidence], check=True)
            print(f"FAILED {world.root.parent.name}, {fault} at {number}: {failure}\n  The evidence is in {evidence}", flush=True)
            return Counter({"FAILURES": 1})
        finally:
            if not cuts:
                world.clear()
            elif world.host is not None:
                world.host.release_files()
    return Counter({f"{fault} at each call in turn": any(kind == "fault" for kind, _, _ in trace.events)})


def sweep(choose: Callable[[list[Point], Random], Iterator[Point]], syncs: Syncs, shares_jvm: bool, build: Builder, folder: Path, chance: Random) -> Counter[str]:
    with ExitStack() as running:
        command = build(folder / "disk", running)
        command.world.save()
        points = rehearse(command, syncs)
        command.world.host = host.of_this_thread() if shares_jvm else None
        results = [strike(command, *point, syncs) for point in choose(points, chance)]
        return sum(results, Counter({"calls that the sweeps left out": len(points) - len(results)}))
