import optuna
import pytest
from typer.testing import CliRunner

from sonopinion.cli.search import app
from sonopinion.training.recipe import load_recipe
from tests.training.drawn import drawn_table


@pytest.fixture
def search(tmp_path):
    table = drawn_table(tmp_path, patients=10)

    def run(*options, work="work"):
        small = ["--set", "backbone.size=32", "--set", "views.count=1", "--work", tmp_path / work]
        arguments = [table, "--out", tmp_path / "best.toml", *small, *options]
        output = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout
        trials = [line for line in output.splitlines() if line.startswith("validation")]
        return trials, output, load_recipe(tmp_path / "best.toml").members[0]

    return run


def test_a_second_worker_continues_the_study_into_its_bayesian_trials(search, tmp_path):
    storage = f"sqlite:///{tmp_path}/shared.db"
    options = ["--epochs", 1, 1, "--storage", storage]
    first, _, _ = search(*options, "--trials", 2)
    second, output, best = search(*options, "--trials", 5, work="elsewhere")
    assert (len(first), len(second), len(set(first + second))) == (2, 3, 5)
    assert "Best of 5" in output and f"schedule.l2={best.schedule.l2} " in output.splitlines()[-2]
    trials = optuna.load_study(study_name=None, storage=storage).trials
    modelled = [any(key.startswith("gp:") for key in trial.system_attrs) for trial in trials]
    assert modelled == [False] * 4 + [True]
    assert search(*options, "--trials", 5)[0] == []


def test_the_sweep_tries_each_number_of_blocks(search):
    trials, output, best = search(
        "--sweep", "cnn3", "--blocks", "0,3", "--set", "schedule.epochs=2"
    )
    assert [trial.rpartition("=")[2] for trial in trials] == ["0", "3"]
    assert output.splitlines()[-2].endswith(f"tuned_blocks={best.backbone.tuned_blocks}")
