"""Has txn 0.1.0 make each of the wrong results that it is known to give, and packs them for OldWrongResultsTest. Args: TXN."""
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from make import without_owner
from world import ROOT

HEAD = """name: p
retry: {attempts: 1}
keep: {input: 36500d, undo: 36500d}
coordinator: {type: files, path: "in/*", settle: 0s, batch_files: 1}
"""
FILES = "outputs:\n  out: {type: files, path: out}\n"
SUM = "  sums: {type: state, key: [k], merge: {n: sum}}\n"

# Each case is a pipeline, and a script that leaves the wrong result.
CASES = {
    "json-keys": ("emitter: {type: jsonl, columns: {k: json, n: bigint}}\n" + FILES + SUM, """
        printf '%s\\n' '{"k":5,"n":1}' '{"k":"5","n":10}' >in/1; txn run"""),
    "rejects": ("emitter: {type: jsonl, columns: {id: bigint, a: bigint, b: varchar}}\non_bad_record: reject\n" + FILES, """
        printf '%s\\n' '{"id":1,"a":"x","b":"1"}' '{"id":2,"a":"2","b":"y"}' '{"id":3,"a":"3","b":"3"}' >in/1; txn run
        sed -i 's/a: bigint, b: varchar/a: varchar, b: bigint/' pipeline.yaml; txn replay --txid 1 --yes"""),
    "dedupe": ("emitter: {type: jsonl, columns: {a: bigint, b: bigint}}\ndedupe: {key: [a], within: 36500d}\n" + FILES, """
        printf '%s\\n' '{"a":2,"b":20}' '{"a":2,"b":30}' '{"a":3,"b":30}' >in/1
        mkdir out; touch out/p-0000000001.jsonl; ! txn run; rm out/p-0000000001.jsonl
        sed -i 's/key: .a./key: [b]/' pipeline.yaml; txn run
        echo '{"a":7,"b":20}' >in/2; txn run"""),
    "older-input": ("emitter: {type: jsonl, columns: {k: bigint, n: bigint}}\n" + FILES + SUM, """
        echo '{"k":1,"n":1}' >in/1; txn run
        echo '{"k":1,"n":500}' >in/1; txn replay --txid 1 --output out --accept-changed --yes"""),
    "masked-name": ("emitter: {type: jsonl, columns: {id: bigint}, origin: true}\n" + FILES, """
        export CUSTOMER_KEY=acme-4711; sed -i 's#in/[*]"#in/${CUSTOMER_KEY}/*", after: delete#' pipeline.yaml
        mkdir in/acme-4711; echo '{"id":1}' >in/acme-4711/a; txn run"""),
}


def main(txn: str) -> None:
    archive = ROOT / "cli/src/test/resources/states/wrong-results-of-0.1.0.tar.gz"
    if archive.exists():
        print(f"{archive} exists, and is left as it is")
        return
    with TemporaryDirectory() as scratch:
        for name, (pipeline, script) in CASES.items():
            folder = Path(scratch, name)
            (folder / "in").mkdir(parents=True)
            (folder / "pipeline.yaml").write_text(HEAD + pipeline)
            subprocess.run(["sh", "-ec", script], cwd=folder, env={**os.environ, "PATH": f"{Path(txn).parent}:{os.environ['PATH']}"}, check=True)
        with tarfile.open(archive, "w:gz") as packed:
            for name in CASES:
                packed.add(Path(scratch, name), name, filter=without_owner)
    print(archive)


if __name__ == "__main__":
    main(*sys.argv[1:])
