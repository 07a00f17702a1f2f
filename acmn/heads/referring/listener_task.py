"""Finding the region that an expression names."""

from acmn.build import Sizes, build_trunk
from acmn.config import Config
from acmn.data.dataset import Dataset
from acmn.data.example import Split
from acmn.data.inputs import input_class
from acmn.data.inputs.scenes import attributes_of, scene_regions
from acmn.data.kinds import EXPRESSIONS
from acmn.data.pictures import MAX_REGIONS, Picture, Regions, has_regions, open_regions
from acmn.errors import AcmnError
from acmn.head import Model
from acmn.heads.referring.box_targets import BoxTargets
from acmn.heads.referring.listener import LogisticListener, SoftmaxListener
from acmn.model.trunk import Trunk
from acmn.predictor import Prediction, Predictor


class Listening(Predictor):
    """An answer is a region's number."""

    reads = EXPRESSIONS
    checks_faithfulness = False
    is_diagnosable = False
    preprocessor_class = BoxTargets

    @staticmethod
    def check(config: Config) -> None:
        Predictor.check(config)
        if config.image.input != "auto" and not input_class(config).cells_are_objects:
            raise AcmnError(f"a listener needs regions, which image.input {config.image.input} does not have")

    @staticmethod
    def name_answers(config: Config, train: Split) -> list[str]:
        return [str(region) for region in range(MAX_REGIONS)]

    @staticmethod
    def build_model(config: Config, sizes: Sizes) -> Model:
        head = LogisticListener if config.head.listener == "logistic" else SoftmaxListener
        is_bound_already = input_class(config).shares_text_space
        return Model(
            build_listening_trunk(config, sizes), head(0 if is_bound_already else config.train.binding)
        )

    @staticmethod
    def suits_open_input(config: Config) -> bool:
        """A listener that reads words in a row is there for a speaker, which needs given boxes."""
        return config.text.layout != "sequence"

    def unlearnt(self, train: Dataset) -> dict[str, int]:
        missed = int((train.soft_targets[:, 0] == 0).sum())
        return {"training rows whose region is none of the image's": missed} if missed else {}

    def predict(self, dataset: Dataset) -> list[Prediction]:
        """If any picture is a bare photograph, each prediction also has its box."""
        predictions = super().predict(dataset)
        pictures = dataset.split.pictures
        if all(map(has_regions, pictures)):
            return predictions
        depict = self.preprocessor.image_input.depict
        regions = [open_regions(depict(own, dataset.images[index])) for index, own in enumerate(pictures)]
        return [
            prediction._replace(box=regions[example.picture].box(int(prediction.answer)))
            for example, prediction in zip(dataset.split.examples, predictions, strict=True)
        ]

    def region_of(self, picture: Picture, answer: str) -> dict[str, object]:
        """Its number, with its box or its attributes."""
        index = int(answer)
        if isinstance(picture, Regions):
            return {"index": index, "box": picture.box(index)}
        return {"index": index, **attributes_of(scene_regions(picture)[index])}


def build_listening_trunk(config: Config, sizes: Sizes) -> Trunk:
    """One whose root attends to the regions."""
    trunk = build_trunk(config, sizes)
    if not trunk.has_attention:
        raise AcmnError(f"a listener needs a tree, which model.variant {config.model.variant} does not have")
    return trunk
