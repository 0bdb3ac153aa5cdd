"""List all that screening does to a folder of tables, to check that no real predictor is lost.

Run ``python -m benchmarks.screening --folder FOLDER``; ``--time`` times it instead.
"""

import timeit
from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from benchmarks import folders
from featpick.data.dataset import Dataset
from featpick.findings import QUESTIONS
from featpick.screening.checks import Screening, screen

SHAPES = ((1_000, 50), (200, 20_000), (200_000, 50))


def items(found: Screening) -> Iterator[tuple[str, str]]:
    """Yield the kind and the wording of each thing that screening did."""
    by_kind: dict[str, list[str]] = {}
    for j, finding in found.set_aside.items():
        by_kind.setdefault(finding.kind, []).append(f"{found.data.names[j]} ({finding.text})")
    for kind, columns in by_kind.items():
        yield kind, ", ".join(columns)
    yield from (("question" if each.kind in QUESTIONS else "note", each.text) for each in found.findings)


def list_findings(tables: list[folders.Table], bare: bool) -> None:
    totals: Counter[str] = Counter()
    for table in tables:
        frame, (target,) = table.read(), table.targets
        X = frame.drop(target)
        if bare:
            frame = frame.sample(min(1200, frame.height * 4 // 5), shuffle=True, seed=0)
            X = frame.drop(target).with_columns(pl.col(pl.String).rank("dense")).to_numpy()
        found = screen(Dataset.of(X, frame[target], task=table.task))
        for kind, text in items(found):
            print(f"{kind:12}{table.name} {frame.shape}: {text}")
        totals.update(finding.kind for finding in found.set_aside.values())
        totals.update(
            tables=1,
            coded=len(found.data.codes),
            questions=sum(each.kind in QUESTIONS for each in found.findings),
        )
        totals.update(columns=found.data.n_columns, grouped=int(found.data.groups is not None))
    print(", ".join(f"{what}: {count:,}" for what, count in totals.items()))


def time_shapes() -> None:
    """Time screening beside the least that it could cost, a sort of each column."""
    rng = np.random.default_rng(0)
    for shape in SHAPES:
        normal = rng.normal(size=shape)
        y = normal[:, :3].sum(axis=1) + rng.normal(size=len(normal))
        for kind, X, target in (
            ("normal, classes", normal, y > 0),
            ("normal, regression", normal, y),
            ("integers, classes", np.round(8 * normal), y > 0),
            ("bits, classes", 1.0 * (normal > 1), y > 0),
        ):
            data = Dataset.of(X, target)
            screening, sorting = (
                1000 * min(timeit.repeat(task, number=1, repeat=2 if X.size > 1e6 else 20))
                for task in (partial(screen, data), partial(np.sort, X, axis=0))
            )
            print(f"{shape!s:14}{kind:20}{screening:8.1f} ms; np.sort {sorting:8.1f} ms")


def main() -> None:
    parser = folders.parser(__doc__)
    parser.add_argument("--time", action="store_true")
    parser.add_argument("--bare", action="store_true", help="a shuffled sample, as numbers without names")
    options = parser.parse_args()
    if options.time:
        time_shapes()
    else:
        list_findings(folders.choose(options, folders.SINGLE_TARGET), options.bare)


if __name__ == "__main__":
    main()
