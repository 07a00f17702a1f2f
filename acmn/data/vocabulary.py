"""Words as ids."""

from collections.abc import Iterable, Sequence

from acmn.model.batch import PADDING
from parsers import Tree


class Vocabulary:
    """Lower-cased words. An unseen word gets the padding's embedding, which stays zero."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        self._ids = {word: id for id, word in enumerate(words, PADDING + 1)}

    def __contains__(self, word: str) -> bool:
        return word.lower() in self._ids

    @classmethod
    def of(cls, trees: Iterable[Tree]) -> "Vocabulary":
        """Every word of these trees."""
        vocabulary = cls()
        for tree in trees:
            vocabulary.learn(tree.parse.words)
        return vocabulary

    @property
    def words(self) -> list[str]:
        """In the order of their ids."""
        return list(self._ids)

    @property
    def size(self) -> int:
        """The rows of an embedding, the padding's included."""
        return len(self._ids) + 1

    def learn(self, words: Iterable[str]) -> list[int]:
        """Their ids, giving each new word the next one."""
        return [self._ids.setdefault(word.lower(), len(self._ids) + 1) for word in words]

    def encode(self, words: Iterable[str]) -> list[int]:
        """Their ids."""
        return [self._ids.get(word.lower(), PADDING) for word in words]

    def unknown(self, words: Iterable[str]) -> list[str]:
        """Those that have no id, each once."""
        return list(dict.fromkeys(word for word in words if word.lower() not in self._ids))
