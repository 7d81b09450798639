"""The papers' methods, leave-one-site-out, on schedules that one CPU core can afford.

    python benchmarks/comparison.py lesions.csv [ROW ...]

Measures the rows that have no result file yet, and rewrites the table in docs/comparison.md.
"""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from scipy.special import expit

from sonopinion.errors import BundleError
from sonopinion.stats.estimate import Estimate
from sonopinion.stats.performance import performance
from sonopinion.training.classical.model import CLASSIFIERS, Classical
from sonopinion.training.examples import Examples, load_examples
from sonopinion.training.recipe import Recipe, load_recipe
from sonopinion.training.splits import by_site
from sonopinion.training.trainer import Trainer
from sonopinion.training.variants import varied

RESULTS = Path(__file__).parent / "results" / "comparison"
PAGE = Path(__file__).parents[1] / "docs" / "comparison.md"
START, END = "<!-- table -->\n", "<!-- end of table -->\n"

OUR_EPOCHS = 8
FULL = {"schedule.epochs": OUR_EPOCHS, "views.count": 4}
# With few steps, the papers' low rate and large batches would barely move the weights.
BRISK = {
    "schedule.optimiser": "adam",
    "schedule.batch_size": 16,
    "schedule.learning_rate": 3e-4,
    "schedule.head_learning_rate": 1e-3,
    "schedule.decay": "cosine",
}
FROM_SCRATCH = BRISK | {"schedule.learning_rate": 1e-3, "schedule.epochs": 8, "views.count": 4}
LAST_BLOCKS = BRISK | {"schedule.epochs": 3, "views.count": 1, "backbone.tuned_blocks": 2}


@dataclass(frozen=True)
class Row:
    title: str
    recipe: str
    settings: dict[str, Any] = field(default_factory=dict)
    without: str | None = None
    """A member of the recipe that is left out."""

    def adjusted_recipe(self) -> Recipe:
        recipe = varied(load_recipe(self.recipe), self.settings)
        members = [
            member.model_copy(update={"fuses": tuple(n for n in member.fuses if n != self.without)})
            for member in recipe.members
            if member.name != self.without
        ]
        return recipe.model_copy(update={"members": tuple(members)})


ROWS = {
    "resnet-50": Row("ResNet-50", "resnet-50", FULL),
    "inception-v3": Row("InceptionV3", "inception-v3", FULL),
    "xception": Row("Xception", "xception", FULL),
    "fusion-of-two": Row("Fusion without Xception", "fusion", FULL, without="xception"),
    "fusion": Row("Fusion of all three", "fusion", FULL),
    "cnn3": Row("CNN3", "cnn3", FROM_SCRATCH),
    "classical-svm": Row("38 features, LDA, SVM", "classical-svm"),
    "classical-adaboost": Row("38 features, LDA, AdaBoost", "classical-adaboost"),
    "bonet": Row("BONet", "bonet", FROM_SCRATCH),
    "dsnet": Row("DsNet", "dsnet", LAST_BLOCKS),
    "incresnet": Row("IncResNet", "incresnet", LAST_BLOCKS),
    "bnet": Row("BNet", "bnet", LAST_BLOCKS),
    "gnet": Row("GNet", "gnet", LAST_BLOCKS),
    "rsnet": Row("RsNet", "rsnet", LAST_BLOCKS),
    "sqnet": Row("SqNet", "sqnet", LAST_BLOCKS),
    "three-plane-vgg19": Row("Three-plane VGG19", "three-plane-vgg19", LAST_BLOCKS),
}


def measure(row: Row, examples: Examples, work: Path) -> dict[str, Any]:
    splits = by_site(examples, examples.all_rows)
    probabilities = np.zeros(len(examples))
    started = time.process_time()
    if row.recipe in CLASSIFIERS:
        classical = Classical(examples, row.recipe)
        for split in splits:
            probabilities[split.test] = classical.probabilities(split)
        facts: dict[str, Any] = {"recipe": None, "parameters": None}
    else:
        trainer = Trainer(examples, row.adjusted_recipe(), work)
        for split in splits:
            probabilities[split.test] = expit(trainer.scores(split.train)[split.test].astype(float))
        fit = trainer.fit(trainer.recipe.served[0], splits[0].train)
        facts = {"recipe": trainer.recipe.model_dump(mode="json"), "parameters": fit.parameters}

    def among(rows: np.ndarray) -> dict[str, Any]:
        labels, groups = examples.labels[rows], examples.groups[rows]
        return performance(labels, probabilities[rows], patients=groups).as_json()

    sites = {split.name: among(split.test) for split in splits}
    return facts | {
        "cpu_seconds": round(time.process_time() - started),
        "mean_auc": np.mean([site["auc"]["value"] for site in sites.values()]),
        "sites": sites,
        "pooled": among(examples.all_rows),
    }


def schedule_text(recipe: dict[str, Any] | None) -> str:
    if recipe is None:
        return "No network. **Reads the test lesion's mask**"
    member = recipe["members"][-1]
    epochs = member["schedule"]["epochs"]
    if member["fuses"]:
        return f"The tuned networks above, then {epochs} epochs for the head"
    blocks = member["backbone"]["tuned_blocks"]
    tuned = f"last {blocks} blocks" if blocks else "all layers"
    return f"{epochs} epochs, {tuned}, views: {member['views']['count']}"


def table_row(name: str, sites: list[str]) -> list[str]:
    path = RESULTS / f"{name}.json"
    if not path.exists():
        return [ROWS[name].title, "not measured", *[""] * (len(sites) + 3)]
    result = json.loads(path.read_text())
    sensitivity, specificity = (
        result["pooled"][n]["value"] for n in ("sensitivity", "specificity")
    )
    return [
        ROWS[name].title,
        f"**{result['mean_auc']:.3f}**",
        *(Estimate(**result["sites"][site]["auc"]).as_decimal() for site in sites),
        f"{sensitivity:.0%} / {specificity:.0%}",
        schedule_text(result["recipe"]),
        f"{result['cpu_seconds'] / 60:.1f}",
    ]


def publish(sites: list[str]) -> None:
    header = ["Method", "Mean AUC", *sites, "Sens. / spec.", "Schedule", "Core-minutes"]
    rows = [header, ["---"] * len(header), *(table_row(name, sites) for name in ROWS)]
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in rows)
    page = PAGE.read_text("utf-8")
    PAGE.write_text(page[: page.index(START)] + START + table + page[page.index(END) :], "utf-8")


def main(
    table: Path,
    names: Annotated[list[str] | None, typer.Argument()] = None,
    work: Path = Path("runs"),
) -> None:
    examples = load_examples(table)
    RESULTS.mkdir(parents=True, exist_ok=True)
    for name in names or ROWS:
        path = RESULTS / f"{name}.json"
        if path.exists():
            continue
        try:
            result = measure(ROWS[name], examples, work)
        except BundleError as error:
            print(f"{name}: not measured: {error}", flush=True)
            continue
        path.write_text(json.dumps(result, indent=1) + "\n")
        print(f"{name}: mean AUC {result['mean_auc']:.3f}, {result['cpu_seconds']} s", flush=True)
    publish(sorted(set(examples.sites.tolist())))


if __name__ == "__main__":
    typer.run(main)
