"""Bulk parsing against stock Stanza: speed, equal trees, memory and the cache.

python -m experiments.parser.speed CLEVR/questions/CLEVR_train_questions.json --baseline FOLDER

Every time is that of a whole process, with its imports and the loading of its models.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ijson

from parsers.stanza_parser import BUNDLED_FOLDER

STOCK = """
import sys, stanza
pipeline = stanza.Pipeline("en", dir=sys.argv[1], processors="tokenize,pos,depparse", download_method=None,
                           tokenize_no_ssplit=True, depparse_pretagged=True, use_gpu=False, verbose=False)
for document in pipeline.bulk_process(open(sys.argv[2], encoding="utf-8").read().splitlines()):
    print(f"{document:c}\\n")
"""


def run(name: str, command: list[str], count: int, output: Path) -> float:
    """Time a command that prints CoNLL-U, with a cache of its own beside its output."""
    environment = {**os.environ, "ACMN_CACHE": str(output.parent / f"cache-{count}")}
    start = time.perf_counter()
    with output.open("w") as file:
        process = subprocess.Popen([sys.executable, *command], stdout=file, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"{name} failed")
    mebibytes = usage.ru_maxrss // 1024
    print(f"{name:22} {count:7,} texts {seconds:7.1f} s {count / seconds:7,.0f}/s {mebibytes:6,} MiB")
    return seconds


def trees(path: Path) -> list[list[list[str]]]:
    """Each word's form, UPOS, head and relation."""
    return [
        [[row.split("\t")[column] for column in (1, 3, 6, 7)] for row in block.split("\n") if row[0] != "#"]
        for block in path.read_text(encoding="utf-8").strip().split("\n\n")
    ]


def write_distinct_questions(path: Path, count: int, texts: Path) -> int:
    seen: dict[str, None] = {}
    with path.open("rb") as file:
        for question in ijson.items(file, "questions.item.question"):
            seen[question] = None
            if len(seen) == count:
                break
    texts.write_text("\n".join(seen) + "\n", encoding="utf-8")
    return len(seen)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("questions", type=Path, help="a CLEVR questions file")
    options.add_argument("--count", type=int, default=20_000)
    options.add_argument("--baseline", help="also time stock Stanza with this folder of models")
    options.add_argument("--compare", action="store_true", help="compare trees with stock Stanza's")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        texts, ours, stock = (Path(temporary, name) for name in ("texts", "ours", "stock"))
        count = write_distinct_questions(arguments.questions, arguments.count, texts)
        command = ["-m", "acmn", "parse", "--file", str(texts), "--format", "conllu"]
        seconds = run("acmn parse", command, count, ours)
        run("acmn parse, cached", command, count, ours)
        if arguments.baseline:
            baseline = run("stock, baseline", ["-c", STOCK, arguments.baseline, str(texts)], count, stock)
            print(f"acmn parse is {baseline / seconds:.1f} times as fast")
        if arguments.compare:
            run("stock, bundled", ["-c", STOCK, str(BUNDLED_FOLDER), str(texts)], count, stock)
            equal = sum(a == b for a, b in zip(trees(ours), trees(stock), strict=True))
            print(f"{equal:,} of {count:,} trees are equal")


if __name__ == "__main__":
    main()
