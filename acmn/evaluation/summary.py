"""A result as the terminal shows it."""

from acmn.metrics import Result

# VQA's 65 question types would bury the rest.
MAX_LINES = 40
WAYS_OF_SEEING = {
    "trained_on": "the run trained on",
    "chose_on": "chose its checkpoint",
    "parent_trained_or_chose_on": "its --init parent trained or was chosen on",
}


def summarise(result: Result) -> str:
    """The scores, then all that must be known to read them."""
    scores = result["metrics"] | result.get("faithfulness", {})
    spread = result.get("spread", {})
    shown = [key for key in scores if len(scores) <= MAX_LINES or " " not in key]
    width = max(map(len, shown), default=0)
    lines = [f"{result['split']}: {result['count']:,} {result.get('unit', 'questions')}"]
    if spread:
        lines[0] += f" in {result['folds']} folds, as the mean and the standard deviation"
    for key in shown:
        deviation = f" ± {spread[key]:.2%}" if key in spread else ""
        lines.append(f"  {key:<{width}}  {scores[key]:7.2%}{deviation}")
    if len(shown) < len(scores):
        lines.append(f"  and {len(scores) - len(shown)} more, which `acmn eval --json` prints")
    if matrix := result.get("confusion"):
        from tabulate import tabulate

        rows = [[truth, *row.values()] for truth, row in matrix.items()]
        lines += ["", tabulate(rows, ["true \\ predicted", *matrix])]
    return "\n".join(lines + caveats(result))


def caveats(result: Result) -> list[str]:
    """What was left out, and any overlap with training."""
    lines = [f"Left out {count:,} {what}" for what, count in result.get("left_out", {}).items()]
    if "best_possible" in result:
        lines.append(f"With so few references, the best possible VQA score is {result['best_possible']:.2%}")
    if "overlap" in result:
        lines.append(f"Warning: {describe_overlap(result['overlap'], result['split'])}")
    return lines


def describe_overlap(overlap: Result, split: str) -> str:
    """One sentence."""
    ways = [
        f"{overlap[way]:,} with rows that {words}" for way, words in WAYS_OF_SEEING.items() if way in overlap
    ]
    return (
        f"overlap: {overlap['rows']:,} of the {overlap['of']:,} rows of {split} share {overlap['share']} "
        f"with what the run has seen ({', '.join(ways)}); the first: {'; '.join(overlap['first'])}"
    )
