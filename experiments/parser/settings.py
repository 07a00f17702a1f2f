"""Command lines for Stanza's trainers. Larger networks would not parse fast enough on two cores."""

from pathlib import Path

_TAGGER = (
    "--no_pretrain --word_cutoff 2 --word_emb_dim 64 --char_emb_dim 32 --char_hidden_dim 64 "
    "--transformed_dim 64 --hidden_dim 100 --num_layers 2 --share_hid --deep_biaff_hidden_dim 100 "
    "--tag_emb_dim 16 --batch_size 32 --no_second_optim --fix_eval_interval "
)

# Tags the parser's training data. A short training leaves it making mistakes even there, which teaches
# the parser how far to trust a tag.
DRAFT_TAGGER = _TAGGER + "--dropout 0.33 --word_dropout 0.2 --lr 0.003"

SETTINGS = {
    "tokenizer": (
        "--hidden_dim 48 --no-hierarchical --max_seqlen 200 --lr0 0.004 --dropout 0.15 --unit_dropout 0.1 "
        "--feat_unit_dropout 0.1 --anneal 0.87 --anneal_after 1000 --shuffle_steps 500"
    ),
    "tagger": _TAGGER + "--dropout 0.3 --word_dropout 0.15",
    "parser": (
        "--no_pretrain --no_char --no_ufeats --word_cutoff 3 --word_emb_dim 64 --tag_emb_dim 48 "
        "--hidden_dim 160 --num_layers 2 --deep_biaff_hidden_dim 80 --dropout 0.25 --word_dropout 0.2 "
        "--optim adam --beta2 0.95 --weight_decay 0 --no_second_optim --batch_size 1000 --silver_weight 0.2"
    ),
}


def trainer_arguments(kind: str, settings: str, data: Path, folder: Path, interval: int) -> list[str]:
    """Arguments for `python -m stanza.models.KIND`, which scores and saves every `interval` steps."""
    files: dict[str, dict[str, object]] = {
        "tokenizer": {
            "txt_file": data / "tokenizer-train.txt",
            "label_file": data / "tokenizer-train.labels",
            "dev_txt_file": data / "tokenizer-dev.txt",
            "dev_label_file": data / "tokenizer-dev.labels",
            "mwt_json_file": data / "multi-word-tokens.json",
        },
        "tagger": {
            # One file each, since Atis has no XPOS and a batch must have it throughout or not at all.
            "train_file": ";".join(str(path) for path in sorted(data.glob("tagger-train-*.conllu"))),
            "eval_file": data / "tagger-dev.conllu",
        },
        "parser": {
            "train_file": data / "parser-train.conllu",
            "silver_file": data / "parser-grammar.conllu",
            "eval_file": data / "parser-dev.conllu",
        },
    }
    options = {
        **files[kind],
        "lang": "en",
        "shorthand": "en_visual",
        "save_dir": folder,
        "save_name": "best.pt",
        "eval_steps" if kind == "tokenizer" else "eval_interval": interval,
        "max_steps_before_stop": 1_000_000,
    }
    return [*settings.split(), *(f"--{option}={value}" for option, value in options.items())]
