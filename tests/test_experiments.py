from experiments import batching, benchmark, options
from tests.support import result_of


def test_the_options_page_matches_the_config():
    assert options.PAGE.read_text(encoding="utf-8") == options.page()


def test_the_batching_benchmark_times_both_networks(small_clevr):
    assert min(batching.compare(str(small_clevr), "default")) > 0


def test_the_benchmark_reports_a_runs_own_result(small_clevr, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "disabled")
    monkeypatch.setattr(
        "sys.argv", ["benchmark", str(small_clevr), "--out", str(tmp_path), "--models", "question-only"]
    )
    benchmark.main()
    accuracy = 100 * result_of(tmp_path / "question-only-0")["metrics"]["accuracy"]
    row = (tmp_path / "results.md").read_text().splitlines()[-1]
    assert row.startswith(f"| question-only | 1 | {accuracy:.1f} |") and "not reached" in row
    assert (tmp_path / "curves.png").exists()
