from collections.abc import Iterable, Sequence

from acmn.model.batch import PADDING


class Vocabulary:
    """Lower-cased words. An unseen word gets the padding's embedding, which stays zero."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        self._ids = {word: id for id, word in enumerate(words, PADDING + 1)}

    @property
    def words(self) -> list[str]:
        return list(self._ids)

    @property
    def size(self) -> int:
        return len(self._ids) + 1

    def learn(self, words: Iterable[str]) -> list[int]:
        return [self._ids.setdefault(word.lower(), len(self._ids) + 1) for word in words]

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self._ids.get(word.lower(), PADDING) for word in words]

    def unknown(self, words: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(word for word in words if word.lower() not in self._ids))
