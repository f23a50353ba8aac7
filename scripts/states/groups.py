"""The outputs of each archive, and how what a server holds gets into the pipeline's folder."""
import json
import os
import subprocess
import threading
import urllib.parse
import urllib.request
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from remote import DIRECT, JAVA, free_port, kafka, seaweed

SALES = "sql: from sales"
TOTALS = "sql: from totals, key: [name], merge: {price: sum, n: sum}"
PASSWORD = "test-password"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


class Group:
    """Outputs that share a pipeline. Addresses are variables, since the tests have servers of their own."""

    stops: tuple[str, ...] = ("prepared", "replay", "rewind")
    replay_flags: tuple[str, ...] = ()

    def __init__(self, version: str, scratch: Path, running: ExitStack) -> None:
        self.version = version

    def outputs(self, stop: str) -> list[str]:
        raise NotImplementedError

    def create(self, folder: Path) -> dict[str, str]:
        """Makes an empty destination, and returns the variables that lead to it."""
        return {}

    def printed(self, folder: Path, text: str) -> None:
        """Takes a command's standard output."""

    def dump(self, folder: Path) -> None:
        """Copies the destination into the folder."""


class AppendOnly(Group):
    stops = ("prepared", "replay")
    replay_flags = ("--append",)


class Local(Group):
    def outputs(self, stop: str) -> list[str]:
        files = {"jsonl": "format: jsonl", "csv": "format: csv", "parquet": "format: parquet", "gzip": "compression: gzip",
                 "zstd": "format: csv, compression: zstd", "partitioned": "format: parquet, partition_by: [name, day]"}
        return [*(f"{name}: {{type: files, path: out/{name}, {settings}, {SALES}}}" for name, settings in files.items()),
                f"by_name: {{type: state, {TOTALS}}}",
                'by_all: {type: state, key: [day, seen, ratio, paid, tags, rate], merge: {n: sum},'
                ' sql: "select day, seen, ratio, paid, tags, 1.50 as rate, count(*) as n from batch group by all"}']


class Sqlite(Group):
    login = 'url: "jdbc:sqlite:out.db"'

    def outputs(self, stop: str) -> list[str]:
        return [f"appended: {{type: jdbc, {self.login}, table: appended, {SALES}}}",
                f"keyed: {{type: jdbc, {self.login}, table: keyed, {TOTALS}}}"]


class Postgres(Sqlite):
    login = 'url: "${DB_URL}", user: tester, password: "${DB_PASSWORD}"'

    def address(self, database: str) -> str:
        return f"postgresql://tester:{PASSWORD}@{os.environ['TXN_TEST_POSTGRES']}/{database}"

    def create(self, folder: Path) -> dict[str, str]:
        output_of("psql", "-X", self.address("postgres"), "-c", f"create database old_{folder.name}")
        return {"DB_URL": f"jdbc:postgresql://{os.environ['TXN_TEST_POSTGRES']}/old_{folder.name}", "DB_PASSWORD": PASSWORD}

    def dump(self, folder: Path) -> None:
        lines = output_of("pg_dump", "--inserts", "--no-owner", self.address(f"old_{folder.name}")).splitlines(keepends=True)
        # The tests load it through JDBC, which does not know psql's own commands.
        (folder / "dump.sql").write_text("".join(line for line in lines if not line.startswith(("\\", "--"))))


class MariaDb(Sqlite):
    login = Postgres.login

    def client(self, program: str, *arguments: str) -> str:
        host, port = os.environ["TXN_TEST_MARIADB"].split(":")
        return output_of(program, "--no-defaults", "-h", host, "-P", port, "-u", "tester", f"-p{PASSWORD}", *arguments)

    def create(self, folder: Path) -> dict[str, str]:
        self.client("mariadb", "-e", f"create database old_{folder.name}")
        return {"DB_URL": f"jdbc:mariadb://{os.environ['TXN_TEST_MARIADB']}/old_{folder.name}", "DB_PASSWORD": PASSWORD}

    def dump(self, folder: Path) -> None:
        (folder / "dump.sql").write_text(self.client("mariadb-dump", "--skip-comments", "--hex-blob", f"old_{folder.name}"))


