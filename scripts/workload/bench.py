"""Times the contenders of each job in turn. scripts/bench starts it."""
import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from shutil import rmtree

import api
import changes
import contenders as c
import databases as d
import everyday
import lake
import repairs
import team
from inputs import HOME, as_csv, events

Job = Callable[[], list[c.Contender]]
HEAVY = ("Spark", "Trident", "Debezium")
SLOW_TO_PREPARE = ("-10x", "age-idle", "age-inspect", "age-next", "copy-few", "copy-complete", "copy-proof", "log-oracle", "lake-age", "lake-upsert", "lookup", "repair")
# One round of these takes minutes.
RUN_ONCE = ("-10x", "copy-complete", "copy-proof", "log-oracle", "lake-upsert", "api", "api-rate")


def with_peers(job: str, first: list[c.Contender], files: int = 50, rows: int = 100_000) -> list[c.Contender]:
    return first + [c.on_java(peer, events(files, rows), job) for peer in ("spark", "storm")]


JOBS: dict[str, Job] = {
    **{name: lambda name=name: everyday.contenders(name) for name in everyday.NAMES},
    **{f"{name}-10x": lambda name=name: everyday.contenders(name, 2_000_000) for name in everyday.NAMES},
    "ship": lambda: with_peers("ship", [c.txn_ship(events(50)), c.duckdb(events(50), "ship"), c.unbundled(c.txn_ship(events(50)))]),
    "ship-10x": lambda: [c.txn_ship(events(500)), c.duckdb(events(500), "ship")],
    "ship-one": lambda: [c.txn_ship(events(1, 5_000_000)), c.duckdb(events(1, 5_000_000), "ship")],
    "ship-csv": lambda: [c.txn_ship(as_csv(events(50))), c.duckdb(as_csv(events(50)), "ship")],
    "ship-tail": lambda: [c.txn_tail(events(50)), c.txn_ship(events(50), "txn over files")],
    "totals": lambda: with_peers("totals", [c.txn_totals(events(50)), c.duckdb(events(50), "totals")]),
    "idle": lambda: [c.again(c.txn_ship(events(50))), c.java_version(), c.unbundled(c.again(c.txn_ship(events(50)))),
                     c.on_java("spark", events(50), "idle")],
    "tiny": lambda: with_peers("tiny", [c.txn_tiny(events(200, 1))], 200, 1),
    "load": lambda: c.loaders(as_csv(events(10))),
    "copy": lambda: d.copiers(d.shop(5_000_000)),
    "copy-10x": lambda: d.copiers(d.shop(50_000_000)),
    "copy-few": lambda: [d.few_changed(500), d.few_changed(3), d.probes(500)],
    "copy-complete": d.complete_batch,
    "copy-proof": d.proof,
    "log": lambda: [changes.into_parquet(changes.BACKLOG), changes.recvlogical(changes.BACKLOG), changes.debezium(changes.BACKLOG)],
    "log-mirror": lambda: [changes.into_mirror(), changes.subscription()],
    "log-snapshot": changes.snapshot,
    "log-10x": lambda: [changes.into_parquet(changes.ONE_TRANSACTION), changes.recvlogical(changes.ONE_TRANSACTION)],
    "log-oracle": changes.oracle,
    "api": api.children,
    "api-rate": api.within_rate,
    "api-pages": lambda: [api.pages(2_000, "txn", {})],
    "api-pages-10x": lambda: [api.pages(20_000, "txn", {}), api.pages(20_000, "txn with batch_pages", {"batch_pages": 1000})],
    "lake": lambda: lake.appenders(events(50)),
    "lake-idle": lambda: lake.idlers(events(1)),
    "lake-upsert": lambda: lake.upserters(5_000_000),
    "lake-upsert-10x": lambda: lake.upserters(50_000_000)[:1],
    "lake-age": lambda: [lake.aged(10_000), lake.aged(10)],
    "sessions": lambda: team.sessions(events(50)),
    "lookup": lambda: [team.lookup(10_000_000), team.lookup(10_000)],
    "erase": team.erasure,
    "repair": repairs.one_day,
    "many-idle": lambda: team.many(["run", "--all", "--quiet"]),
    "test": team.ten_cases,
    "many-status": lambda: team.many(["status"]),
    **{f"age-{task}": lambda task=task: [c.aged(100_000, task), c.aged(10, task)] for task in ("idle", "inspect", "next")},
}


def measure(contender: c.Contender) -> tuple[float, int]:
    """Seconds, and the peak of resident memory in MiB."""
    work = HOME / "work"
    rmtree(work, ignore_errors=True)
    (work / "out").mkdir(parents=True)
    command = contender.prepare(work)
    peak = HOME / "peak"
    # Nobody is to pay for writing back what another has left.
    os.sync()
    with (work / "said").open("w") as said:
        start = time.perf_counter()
        # Linux starts a child's peak at its parent's, so the parent must be a small program and not this one.
        status = subprocess.call(["/usr/bin/time", "-f", "%M", "-o", peak, *command], cwd=work, stdout=said, stderr=subprocess.STDOUT)
        seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"bench: {contender.name} failed:\n{(work / 'said').read_text()[-2000:]}")
    return contender.check(work) or seconds, int(peak.read_text()) // 1024


def report(job: str, contenders: list[c.Contender], runs: int) -> float:
    """Prints a job's rows, and returns txn's time divided by the last contender's."""
    rounds = [[measure(contender) for contender in contenders] for _ in range(runs)]
    ours = statistics.median(each[0][0] for each in rounds)
    for contender, results in zip(contenders, zip(*rounds)):
        times = [seconds for seconds, _ in results]
        median = statistics.median(times)
        ratio = "" if contender is contenders[0] else f"{ours / median:.2f}" if ours >= median else f"1/{median / ours:.1f}"
        print(f"| {job} | {contender.name} | {median:.2f} | {min(times):.2f}-{max(times):.2f} | {ratio} | {max(memory for _, memory in results)} |", flush=True)
    return ours / statistics.median(each[-1][0] for each in rounds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("--quick", action="store_true", help="leave out Spark, Trident, Debezium, and the jobs that take long to prepare")
    parser.add_argument("--runs", type=int, default=3, help="of each contender; a job that takes minutes runs once (default: 3)")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    options = parser.parse_args()
    if options.runs < 1 or not set(options.jobs) <= set(JOBS):
        parser.error("the jobs are " + ", ".join(JOBS) + "; each runs at least once")
    print("| Job | Program | Median s | Range | Ratio | Peak MiB |\n|---|---|---|---|---|---|")
    ratios: dict[str, float] = {}
    failed: list[str] = []
    for job in options.jobs or [name for name in JOBS if not (options.quick and name.endswith(SLOW_TO_PREPARE))]:
        if not job.startswith(("load", "copy", "log")) or "TXN_TEST_LOGICAL" in os.environ:
            try:
                chosen = [each for each in JOBS[job]() if not (options.quick and each.name in HEAVY)]
                ratios[job] = report(job, chosen, 1 if job.endswith(RUN_ONCE) else options.runs)
            except (SystemExit, subprocess.CalledProcessError) as failure:
                # One job must not cost the figures of hours.
                print(f"FAILED {job}: {failure} {getattr(failure, 'stderr', '')}", file=sys.stderr)
                failed.append(job)
    if set(everyday.NAMES) <= set(ratios):
        print(f"\nThe geometric mean of the everyday jobs' ratios is {statistics.geometric_mean(ratios[name] for name in everyday.NAMES):.2f}.")
    if failed:
        sys.exit(f"bench: these jobs failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
