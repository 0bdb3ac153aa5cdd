"""An answer within the time, even where the search has none by its cutoff."""

from dataclasses import replace

from featpick.clock import Clock
from featpick.search.pipeline import Search
from featpick.search.selection import Selection
from featpick.search.size import racing_size
from featpick.validation.footprint import affordable_workers
from featpick.validation.problem import Problem

HURRIED = "There was no time for more, so each column was rated alone."


def search_in_time(search: Search, problem: Problem, clock: Clock) -> tuple[Selection, Search]:
    """Return the selection and the search that made it, which is the one to be scored."""
    if search.method == _quickest(problem):
        return search.run(problem, clock), search
    with affordable_workers(problem.data):
        selection = clock.attempt(search.run, problem, clock)
    return hurried(search, problem) if selection is None else (selection, search)


def hurried(search: Search, problem: Problem) -> tuple[Selection, Search]:
    """Choose in one pass over the cells."""
    k = search.k or (None if problem.data.supervised else racing_size(problem.space))
    search = replace(search, method=_quickest(problem), k=k)
    return replace(search.run(problem, Clock()), reason=HURRIED), search


def _quickest(problem: Problem) -> str:
    return "f_test" if problem.data.supervised else "entropy"
