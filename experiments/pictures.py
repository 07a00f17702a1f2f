"""Time one picture in each format, and a gallery of 200: python -m experiments.pictures RUN"""

import sys
import tempfile
import time
from pathlib import Path

import acmn
from acmn.data.splits import DataSplits
from acmn.explain import SUFFIXES, save
from acmn.utils.outputs import OutputFile

GALLERY = 200

if __name__ == "__main__":
    predictor = acmn.load(sys.argv[1])
    split = DataSplits(predictor.config).test.only_examples(range(GALLERY))
    longest = max(split.examples, key=lambda example: len(example.text))
    with tempfile.TemporaryDirectory() as folder:
        for suffix in SUFFIXES:
            started = time.perf_counter()
            predictor.ask(split.pictures[longest.picture], longest.text).save(Path(folder, f"one{suffix}"))
            print(f"{suffix} {time.perf_counter() - started:.2f} s")
        started, gallery = time.perf_counter(), Path(folder, "gallery.html")
        save(predictor.explain(split), OutputFile(gallery))
        print(f"gallery {time.perf_counter() - started:.1f} s, {gallery.stat().st_size / 1e6:.1f} MB")
