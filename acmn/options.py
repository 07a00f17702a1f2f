"""Every option, with its type, default and meaning. A stored run that lacks one gets the default."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from acmn.errors import AcmnError

GRID_INPUTS = ("pixels", "backbone", "patches")
Precision = Literal["auto", "float32", "bfloat16"]
Side = Annotated[int, Field(ge=16, le=1024)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class DataConfig(Section):
    format: Literal[
        "auto",
        "sort-of-clevr",
        "clevr",
        "table",
        "vqa2",
        "vqa-cp",
        "mvsa",
        "refcoco",
        "clevr-expressions",
        "omniglot",
        "class-folders",
    ] = Field(default="sort-of-clevr", description="the data set's layout; auto goes by what the path holds")
    path: str | None = Field(default=None, description="the data set's folder, or its table")
    images: str | None = Field(
        default=None, description="the folder of COCO's images, if not inside data.path"
    )
    fraction: float = Field(default=1.0, gt=0, le=1, description="share of the training images to learn from")
    train_images: int = Field(default=9800, ge=1, description="training images that Sort-of-CLEVR draws")
    test_images: int = Field(
        default=1000, ge=1, description="images in Sort-of-CLEVR's val and test splits, each"
    )
    answers: int | None = Field(default=None, ge=1, description="learn only this many, the commonest")
    without_answers: str | None = Field(
        default=None, description="leave out training questions with these answers, joined by commas"
    )
    lessons: str | None = Field(
        default=None, description="a table of a few examples, repeated to make up a tenth of the training"
    )
    priors: Literal["as-given", "changing"] = Field(
        default="as-given", description="changing gives each question type other answers in the test"
    )
    leak: float = Field(
        default=0.1, ge=0, le=1, description="under changing priors, the share of an answer kept off its side"
    )
    folds: str | None = Field(
        default=None,
        description="a number of folds, a JSON file of them, or auto: ten, unless the data has splits",
    )
    fold: int | None = Field(default=None, ge=0, description="train only this fold")

    def located(self) -> Path:
        if self.path is None:
            raise AcmnError("this needs --data.path, the data set's folder or table")
        if not Path(self.path).expanduser().exists():
            raise AcmnError(f"data.path is {self.path}, which does not exist")
        return Path(self.path).expanduser()


class TextConfig(Section):
    parser: str = Field(default="bundled", description="bundled, stanford, a Stanza folder or a CoNLL-U file")
    layout: Literal["parse", "content", "unpruned", "chain", "flat", "random", "sequence"] = Field(
        default="parse", description="how words are arranged into a tree"
    )
    encoder: str | None = Field(
        default=None, description="a frozen Hugging Face text model, in place of learnt embeddings"
    )


class CleanConfig(Section):
    links: bool = Field(default=False, description="remove links from every text")
    handles: bool = Field(default=False, description="remove @handles and a leading RT")
    hashes: bool = Field(default=False, description='remove the "#" of a hashtag')
    numbers: bool = Field(default=False, description="remove numbers")
    emoji: bool = Field(default=False, description="remove emoji")
    non_ascii: bool = Field(default=False, description="remove all that is not ASCII")


class ImageConfig(Section):
    input: Literal[
        "auto",
        "pixels",
        "backbone",
        "patches",
        "scenes",
        "boxes",
        "labels",
        "bottom-up",
        "description",
        "none",
    ] = Field(default="pixels", description="what the model sees; auto goes by the data")
    height: Side | None = Field(
        default=75, description="images are resized to this height, uncropped; None goes by their own size"
    )
    width: Side | None = Field(default=75, description="and to this width")
    backbone: str = Field(
        default="microsoft/resnet-50",
        description="a ResNet, or for patches any vision model, on the Hugging Face hub or in a folder",
    )
    stage: int = Field(default=3, ge=1, le=4, description="the backbone stage whose output is kept")
    pyramid: bool = Field(default=False, description="also keep the stages before and after it, on its grid")
    channels: int | None = Field(
        default=None, ge=1, description="reduce each kept stage to this many channels by PCA"
    )
    patches: int = Field(default=5, ge=1, le=64, description="patches are averaged to this many a side")
    regions: str | None = Field(default=None, description="a TSV file of bottom-up region features")
    precision: Precision = Field(default="auto", description="of feature extraction")


class StreamsConfig(Section):
    """Frozen models that each sum up a whole post in one vector."""

    objects: str | None = Field(default=None, description="a vision model that knows objects")
    places: str | None = Field(default=None, description="one that knows places")
    faces: str | None = Field(default=None, description="one for expressions, averaged over the faces found")
    affect: str | None = Field(default=None, description="one that knows an image's emotion")
    clip_image: str | None = Field(default=None, description="CLIP or SigLIP, for its image vector")
    clip_text: str | None = Field(default=None, description="CLIP or SigLIP, for its text vector")
    text: str | None = Field(default=None, description="a text model, such as RoBERTa")
    tone: str | None = Field(default=None, description="a text model that was tuned for sentiment")


class ModelConfig(Section):
    variant: Literal["default", "paper", "question-only", "cnn-lstm", "relation-network", "film", "mac"] = (
        Field(default="default", description="our tree network, the paper's, or a baseline")
    )
    ablation: Literal[
        "none",
        "no-residual",
        "dual-path",
        "relocate",
        "concat",
        "no-mask",
        "merged",
        "swapped",
        "per-height",
        "no-phrase",
        "no-relate",
        "no-count",
        "no-gate",
        "no-presence",
    ] = Field(default="none", description="one part of the tree network to remove or replace")
    embedding: int = Field(default=48, ge=1, description="width of a word embedding")
    lstm: int = Field(default=48, ge=1, description="width of each direction of the Bi-LSTM")
    cell: int = Field(default=48, ge=4, description="width of a cell's features")
    blocks: int = Field(default=1, ge=0, description="residual blocks in the image encoder")
    presence: bool = Field(
        default=False, description="give `paper` the default variant's presence and `keep`"
    )
    keep: int | None = Field(default=None, ge=1, description="reason over only this many of a grid's cells")
    keep_by: Literal["presence", "novelty"] = Field(
        default="presence",
        description="keep the cells with the most learnt presence, or those furthest from the image's mean",
    )
    context: int = Field(default=0, ge=0, description="layers in which the cells attend to one another")
    regat: bool = Field(default=False, description="let the question steer graph attention between the cells")
    fusion: int = Field(default=128, ge=1, description="width at which words meet image features")
    state: int = Field(default=64, ge=1, description="width of a node's state")
    depth: int = Field(default=4, ge=1, description="a baseline's layers of g, FiLM blocks or MAC steps")
    classifier: int = Field(default=256, ge=1, description="width of the answer MLP")
    dropout: float = Field(default=0.0, ge=0, lt=1, description="on the word embeddings and in the head")


class HeadConfig(Section):
    task: Literal["answer", "sentiment", "refer", "speak", "few-shot"] = Field(
        default="answer", description="what the trunk is trained to do"
    )
    remedy: Literal[
        "none",
        "advreg",
        "grl",
        "rubi",
        "rubi-log",
        "rubi-standardised",
        "product-of-experts",
        "learned-mixin",
        "learned-mixin-h",
        "focal",
        "lpf",
        "gge",
        "rmfe",
        "reweight",
        "semantic",
        "zero-target",
        "randimg",
        "ssl",
        "css",
        "css-tree",
        "mutant",
        "hint",
        "hint-random",
        "scr",
        "scr-random",
        "sar",
    ] = Field(default="none", description="against language priors")
    strength: float | None = Field(default=None, ge=0, description="the remedy's weight, if not its own")
    importance: str | None = Field(
        default=None, description="a JSON Lines file of maps for HINT and SCR, if not the data's programs"
    )
    readout: Literal["tree", "se-mlnn"] = Field(default="tree", description="of sentiment")
    textblob: bool = Field(default=False, description="let TextBlob label the texts that have no label")
    listener: Literal["softmax", "logistic"] = Field(default="softmax", description="the listener's loss")
    speaker: Literal["likelihood", "mmi", "compound", "scheduled", "smixec"] = Field(
        default="likelihood", description="how the speaker is trained"
    )
    speaker_width: int = Field(default=96, ge=4, description="of its LSTM and its regions")


class EpisodesConfig(Section):
    method: Literal[
        "prototypical", "matching", "siamese", "relation", "maml", "memory", "fine-tuning", "hallucination"
    ] = Field(default="prototypical", description="of few-shot learning")
    ways: int = Field(default=60, ge=2, description="classes in a training episode")
    shots: int = Field(default=1, ge=1, description="labelled examples of each")
    queries: int = Field(default=1, ge=1, description="examples of each to classify")
    jitter: float = Field(
        default=0.0, ge=0, le=1, description="how far training images are shifted and turned"
    )
    count: int = Field(default=1000, ge=2, description="episodes behind each score")


class TrainConfig(Section):
    init: str | None = Field(default=None, description="a run to fine-tune from; `--init` is short for this")
    epochs: Annotated[int, Field(ge=1)] | None = Field(
        default=10, description="passes over the training data; None goes by its size"
    )
    max_steps: int | None = Field(
        default=None, ge=1, description="a cap on steps; the schedule shrinks to fit it"
    )
    batch_size: int = Field(default=256, ge=1, description="questions in a step, for each process")
    optimizer: Literal["muon", "adamw"] = Field(
        default="muon", description="muon uses AdamW for all but matrices"
    )
    lr: float = Field(default=3e-3, gt=0, description="peak learning rate")
    weight_decay: float = Field(default=0.05, ge=0, description="decoupled, on matrices and kernels")
    binding: float = Field(
        default=0.0, ge=0, description="starting weight of the word-region contrastive loss"
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="seeds the weights and the order of the data")
    checkpoint_every: int = Field(
        default=500, ge=1, description="steps between checkpoints, besides each validation's"
    )
    validate_every: int | None = Field(
        default=None, ge=1, description="steps between validations, besides each epoch's"
    )
    device: Literal["auto", "cpu", "cuda"] = Field(
        default="auto", description="auto takes a GPU if there is one"
    )
    precision: Precision = Field(default="auto", description="of the training step")


class WandbConfig(Section):
    mode: Literal["offline", "online", "disabled"] | None = Field(
        default=None, description="by default WANDB_MODE, or online under `wandb agent`, or else offline"
    )
    project: str = Field(default="acmn", description="the W&B project")
