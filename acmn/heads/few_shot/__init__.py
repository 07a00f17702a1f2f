"""Few-shot learning: one row for each value of `episodes.method`."""

from acmn.heads.few_shot import adapting, hallucination, memory, metric
from acmn.heads.few_shot.base import Method

METHODS: dict[str, type[Method]] = {
    "prototypical": metric.Prototypical,
    "matching": metric.Matching,
    "siamese": metric.Siamese,
    "relation": metric.Relation,
    "maml": adapting.MAML,
    "memory": memory.Memory,
    "fine-tuning": adapting.FineTuning,
    "hallucination": hallucination.Hallucination,
}
