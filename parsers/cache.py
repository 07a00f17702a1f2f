"""Unpruned parses on disk, keyed by text: one SQLite file per parser, safe to share between processes."""

import logging
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from sys import intern
from typing import TypeVar

from parsers.errors import ParserError, first_line
from parsers.tree import Parse

Result = TypeVar("Result")

_LOCK_TIMEOUT_SECONDS = 120
_TEXTS_PER_QUERY = 900  # older SQLite builds take at most 999 parameters


class ParseCache:
    """Without a path it is a temporary file, which still lets duplicates be parsed once in flat memory."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None

    def read(self, texts: Sequence[str]) -> dict[str, Parse]:
        """The parses that are known. A row that fails its checksum counts as missing."""

        def select(database: sqlite3.Connection) -> dict[str, Parse]:
            found = {}
            for start in range(0, len(texts), _TEXTS_PER_QUERY):
                keys = [text.encode() for text in texts[start : start + _TEXTS_PER_QUERY]]
                query = f"SELECT * FROM parses_v1 WHERE text IN ({','.join('?' * len(keys))})"
                for key, value, checksum in database.execute(query, keys):
                    if isinstance(value, bytes) and zlib.crc32(key + value) == checksum:
                        parse = _decode(key, value)
                        found[parse.text] = parse
            return found

        return self._run(select)

    def write(self, parses: Sequence[Parse]) -> None:
        rows = [(key, value, zlib.crc32(key + value)) for key, value in map(_encode, parses)]
        self._run(lambda database: database.executemany("REPLACE INTO parses_v1 VALUES (?, ?, ?)", rows))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _run(self, action: Callable[[sqlite3.Connection], Result]) -> Result:
        """Run one transaction, starting the file afresh if SQLite finds it damaged."""
        try:
            try:
                with self._connect() as database:
                    return action(database)
            except sqlite3.DatabaseError as error:
                if not self._path or not _is_damage(error):
                    raise
            logging.getLogger(__name__).warning("The parse cache %s is damaged; rebuilding it", self._path)
            self.close()
            self._path.unlink(missing_ok=True)
            with self._connect() as database:
                return action(database)
        except (OSError, sqlite3.Error) as error:
            place = self._path or "in the temporary folder"
            raise ParserError(f"cannot use the parse cache {place}: {first_line(error)}") from error

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            if self._path:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            # A generator may be finished by another thread than the one that started it.
            self._connection = sqlite3.connect(
                self._path or "", timeout=_LOCK_TIMEOUT_SECONDS, check_same_thread=False
            )
            self._connection.execute("PRAGMA synchronous = OFF")  # what a power cut damages is parsed again
            self._connection.execute(
                "CREATE TABLE IF NOT EXISTS parses_v1 (text BLOB PRIMARY KEY, parse BLOB, checksum INTEGER)"
            )
        return self._connection


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    """Whether a new file would help. It would not with a full disk, a lock or a read-only folder."""
    name = getattr(error, "sqlite_errorname", "")
    # The last one means that another process has just replaced the file.
    return type(error) is sqlite3.DatabaseError or name in ("SQLITE_ERROR", "SQLITE_READONLY_DBMOVED")


def _encode(parse: Parse) -> tuple[bytes, bytes]:
    columns = (parse.words, parse.tags, map(str, parse.heads), parse.relations)
    return parse.text.encode(), "\n".join(map("\t".join, columns)).encode()


def _decode(key: bytes, value: bytes) -> Parse:
    # Interned, because a caller may hold a million parses that share a few hundred strings.
    words, tags, heads, relations = (column.split("\t") for column in value.decode().split("\n"))
    return Parse(
        tuple(map(intern, words)),
        tuple(map(intern, tags)),
        tuple(map(int, heads)),
        tuple(map(intern, relations)),
        key.decode(),
    )
