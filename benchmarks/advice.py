"""Score the first recommendation with real models, each table's family being left out of the knowledge.

Run ``python -m benchmarks.advice`` with FEATPICK_SHARED set to the folder that holds ``quality.py``, whose
tables, folds, sizes and models are used. ``--cache FILE`` keeps the scores of the methods between runs.
"""

import argparse
import importlib
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from featpick.advice.knowledge import Knowledge
from featpick.advice.meta_dataset import USUAL
from featpick.advice.meta_features import MetaFeatures
from featpick.advice.paper import paper_rule
from featpick.advice.recipes import Recipe
from featpick.api.recommend import recommend
from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.execution import workers
from featpick.selectors.registry import lookup
from featpick.study.statistics import estimate
from featpick.study.worth import ADVICE, FIXED, HINDSIGHT, ORACLE, PAPER, choices, gap_closed

# Real forests are slow, so only the study's leaders for a model may be its best fixed method.
N_CONTENDERS = 6

Picks = list[list[int]]


class Bench:
    """One table, on which equal picks are scored once."""

    def __init__(self, quality: Any, corpus: Path, name: str, cache: dict[str, float]) -> None:
        self.quality, self.name, self.cache = quality, name, cache
        self.X, self.y = quality.load(corpus, name)
        self.folds: list[tuple[Floats, Ints, int]] = []
        list(quality.measure(self.X, self.y, lambda *fold: self.folds.append(fold) or [], []))
        self.datasets = [Dataset.of(X, y) for X, y, _ in self.folds]
        self.k = self.folds[0][2]
        self._picks: dict[tuple[int, str], list[int]] = {}

    def score(self, model: str, recipes: list[str]) -> float:
        """Score a recipe for each fold."""
        picks = [self._pick(fold, name) for fold, name in enumerate(recipes)]
        key = json.dumps([self.name, model, picks])
        if key not in self.cache:
            each = iter(picks)
            (row,) = self.quality.measure(self.X, self.y, lambda *_: np.array(next(each)), [model])
            self.cache[key] = row["score"]
        return self.cache[key]

    def _pick(self, fold: int, name: str) -> list[int]:
        if (fold, name) not in self._picks:
            data = self.datasets[fold]
            build: Callable[..., Any] = (
                lookup(paper_rule(data).method) if name == PAPER else Recipe.named(name).build
            )
            self._picks[fold, name] = sorted(build(k=self.k).rank(data).kept.tolist())
        return self._picks[fold, name]


def score_table(bench: Bench, model: str, contenders: list[str]) -> dict[str, float]:
    whole = Knowledge.shipped().tasks["classification"]
    knowledge = Knowledge.shipped().without_family(bench.name)
    known, n_folds = knowledge.tasks["classification"], len(bench.folds)
    named: dict[str, list[str]] = {PAPER: [PAPER] * n_folds}
    for X, y, k in bench.folds:
        advice = recommend(X, y, model=model, k=k, screen=False, knowledge=knowledge)
        first = advice.ranking[0]
        picks = {
            name: known.recipes[r] for name, r in choices(known, MetaFeatures(**advice.traits), model).items()
        }
        picks[ADVICE] = next(
            recipe.name
            for recipe in map(Recipe.named, known.recipes)
            if (recipe.method.key, recipe.options) == (first.method, first.options)
        )
        for name, recipe in picks.items():
            named.setdefault(name, []).append(recipe)
    # The oracle has seen this table's results in the study, on other folds.
    best = whole.results(model)[whole.names.index(bench.name), USUAL].argmin()
    named[ORACLE] = [whole.recipes[best]] * n_folds
    named |= {name: [name] * n_folds for name in contenders}
    return {name: bench.score(model, recipes) for name, recipes in named.items()}


def summarise(
    scores: dict[str, list[dict[str, float]]], contenders: dict[str, list[str]], tables: list[str]
) -> None:
    by_model = {
        model: {name: np.array([row[name] for row in rows]) for name in rows[0]}
        for model, rows in scores.items()
    }
    for model, found in by_model.items():
        best = max(contenders[model], key=lambda name: found[name].mean())
        found[HINDSIGHT], lead = found[best], estimate(found[ADVICE] - found[best], tables)
        print(f"{model}: {best} is best in hindsight; the advice leads by {lead:+.2f}")
    names = [name for name in by_model["linear"] if not any(name in each for each in contenders.values())]
    pooled = {name: np.mean([found[name] for found in by_model.values()], axis=0) for name in names}
    headings = [f"{len(tables)} tables", *scores, "lead over the paper", "gap closed", "from hindsight"]
    print(f"\n| {' | '.join(headings)} |")
    for name in names:
        means = " | ".join(f"{found[name].mean():.2f}" for found in by_model.values())
        gaps = (gap_closed(pooled[name], pooled[base], pooled[ORACLE], tables) for base in (FIXED, HINDSIGHT))
        closed = " | ".join(f"{gap:.0%}" for gap in gaps)
        print(f"| {name} | {means} | {estimate(pooled[name] - pooled[PAPER], tables):+.2f} | {closed} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, help="use only the first N tables")
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    shared = Path(os.environ["FEATPICK_SHARED"])
    sys.path.append(str(shared))
    quality = importlib.import_module("quality")
    cache = json.loads(arguments.cache.read_text()) if arguments.cache and arguments.cache.exists() else {}
    known = Knowledge.shipped().tasks["classification"]
    contenders = {
        model: [
            known.recipes[r] for r in np.argsort(known.shares @ known.results(model)[:, USUAL])[:N_CONTENDERS]
        ]
        for model in quality.MODELS
    }
    tables = quality.eligible(shared / "corpus")[: arguments.tables]
    scores: dict[str, list[dict[str, float]]] = {model: [] for model in quality.MODELS}
    with workers(1):
        for name in tables:
            print(name, file=sys.stderr, flush=True)
            bench = Bench(quality, shared / "corpus", name, cache)
            for model in quality.MODELS:
                scores[model].append(score_table(bench, model, contenders[model]))
            if arguments.cache:
                arguments.cache.write_text(json.dumps(cache))
    summarise(scores, contenders, tables)


if __name__ == "__main__":
    main()
