"""Every name that an option can take, and what it stands for. Nothing here imports torch.

A row of acmn's own is the place of its object, which is imported when first looked up. Outside code adds
a row by assignment: `ATTENTIONS["mine"] = build_my_attention`.
"""

import inspect
from collections.abc import Iterator, MutableMapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

from acmn.usage import note_row


class Row(NamedTuple):
    """Where one of acmn's own objects is."""

    place: str  # module:name
    options: str | None = None  # a torch-free module whose SECTIONS hold the options that it brings


class Table(MutableMapping[str, Any]):
    """The names of one kind of part."""

    def __init__(self, kind: str, package: str, rows: dict[str, str | Row]) -> None:
        """Each place is relative to `package`."""
        self.kind = kind
        self.package = package
        self.own_rows = {name: Row(row) if isinstance(row, str) else row for name, row in rows.items()}
        self._added: dict[str, Any] = {}
        #: For each row that outside code added, the file that did.
        self.origins: dict[str, str] = {}
        TABLES[kind] = self

    def __getitem__(self, name: str) -> Any:
        note_row(self.kind, name)
        return self._added[name] if name in self._added else self._own(name)

    def __setitem__(self, name: str, value: Any) -> None:
        if name in self.own_rows and value is self._own(name):
            self._added.pop(name, None)
            self.origins.pop(name, None)
        else:
            self._added[name] = value
            self.origins[name] = calling_file()

    def __delitem__(self, name: str) -> None:
        del self._added[name]
        del self.origins[name]

    def __contains__(self, name: object) -> bool:
        return name in self._added or name in self.own_rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.own_rows | self._added)

    def __len__(self) -> int:
        return len(self.own_rows | self._added)

    def _own(self, name: str) -> Any:
        return resolve_name(f"{self.package}.{self.own_rows[name].place}")


