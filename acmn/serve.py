"""The page, live: an image and a question go in, and a click pins a node."""

import tempfile
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

from flask import Flask, request
from pydantic import Base64Bytes, BaseModel, Field, ValidationError
from werkzeug.exceptions import HTTPException

from acmn.answer import Answer
from acmn.data.pictures import Picture, is_json, is_text_file, open_image
from acmn.errors import AcmnError
from acmn.explain.page import list_item, page
from acmn.explain.tiles import tile_for
from acmn.predictor import Predictor
from acmn.run import RunFolder
from acmn.utils.files import read_json

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 64 * 2**20

Fraction = Annotated[float, Field(ge=0, le=1)]


class Upload(BaseModel):
    """A file from the page."""

    name: str
    content: Base64Bytes


class Question(BaseModel):
    """What the page sends."""

    picture: Upload | None = None
    text: str
    pins: dict[int, tuple[Fraction, Fraction]] = {}  # by node, where its card's image was clicked


def build_app(run: RunFolder, predictor: Predictor) -> Flask:
    """It takes JSON alone, and only under this machine's own names, so that no other site can use it."""
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    sample = read_json(run.sample) if run.sample.exists() else None
    one_at_a_time = Lock()

    @app.get("/")
    def home() -> str:
        with one_at_a_time:
            first = [predictor.ask(run.path / sample["image"], sample["question"])] if sample else []
            return page(first, is_live=True)

    @app.post("/ask")
    def ask() -> dict[str, Any]:
        question = Question.model_validate(request.get_json())
        if question.picture is None and sample is None:
            raise AcmnError("choose an image first, or drop one on the page")
        with one_at_a_time, tempfile.TemporaryDirectory() as folder:
            if question.picture is None:
                assert sample
                return {"item": list_item(_answer(predictor, run.path / sample["image"], question))}
            path = Path(folder, "upload" + _suffix_of(question.picture.name))
            path.write_bytes(question.picture.content)
            try:
                # In memory, an image is known by its pixels, and so is encoded once for all its questions.
                picture = path if is_json(path) or is_text_file(path) else open_image(path)
                return {"item": list_item(_answer(predictor, picture, question))}
            except AcmnError as fault:
                raise AcmnError(str(fault).replace(str(path), question.picture.name)) from None

    @app.errorhandler(AcmnError)
    @app.errorhandler(ValidationError)
    @app.errorhandler(HTTPException)
    def refuse(fault: Exception) -> tuple[dict[str, str], int]:
        return {"error": str(fault)}, getattr(fault, "code", 400)

    return app


def _suffix_of(name: str) -> str:
    suffix = Path(name).suffix.lower()
    return suffix if suffix in (".json", ".txt") else ""


def _answer(predictor: Predictor, picture: Picture, question: Question) -> Answer:
    plain = predictor.ask(picture, question.text)
    if not question.pins or not plain.masks:
        return plain
    tile = tile_for(plain.picture)
    shape = plain.masks[0].shape
    return predictor.ask(
        picture, question.text, pin={node: tile.place_at(*at, shape) for node, at in question.pins.items()}
    )
