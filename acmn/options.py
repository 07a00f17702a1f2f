"""The options that every task shares. A task's own are in its folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from pydantic.fields import FieldInfo

from acmn import registry
from acmn.errors import AcmnError
from acmn.usage import note_option

Precision = Literal["auto", "float32", "bfloat16"]
Side = Annotated[int, Field(ge=16, le=1024)]
DETECTOR = "google/owlvit-base-patch32"
MATCHER = "google/siglip-base-patch16-224"
# A stored run finds its training images again by this, so it must stay.
ENOUGH_QUESTIONS = 60_000


class Traits(NamedTuple):
    """What shared code needs to know of an option."""

    choices: registry.Table | None = None
    keywords: tuple[str, ...] = ()  # values that are neither one of the choices nor a path
    is_path: bool = False  # if there is such a file or folder, it is stored as an absolute path
    is_operational: bool = False  # it says where or how a run executes, and may change on resuming
    always_acts: bool = False  # the trainer reads it in every run, or it is a cap that may not be reached
    is_resolved: bool = False  # None or auto is replaced by a value when the run begins
    #: For an option that is newer than run format 1: a tuple of the value that a run without it has.
    if_not_stored: tuple[Any, ...] = ()


def option(default: Any, description: str, traits: Traits | None = None, **limits: Any) -> Any:
    """A field of a `Section`. `limits` are pydantic's, such as `ge=1`."""
    field = Field(default=default, description=description, **limits)
    field.metadata.append(traits or Traits())
    return field


def traits_of(field: FieldInfo) -> Traits:
    """A plain field has none."""
    return next((item for item in field.metadata if isinstance(item, Traits)), Traits())


PATH = Traits(is_path=True)
ALWAYS = Traits(always_acts=True)
OPERATIONAL = Traits(always_acts=True, is_operational=True)
RESOLVED = Traits(is_resolved=True)


