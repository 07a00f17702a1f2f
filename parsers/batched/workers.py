"""Batches of one length, spread over threads."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item", bound=Sized)
Result = TypeVar("Result")


class Workers:
    """As many single-threaded workers as torch has threads, which by default is one per core.

    Torch releases the GIL, so threads scale like processes without a second copy of the models or a
    `__main__` guard.
    """

    def __enter__(self) -> "Workers":
        self._threads = torch.get_num_threads()
        self._pool = ThreadPoolExecutor(self._threads, initializer=_use_one_thread)
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        torch.set_num_threads(self._threads)  # the workers changed the default for new threads too

    def map_by_length(
        self,
        function: Callable[[Sequence[Item]], Iterable[Result]],
        items: Sequence[Item],
        batch_size: int,
        length_step: int = 1,
    ) -> list[Result]:
        """A result per item, in order. A batch holds items of one length, counted in whole `length_step`s."""
        by_length = defaultdict(list)
        for index, item in enumerate(items):
            by_length[len(item) // length_step].append(index)
        batches = [
            indices[start : start + batch_size]
            for indices in by_length.values()
            for start in range(0, len(indices), batch_size)
        ]
        batches.sort(key=lambda batch: -len(batch) * len(items[batch[0]]))  # so the workers end together

        def run(batch: list[int]) -> list[tuple[int, Result]]:
            with torch.inference_mode(), torch.autocast("cpu", enabled=False):
                return list(zip(batch, function([items[index] for index in batch]), strict=True))

        # A new thread would set up its kernels afresh, which takes longer than one text does.
        done = map(run, batches) if len(items) == 1 else self._pool.map(run, batches)
        results = dict(pair for pairs in done for pair in pairs)
        return [results[index] for index in range(len(items))]


def _use_one_thread() -> None:
    torch.get_num_threads()  # torch sets a new thread's count on first use, which would undo ours
    torch.set_num_threads(1)
