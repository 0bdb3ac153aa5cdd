"""Methods rank on the training rows of shared folds, and a proxy model evaluates their picks on the rest."""

import time
from dataclasses import dataclass, field

import numpy as np

from featpick.advice.candidates import Candidate
from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.execution import run
from featpick.models.proxy import Proxy, standard_error
from featpick.search.ranking import Ranker, ranking_depth

_CLEAR_LOSS = 3.0  # standard errors
TIE = 1.645  # standard errors: the edge of a 90% interval
_FEWEST_LEFT = 3
# How far methods stray from the advice, as a share of the null loss; set on benchmarks/quality.py.
_PRIOR_SPREAD = 0.03


@dataclass(eq=False)
class Contender:
    """One candidate method's run through the folds."""

    candidate: Candidate
    orders: list[Ints] = field(default_factory=list)
    losses: list[Floats] = field(default_factory=list)
    seconds: float = 0.0
    failure: str | None = None
    dropped: bool = False
    behind: float = 0.0
    """The mean paired loss behind the leader, on the folds that both ran."""
    error: float = 0.0
    weight: float = 0.0
    """Its weight in the vote; the leader's is 1."""

    def fail(self, error: Exception) -> None:
        self.failure = f"{type(error).__name__}: {error}"

    @property
    def ties(self) -> bool:
        return bool(self.losses) and not self.dropped and self.behind <= TIE * self.error


def race(proxy: Proxy, candidates: list[Candidate], k: int, clock: Clock) -> list[Contender]:
    """Race at ``k`` feature groups, and drop clear losers on the way. The leader comes first."""
    contenders = [Contender(candidate) for candidate in candidates]
    for fold in range(len(proxy.splits)):
        if fold and clock.expired():
            break
        clock.report("Racing the methods", fold / len(proxy.splits))
        _run_fold(proxy, fold, [each for each in contenders if not (each.failure or each.dropped)], k, clock)
        contenders = _standings(contenders, proxy.problem.null_loss)
        for each in contenders[_FEWEST_LEFT:]:
            each.dropped |= len(each.losses) <= fold or (fold > 0 and each.behind > _CLEAR_LOSS * each.error)
    return contenders


def _run_fold(proxy: Proxy, fold: int, running: list[Contender], k: int, clock: Clock) -> None:
    problem, depth = proxy.problem, ranking_depth(proxy.problem, k)
    ranker = Ranker(problem, proxy.splits[fold].train, depth)

    def rank(contender: Contender) -> tuple[int, ...] | None:
        if contender is not running[0] and clock.expired():
            return None
        start = time.perf_counter()
        try:
            contender.orders.append(ranker.rank(contender.candidate.sized(depth)).order)
        except Exception as error:  # One method's fault must not cost the user the answer.
            contender.fail(error)
            return None
        contender.seconds += time.perf_counter() - start
        return tuple(sorted(problem.space.leading(contender.orders[-1], k)))

    subsets = run(rank, running)
    distinct = [subset for subset in dict.fromkeys(subsets) if subset is not None]

    def evaluate(subset: tuple[int, ...]) -> Floats | None:
        return None if subset != distinct[0] and clock.expired() else proxy.evaluate(subset, fold)[0]

    losses = dict(zip(distinct, run(evaluate, distinct), strict=True))
    for contender, subset in zip(running, subsets, strict=True):
        if subset is not None and (found := losses[subset]) is not None:
            contender.losses.append(found)


def _standings(contenders: list[Contender], null_loss: float) -> list[Contender]:
    """Weigh each contender by its losses so far and, the fewer the rows, by its expected regret."""
    scored = [each for each in contenders if each.losses and each.failure is None]
    if not scored:
        raise RuntimeError(f"Every method failed. The first said: {contenders[0].failure}")
    n_folds = max(len(each.losses) for each in scored)
    finished = [each for each in scored if len(each.losses) == n_folds]
    _compare(scored, min(finished, key=lambda each: np.concatenate(each.losses).mean()))
    noise = max(float(np.median([each.error for each in scored if each.error > 0] or [0])), 1e-3 * null_loss)
    trust = 1 / (1 + (noise / (_PRIOR_SPREAD * null_loss)) ** 2)
    expected = {
        each: trust * each.behind + (1 - trust) * each.candidate.regret * null_loss for each in scored
    }
    scored.sort(key=lambda each: (each not in finished, expected[each]))
    _compare(scored, scored[0])
    for each in contenders:
        lag = expected[each] - expected[scored[0]] if each in scored else np.inf
        each.weight = float(np.exp(-max(lag, 0) / (2 * noise)))
    return scored + [each for each in contenders if each not in scored]


def _compare(contenders: list[Contender], leader: Contender) -> None:
    for each in contenders:
        differences = np.concatenate(
            [own - best for own, best in zip(each.losses, leader.losses, strict=False)]
        )
        each.behind, each.error = float(differences.mean()), standard_error(differences)
