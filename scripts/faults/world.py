"""A pipeline in a folder, and the commands that run in it. The checks of its outputs share nothing with txn but its command line."""
import os
import shutil
import signal
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from host import SECONDS_FOR_A_COMMAND, Host

ROOT = Path(__file__).resolve().parents[2]
TODAY = ROOT / "cli/target/dist/bin/txn"
# A command may end before its kill.
KILLED = (0, -9)


class Failure(Exception):
    """txn has broken a promise."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def kill(process: subprocess.Popen[str]) -> None:
    """With the programs that it has started, as the end of a machine would."""
    try:
        os.killpg(process.pid, signal.SIGKILL)
    except ProcessLookupError:
        pass


def copy_contents(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "-a", f"{source}/.", target], check=True)


@dataclass
class Folder:
    """txn's files are below `root`. What it says goes beside that, where no fault reaches."""

    root: Path
    program: Path = field(default=TODAY, kw_only=True)
    # Without one, each command is a process of its own.
    host: Host | None = field(default=None, kw_only=True)

    def start(self, words: list[str], environment: dict[str, str] | None = None) -> subprocess.Popen[str]:
        variables = {**os.environ, "TXN_JAVA_OPTS": "-XX:TieredStopAtLevel=1", "SPARK_HOME": os.environ["TXN_TEST_SPARK_HOME"],
                     "SPARK_LOCAL_IP": "127.0.0.1", **(environment or {})}
        return subprocess.Popen(["sh", self.program, *words], cwd=self.root, env=variables, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, stdin=subprocess.DEVNULL, start_new_session=True)

    def finish(self, process: subprocess.Popen[str], allowed: tuple[int, ...] = (0,), before: str = "") -> str:
        try:
            said = before + process.communicate(timeout=SECONDS_FOR_A_COMMAND)[0]
        except subprocess.TimeoutExpired:
            kill(process)
            raise Failure(f"{process.args} does not end") from None
        return self.require_exit(process.args, process.returncode, said, allowed)

    def require_exit(self, command: object, exit_code: int, said: str, allowed: tuple[int, ...]) -> str:
        with self.root.with_name("said").open("a") as log:
            log.write(f"$ {command}\n{said}exit {exit_code}\n")
        require(exit_code in allowed and "internal error" not in said, f"{command} ends with {exit_code}: {said[-600:]}")
        return said

    def txn(self, *words: str, allowed: tuple[int, ...] = (0,)) -> str:
        if self.host is None:
            return self.finish(self.start(list(words)), allowed)
        return self.require_exit(words, *self.host.run(self.root, list(words), {}), allowed)


@dataclass
class World(Folder, ABC):
    """A pipeline with a source that the torture feeds, and so with outputs whose right rows it knows."""

    @abstractmethod
    def add(self, batches: int) -> None:
        """Gives the source more input."""

    @abstractmethod
    def check_beginning(self) -> int:
        """Checks what a reader sees right after a fault in a run. Returns the number of batches that the outputs lack."""

    @abstractmethod
    def check_whole(self) -> None:
        """Checks what a reader sees after a command has succeeded."""

    def rotate(self, chance: Random) -> None:
        """Rotates the source, if it is a log."""

    def refill(self, batches: int) -> None:
        self.add(max(0, batches - self.check_beginning()))

    def settle(self) -> None:
        """Makes what the torture has written durable, and nothing that txn has."""
        if os.path.ismount(self.root):
            for path in [*filter(Path.is_file, self.root.iterdir()), *(self.root / "in").rglob("*"), self.root / "in", self.root]:
                descriptor = os.open(path, os.O_RDONLY)
                os.fsync(descriptor)
                os.close(descriptor)

    @property
    def saved(self) -> Path:
        return self.root.with_name("saved")

    def save(self) -> None:
        """Sets the files aside, and leaves the folder empty."""
        self.root.rename(self.saved)
        self.root.mkdir()

    def restore(self) -> None:
        """Fills the empty folder as it was saved. The path stays the same, since Iceberg stores it."""
        copy_contents(self.saved, self.root)

    def clear(self) -> None:
        shutil.rmtree(self.root)
        self.root.mkdir()
