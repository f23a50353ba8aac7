"""A JVM that runs one command after another. Starting Java costs several times what a small command does."""
import json
import os
import subprocess
import threading
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARIES = HERE.parents[1] / "cli/target/dist/lib"
SECONDS_FOR_A_COMMAND = 300


def start() -> subprocess.Popen[str]:
    """The process ends with its input."""
    settings = {"java.library.path": LIBRARIES, "org.sqlite.lib.path": LIBRARIES, "txn.modules": LIBRARIES / "modules"}
    return subprocess.Popen(["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=200m",
                             *(f"-D{name}={value}" for name, value in settings.items()), "-cp", f"{LIBRARIES}/*", HERE / "src/CommandHost.java"],
                            env={**os.environ, "LC_ALL": "C.UTF-8", "LD_PRELOAD": os.environ["TXN_SHIM"]}, cwd="/", encoding="utf-8",
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@dataclass
class Host:
    process: subprocess.Popen[str] = field(default_factory=start)

    def run(self, folder: Path, words: list[str], faults: dict[str, str]) -> tuple[int, str]:
        """The exit code, and what the command has said."""
        assert self.process.stdout is not None
        timer = threading.Timer(SECONDS_FOR_A_COMMAND, self.process.kill)
        timer.start()
        print(json.dumps({"folder": str(folder), "words": words, "faults": faults}), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        timer.cancel()
        if not answer:
            self.process = start()
            return -1, "the command has hung, or has ended its JVM"
        exit_code, said = json.loads(answer)
        return exit_code, said

    def release_files(self) -> None:
        """Java unmaps a file only when it collects the buffer, and until then its disk cannot be unmounted."""
        print(file=self.process.stdin, flush=True)


own = threading.local()


def of_this_thread() -> Host:
    if not hasattr(own, "host"):
        own.host = Host()
    host: Host = own.host
    return host