class Section(BaseModel):
    """Options under one prefix. Reading one while a run is being built counts as using it."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )
    prefix: ClassVar[str] = ""

    def __getattribute__(self, name: str) -> Any:
        if name in type(self).__pydantic_fields__:
            note_option(f"{type(self).prefix}.{name}")
        return super().__getattribute__(name)

    if TYPE_CHECKING:  # A task may add options to a shared section.

        def __getattr__(self, name: str) -> Any: ...


class DataOptions(Section):
    format: str = option(
        "sort-of-clevr",
        "the data set's layout; auto goes by what the path holds",
        Traits(choices=registry.FORMATS, keywords=("auto",)),
    )
    path: str | None = option(
        None, "the data set's folder, or its table", Traits(is_path=True, is_operational=True)
    )
    images: str | None = option(
        None, "the folder of the images, if they are elsewhere", Traits(is_path=True, is_operational=True)
    )
    skip_unreadable: bool = option(
        False,
        "leave out the rows whose image cannot be read, and count them",
        Traits(always_acts=True, if_not_stored=(False,)),
    )
    given_boxes: bool = option(
        True,
        "false hides RefCOCO's boxes, so that a listener must find its own",
        Traits(if_not_stored=(True,)),
    )
    fraction: Annotated[float, Field(gt=0, le=1)] | None = option(
        1.0, f"share of the training images to learn from; None is enough for {ENOUGH_QUESTIONS:,} questions"
    )
    train_images: int = option(9800, "training images that a generated format draws", ge=1)
    test_images: int = option(1000, "images in each of a generated format's other splits", ge=1)
    answers: int | None = option(None, "learn only this many, the commonest", ge=1)
    without_answers: str | None = option(
        None, "leave out training questions with these answers, joined by commas"
    )
    without_texts: str | None = option(
        None,
        "a file with a question on each line; none is trained on, nor made by a paraphrase or the generator",
        Traits(is_path=True, if_not_stored=(None,)),
    )
    generated: int = option(
        0,
        "on the open input or on scenes, questions to generate for each training picture, and mix in",
        Traits(if_not_stored=(0,)),
        ge=0,
        le=200,
    )
    mirror: bool = option(
        True,
        "on the open input, also train on each question about the mirror image",
        Traits(if_not_stored=(True,)),
    )
    paraphrases: float = option(
        0.0, "share of the training questions to put in other words", Traits(if_not_stored=(0.0,)), ge=0, le=1
    )
    lessons: str | None = option(
        None, "a table of a few examples, repeated to make up a share of training", PATH
    )
    priors: Literal["as-given", "changing"] = option(
        "as-given", "changing gives each question type other answers in the test"
    )
    leak: float = option(0.1, "under changing priors, the share of an answer kept off its side", ge=0, le=1)
    folds: str | None = option(
        None,
        "a number of folds, a JSON file of them, or auto: ten, unless the data has splits",
        Traits(is_path=True, keywords=("auto",), always_acts=True),
    )
    fold: int | None = option(None, "train only this fold", ge=0)

    def located(self) -> Path:
        """`path`, which must be given and exist."""
        if self.path is None:
            raise AcmnError("this needs --data.path, the data set's folder or table")
        return _existing("data.path", self.path)

    def image_folder(self) -> Path | None:
        """`images`, which must exist if it is given."""
        return _existing("data.images", self.images) if self.images else None


def _existing(name: str, value: str) -> Path:
    path = Path(value).expanduser()
    if not path.exists():
        raise AcmnError(f"{name} is {value}, which does not exist")
    return path


class TextOptions(Section):
    parser: str = option(
        "bundled",
        "bundled, stanford, a Stanza folder or a CoNLL-U file",
        Traits(is_path=True, keywords=("bundled", "stanford")),
    )
    layout: Literal["parse", "content", "unpruned", "chain", "flat", "random", "sequence"] = option(
        "parse", "how words are arranged, for a model that runs on a tree"
    )
    nominals: bool = option(
        False,
        'an adjective in a noun\'s place gets a node, as "red" does in "closest to red"',
        Traits(if_not_stored=(False,)),
    )
    encoder: str | None = option(
        None, "a frozen Hugging Face text model, in place of learnt embeddings", PATH
    )
    unknown: Literal["nearest", "blank"] = option(
        "nearest",
        "a word that training never saw is read as the nearest in meaning or spelling, or left blank",
        Traits(if_not_stored=("blank",)),
    )


class CleanOptions(Section):
    links: bool = option(False, "remove links from every text")
    handles: bool = option(False, "remove @handles and a leading RT")
    hashes: bool = option(False, 'remove the "#" of a hashtag')
    numbers: bool = option(False, "remove numbers")
    emoji: bool = option(False, "remove emoji")
    non_ascii: bool = option(False, "remove all that is not ASCII")


class ImageOptions(Section):
    input: str = option(
        "pixels",
        "what the model sees; auto goes by the data",
        Traits(choices=registry.INPUTS, keywords=("auto",), is_resolved=True),
    )
    height: Side | None = option(
        75, "images are resized to this height, uncropped; None goes by their own size", RESOLVED
    )
    width: Side | None = option(75, "images are resized to this width", RESOLVED)
    backbone: str = option(
        "microsoft/resnet-50",
        "a ResNet, or for patches any vision model, on the Hugging Face hub or in a folder",
        PATH,
    )
    stage: int = option(3, "the ResNet stage whose output is kept", ge=1, le=4)
    pyramid: bool = option(False, "also keep the ResNet stages before and after it, on its grid")
    channels: int | None = option(None, "reduce each kept ResNet stage to this many channels by PCA", ge=1)
    patches: int = option(5, "patches are averaged to this many a side", ge=1, le=64)
    assume: Literal["architecture", "vit"] = option(
        "architecture",
        "for patches, whose pixel statistics and pooling to take where the model's folder does not say",
        Traits(if_not_stored=("vit",)),
    )
    detector: str = option(
        DETECTOR,
        "for the open input, an OWL-ViT on the Hugging Face hub or in a folder",
        Traits(is_path=True, if_not_stored=(DETECTOR,)),
    )
    matcher: str = option(
        MATCHER, "for the open input, a SigLIP", Traits(is_path=True, if_not_stored=(MATCHER,))
    )
    boxes: int = option(
        64, "how many of the detector's boxes the open input keeps", Traits(if_not_stored=(64,)), ge=1, le=100
    )
    grid: int | None = option(
        None,
        "the most patches a side that the open input's models read; fewer are faster, and miss small things",
        Traits(if_not_stored=(None,)),
        ge=2,
    )
    int8: bool = option(
        False,
        "the open input's models read images in 8-bit integers, which is faster on a CPU with no bfloat16",
        Traits(if_not_stored=(False,)),
    )
    regions: str | None = option(None, "a TSV file of region features, for the bottom-up input", PATH)
    precision: Precision = option("auto", "of feature extraction by a frozen model", RESOLVED)


class ModelOptions(Section):
    variant: str = option(
        "default", "our tree network, the paper's, or a baseline", Traits(choices=registry.TRUNKS)
    )
    attention: str | None = option(
        None, "a tree's attention, if not its variant's", Traits(registry.ATTENTIONS, if_not_stored=(None,))
    )
    composition: str | None = option(
        None,
        "a tree's composition, if not its variant's",
        Traits(registry.COMPOSITIONS, if_not_stored=(None,)),
    )
    maps: Literal["free", "causal"] = option(
        "free",
        "causal lets the default variant see a described object only through its own node's map",
        Traits(if_not_stored=("free",)),
    )
    ablation: str = option(
        "none",
        "one part of the tree network to remove or replace",
        Traits(choices=registry.ABLATIONS, keywords=("none",)),
    )
    embedding: int = option(48, "width of a word embedding", ge=1)
    lstm: int = option(48, "width of each direction of the Bi-LSTM", ge=1)
    cell: int = option(48, "width of a cell's features", ge=4)
    blocks: int = option(1, "residual blocks in a grid's image encoder", ge=0)
    presence: bool = option(False, "on a grid, give `paper` the default variant's presence and `keep`")
    keep: int | None = option(None, "on a grid with presence, reason over only this many cells", ge=1)
    keep_by: Literal["presence", "novelty"] = option(
        "presence",
        "`keep` takes the cells with the most learnt presence, or those least like the image's mean",
    )
    merge: bool = option(
        False,
        "on a grid with presence, the cells of one object share its features and count once",
        Traits(if_not_stored=(False,)),
    )
    context: int = option(0, "layers in which the cells attend to one another", ge=0)
    regat: bool = option(False, "let the question steer graph attention between the cells")
    fusion: int = option(128, "width at which words meet image features", ge=1)
    state: int = option(64, "width of a tree node's state", ge=1)
    depth: int = option(4, "a baseline's layers of g, FiLM blocks or MAC steps", ge=1)
    batch_norm: bool = option(
        True, "FiLM has its authors' BatchNorm and initialisation", Traits(if_not_stored=(False,))
    )
    classifier: int = option(256, "width of the answer MLP", ge=1)
    dropout: float = option(0.0, "on the word embeddings and in the head", ge=0, lt=1)


class HeadOptions(Section):
    task: str = option("answer", "what the trunk is trained to do", Traits(choices=registry.TASKS))


class TrainOptions(Section):
    init: str | None = option(
        None, "a run to fine-tune from; `--init` is short for this", Traits(is_path=True, always_acts=True)
    )
    epochs: Annotated[int, Field(ge=1)] | None = option(
        10, "passes over the training data; None goes by its size", Traits(always_acts=True, is_resolved=True)
    )
    max_steps: int | None = option(None, "a cap on steps; the schedule shrinks to fit it", ALWAYS, ge=1)
    batch_size: int = option(256, "questions in a step, for each process", ge=1)
    per_image: int | None = option(
        None,
        "the most questions about one image that stay together; fewer give a step more images to encode",
        Traits(if_not_stored=(None,)),
        ge=1,
    )
    optimizer: Literal["muon", "adamw"] = option("muon", "muon uses AdamW for all but matrices", ALWAYS)
    lr: float = option(3e-3, "peak learning rate", ALWAYS, gt=0)
    vector_rate: float = option(
        1.0,
        "embeddings, biases and norms learn at this many times that rate",
        Traits(always_acts=True, if_not_stored=(1.0,)),
        gt=0,
    )
    warm_up: float = option(
        0.03,
        "share of the steps over which the rate rises",
        Traits(always_acts=True, if_not_stored=(0.03,)),
        gt=0,
        le=1,
    )
    weight_decay: Annotated[float, Field(ge=0)] | None = option(
        0.05,
        "decoupled, on matrices and kernels; None goes by the input",
        Traits(always_acts=True, is_resolved=True),
    )
    binding: float = option(0.0, "starting weight of a tree's word-region contrastive loss", ge=0)
    seed: int = option(0, "seeds the weights and the order of the data", ALWAYS, ge=0, lt=2**32)
    checkpoint_every: int = option(
        500, "steps between checkpoints, besides each validation's", OPERATIONAL, ge=1
    )
    validate_every: int | None = option(None, "steps between validations, besides each epoch's", ALWAYS, ge=1)
    curriculum: float = option(
        0.0,
        "the share of the steps over which training widens from the shortest texts to all",
        Traits(always_acts=True, if_not_stored=(0.0,)),
        ge=0,
        le=1,
    )
    overlap: bool = option(
        False,
        "in a single process, run each batch forward while the one before runs backward, on another core",
        Traits(always_acts=True, if_not_stored=(False,)),
    )
    keep: Literal["best", "last"] = option(
        "best",
        "the weights that the run keeps; last suits a validation split too small to choose by",
        Traits(always_acts=True, if_not_stored=("best",)),
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = option(
        "auto", "auto takes a CUDA GPU if there is one", OPERATIONAL
    )
    precision: Precision = option("auto", "of the training step", ALWAYS)


class WandbOptions(Section):
    mode: Literal["offline", "online", "disabled"] | None = option(
        None, "by default WANDB_MODE, or online under `wandb agent`, or else offline", OPERATIONAL
    )
    project: str = option("acmn", "the W&B project", OPERATIONAL)


SECTIONS: dict[str, type[Section]] = {
    "data": DataOptions,
    "text": TextOptions,
    "clean": CleanOptions,
    "image": ImageOptions,
    "model": ModelOptions,
    "head": HeadOptions,
    "train": TrainOptions,
    "wandb": WandbOptions,
}
