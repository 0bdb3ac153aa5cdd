"""Methods choose on the training rows of shared folds, and a stand-in judges them on the rest."""

import time
from dataclasses import dataclass, field

import numpy as np

from featpick.advice.candidates import Candidate
from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.execution import run
from featpick.models.proxy import Proxy, standard_error
from featpick.search.ranking import Field, leading

_CLEAR_LOSS = 3.0  # standard errors
TIE = 1.645
_FEWEST_LEFT = 3
_PRIOR_SPREAD = 0.03


@dataclass(eq=False)
class Lane:
    """One method's run through the folds."""

    entrant: Candidate
    orders: list[Ints] = field(default_factory=list)
    losses: list[Floats] = field(default_factory=list)
    seconds: float = 0.0
    failure: str | None = None
    dropped: bool = False
    behind: float = 0.0
    """The mean paired loss behind the leader, on the folds that both ran."""
    error: float = 0.0
    weight: float = 0.0
    """Its say in the vote; the leader's is 1."""

    def fail(self, error: Exception) -> None:
        self.failure = f"{type(error).__name__}: {error}"

    @property
    def ties(self) -> bool:
        return bool(self.losses) and not self.dropped and self.behind <= TIE * self.error


def race(
    judge: Proxy, entrants: list[Candidate], k: int, depth: int, n_fixed: int, clock: Clock
) -> list[Lane]:
    """Race at ``k`` units, ranking ``depth`` with care. Returns the lanes, the leader first."""
    lanes = [Lane(entrant) for entrant in entrants]
    for fold, split in enumerate(judge.splits):
        running = [lane for lane in lanes if lane.failure is None and not lane.dropped]
        if fold and clock.expired():
            break
        clock.report("Racing the methods", fold / len(judge.splits))
        _run_fold(judge, fold, Field(judge.problem, split.train, depth), running, k, depth, n_fixed, clock)
        lanes = _standings(lanes, judge.problem.null_loss)
        for lane in lanes[_FEWEST_LEFT:]:
            lane.dropped |= len(lane.losses) <= fold or (fold > 0 and lane.behind > _CLEAR_LOSS * lane.error)
    return lanes


def _run_fold(
    judge: Proxy, fold: int, rows: Field, lanes: list[Lane], k: int, depth: int, n_fixed: int, clock: Clock
) -> None:
    def rank(lane: Lane) -> tuple[int, ...] | None:
        if lane is not lanes[0] and clock.expired():
            return None
        start = time.perf_counter()
        try:
            lane.orders.append(rows.rank(lane.entrant.sized(depth)).order)
        except Exception as error:  # One method's fault must not cost the user the answer.
            lane.fail(error)
            return None
        lane.seconds += time.perf_counter() - start
        return tuple(sorted(leading(lane.orders[-1], n_fixed, k)))

    subsets = run(rank, lanes)
    distinct = [subset for subset in dict.fromkeys(subsets) if subset is not None]

    def judged(subset: tuple[int, ...]) -> Floats | None:
        return None if subset != distinct[0] and clock.expired() else judge.assess(subset, fold)[0]

    losses = dict(zip(distinct, run(judged, distinct), strict=True))
    for lane, subset in zip(lanes, subsets, strict=True):
        if subset is not None and (found := losses[subset]) is not None:
            lane.losses.append(found)


def _standings(lanes: list[Lane], null_loss: float) -> list[Lane]:
    """Weigh each lane by its losses so far and, the fewer the rows, by what was expected of it."""
    scored = [lane for lane in lanes if lane.losses and lane.failure is None]
    if not scored:
        raise RuntimeError(f"Every method failed. The first said: {lanes[0].failure}")
    n_folds = max(len(lane.losses) for lane in scored)
    finished = [lane for lane in scored if len(lane.losses) == n_folds]
    _compare(scored, min(finished, key=lambda lane: np.concatenate(lane.losses).mean()))
    noise = max(float(np.median([lane.error for lane in scored if lane.error > 0] or [0])), 1e-3 * null_loss)
    trust = 1 / (1 + (noise / (_PRIOR_SPREAD * null_loss)) ** 2)
    expected = {
        lane: trust * lane.behind + (1 - trust) * lane.entrant.shortfall * null_loss for lane in scored
    }
    scored.sort(key=lambda lane: (lane not in finished, expected[lane]))
    _compare(scored, scored[0])
    for lane in lanes:
        lag = expected[lane] - expected[scored[0]] if lane in scored else np.inf
        lane.weight = float(np.exp(-max(lag, 0) / (2 * noise)))
    return scored + [lane for lane in lanes if lane not in scored]


def _compare(lanes: list[Lane], leader: Lane) -> None:
    for lane in lanes:
        differences = np.concatenate(
            [own - best for own, best in zip(lane.losses, leader.losses, strict=False)]
        )
        lane.behind, lane.error = float(differences.mean()), standard_error(differences)