class S3(Group):
    def __init__(self, version: str, scratch: Path, running: ExitStack) -> None:
        super().__init__(version, scratch, running)
        filer = free_port()
        self.bucket = f"http://127.0.0.1:{filer}/buckets/lake"
        self.server = seaweed(scratch / "weed", filer)
        running.callback(self.server.close)
        self.server.start()

    def outputs(self, stop: str) -> list[str]:
        place = 'type: files, endpoint: "${ENDPOINT}", path: "s3://${BUCKET}/' + stop
        return [f'jsonl: {{{place}/jsonl", {SALES}}}',
                f'partitioned: {{{place}/partitioned", format: csv, partition_by: [name], {SALES}}}']

    def create(self, folder: Path) -> dict[str, str]:
        return {"ENDPOINT": f"http://127.0.0.1:{self.server.port}", "BUCKET": "lake", "AWS_ACCESS_KEY_ID": "t",
                "AWS_SECRET_ACCESS_KEY": "torture", "AWS_EC2_METADATA_DISABLED": "true"}

    def dump(self, folder: Path) -> None:
        self.copy(folder.name, folder / "bucket")

    def copy(self, prefix: str, target: Path) -> None:
        (target / prefix).mkdir(parents=True)
        listing = urllib.request.Request(f"{self.bucket}/{urllib.parse.quote(prefix)}/", headers={"Accept": "application/json"})
        for entry in json.load(DIRECT.open(listing))["Entries"] or []:
            key = entry["FullPath"].removeprefix("/buckets/lake/")
            # The highest bit of Go's file mode marks a folder.
            if entry["Mode"] >> 31:
                self.copy(key, target)
            else:
                (target / key).write_bytes(DIRECT.open(f"{self.bucket}/{urllib.parse.quote(key)}").read())


class Kafka(AppendOnly):
    def __init__(self, version: str, scratch: Path, running: ExitStack) -> None:
        super().__init__(version, scratch, running)
        self.server = kafka(scratch / "kafka")
        self.brokers = f"127.0.0.1:{self.server.front}"
        running.callback(self.server.close)
        self.server.start()

    def outputs(self, stop: str) -> list[str]:
        return [f'{name}: {{type: kafka, brokers: "${{BROKERS}}", topic: old-{self.version}-{stop}-{name}, key: id, {SALES}}}'
                for name in ("first", "second")]

    def create(self, folder: Path) -> dict[str, str]:
        return {"BROKERS": self.brokers}

    def dump(self, folder: Path) -> None:
        program = Path(__file__).with_name("src") / "DumpTopics.java"
        (folder / "topics.tsv").write_text(output_of(*JAVA, "-Dfile.encoding=UTF-8", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                                                     program, self.brokers, f"-{folder.name}-"))


class Unmarked(AppendOnly):
    """The outputs exec, http and stdout. What each has received is in a file of its name."""

    def __init__(self, version: str, scratch: Path, running: ExitStack) -> None:
        super().__init__(version, scratch, running)

        class Receiver(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                with (scratch / self.path.strip("/") / "http.jsonl").open("ab") as received:
                    received.write(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response_only(204)
                self.end_headers()

        self.server = running.enter_context(HTTPServer(("127.0.0.1", 0), Receiver))
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        running.callback(self.server.shutdown)

    def outputs(self, stop: str) -> list[str]:
        return [f'exec: {{type: exec, command: [sh, -c, "cat >>exec.jsonl"], {SALES}}}',
                f'http: {{type: http, url: "${{HOOK}}", {SALES}}}', f"stdout: {{type: stdout, {SALES}}}"]

    def create(self, folder: Path) -> dict[str, str]:
        return {"HOOK": f"http://127.0.0.1:{self.server.server_port}/{folder.name}", "no_proxy": "127.0.0.1"}

    def printed(self, folder: Path, text: str) -> None:
        with (folder / "stdout.jsonl").open("a") as received:
            received.write(text)


GROUPS: dict[str, type[Group]] = {
    "local": Local, "sqlite": Sqlite, "postgres": Postgres, "mariadb": MariaDb, "s3": S3, "kafka": Kafka, "unmarked": Unmarked}