def calling_file() -> str:
    """The file of the nearest caller outside this module and the `MutableMapping` methods."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") in (__name__, "collections.abc"):
        frame = frame.f_back
    return frame.f_code.co_filename if frame else ""


def add_options(section: str, options: type) -> None:
    """Give a plug-in a section of its own: each field of this `Section` becomes `--section.field`."""
    ADDED_SECTIONS[section] = options
    SECTION_ORIGINS[section] = calling_file()


TABLES: dict[str, Table] = {}
ADDED_SECTIONS: dict[str, type] = {}
SECTION_ORIGINS: dict[str, str] = {}

#: A `Predictor` subclass.
TASKS = Table(
    "task",
    "acmn.heads",
    {
        "answer": Row("answer.task:Answering", options="priors.options"),
        "sentiment": Row("sentiment.task:Sentiment", options="sentiment.options"),
        "refer": Row("referring.listener_task:Listening", options="referring.options"),
        "speak": "referring.speaker_task:Speaking",
        "few-shot": Row("few_shot.task:FewShot", options="few_shot.options"),
    },
)

#: A `Format`. `auto` tries them in this order.
FORMATS = Table(
    "format",
    "acmn.data.formats",
    {
        "sort-of-clevr": "sort_of_clevr:FORMAT",
        "shifted-looks": "shifted_looks:FORMAT",
        "blocks": "blocks:FORMAT",
        "table": "table:FORMAT",
        "clevr": "clevr.questions:FORMAT",
        "clevr-humans": "clevr.shifts:HUMANS",
        "closure": "clevr.shifts:CLOSURE",
        "vqa-cp": "vqa:VQA_CP",
        "vqa2": "vqa:VQA_V2",
        "daquar": "daquar:FORMAT",
        "coco-qa": "coco_qa:FORMAT",
        "mvsa": "mvsa:FORMAT",
        "refcoco": "refcoco:FORMAT",
        "clevr-expressions": "clevr.expressions:FORMAT",
        "omniglot": "omniglot:FORMAT",
        "class-folders": "class_folders:FORMAT",
    },
)

#: An `ImageInput` subclass.
INPUTS = Table(
    "input",
    "acmn.data.inputs",
    {
        "pixels": "pixels:PixelInput",
        "drawings": "drawings:DrawingInput",
        "open": "open_vocabulary.input:OpenInput",
        "backbone": "backbone:BackboneInput",
        "patches": "patches:PatchInput",
        "scenes": "scenes:SceneInput",
        "boxes": "boxes:BoxInput",
        "labels": "labels:LabelInput",
        "bottom-up": "bottom_up:BottomUpInput",
        "description": "description:DescriptionInput",
        "none": "blank:NoInput",
    },
)

#: A function from `Config` and `Sizes` to a `Trunk`.
TRUNKS = Table(
    "trunk",
    "acmn.build",
    {
        "default": "tree:build_default",
        "paper": "tree:build_paper",
        "question-only": "baselines:build_question_only",
        "cnn-lstm": "baselines:build_cnn_lstm",
        "relation-network": "baselines:build_relation_network",
        "film": "baselines:build_film",
        "mac": "baselines:build_mac",
    },
)

#: A function from `Config` and the width of w to an `Attention`.
ATTENTIONS = Table(
    "attention",
    "acmn.build",
    {
        "adversarial": "tree:build_adversarial",
        "find-relate": "tree:build_find_relate",
    },
)

#: A function from `Config` and the widths of w and h' to a composition.
COMPOSITIONS = Table("composition", "acmn.build", {"residual": "tree:build_residual"})

#: An `Ablation`.
ABLATIONS = Table(
    "ablation",
    "acmn.build",
    {
        "no-residual": "ablations:NO_RESIDUAL",
        "dual-path": "ablations:DUAL_PATH",
        "relocate": "ablations:RELOCATE",
        "concat": "ablations:CONCAT",
        "no-mask": "ablations:NO_MASK",
        "merged": "ablations:MERGED",
        "swapped": "ablations:SWAPPED",
        "per-height": "ablations:PER_HEIGHT",
        "no-phrase": "ablations:NO_PHRASE",
        "no-relate": "ablations:NO_RELATE",
        "no-count": "ablations:NO_COUNT",
        "no-gate": "ablations:NO_GATE",
        "no-presence": "ablations:NO_PRESENCE",
    },
)

#: A `Remedy` subclass.
REMEDIES = Table(
    "remedy",
    "acmn.heads.priors",
    {
        "advreg": "adversarial:AdvReg",
        "grl": "adversarial:GRL",
        "rubi": "rubi:RUBi",
        "rubi-log": "rubi:LogRUBi",
        "rubi-standardised": "rubi:StandardisedRUBi",
        "product-of-experts": "ensembles:ProductOfExperts",
        "learned-mixin": "ensembles:LearnedMixin",
        "learned-mixin-h": "ensembles:LearnedMixinH",
        "focal": "focal:DebiasedFocal",
        "lpf": "focal:LPF",
        "gge": "gge:GGE",
        "rmfe": "rmfe:RMFE",
        "reweight": "reweighting:Reweighting",
        "semantic": "semantic:SemanticLoss",
        "zero-target": "zero_target:ZeroTarget",
        "randimg": "other_image:RandImg",
        "ssl": "other_image:SSL",
        "css": "css:CSS",
        "css-tree": "css:TreeCSS",
        "mutant": "mutant:Mutant",
        "hint": "grounding:HINT",
        "hint-random": "grounding:RandomHINT",
        "scr": "grounding:SCR",
        "scr-random": "grounding:RandomSCR",
        "sar": "sar:SAR",
    },
)

#: A `Method` subclass.
METHODS = Table(
    "method",
    "acmn.heads.few_shot",
    {
        "prototypical": "metric:Prototypical",
        "matching": "metric:Matching",
        "siamese": "metric:Siamese",
        "relation": "relation:Relation",
        "maml": "adapting:MAML",
        "memory": "memory:Memory",
        "fine-tuning": "adapting:FineTuning",
        "hallucination": "hallucination:Hallucination",
    },
)

#: A `Likelihood` subclass.
SPEAKERS = Table(
    "speaker",
    "acmn.heads.referring",
    {
        "likelihood": "speaker_losses:Likelihood",
        "mmi": "speaker_losses:MMI",
        "compound": "speaker_losses:Compound",
        "scheduled": "speaker_losses:Scheduled",
        "smixec": "speaker_losses:SMIXEC",
    },
)
