"""The rule of Goswami, Chakrabarti and Chakraborty (2016): the MVS group names the method."""

from dataclasses import dataclass

from featpick.data.dataset import Dataset
from featpick.measures.mvs import correlation_structure

_WIDE = 100


@dataclass(frozen=True)
class PaperRule:
    """The registry key of the method that the paper prescribes, and why."""

    method: str
    reason: str
    shares: tuple[float, ...] = ()
    """The shares of a ranking that the paper tries; none if the method has a stop of its own."""


def paper_rule(data: Dataset, seed: int = 0) -> PaperRule:
    """Apply the rule.

    >>> from sklearn.datasets import load_iris
    >>> paper_rule(Dataset.of(*load_iris(return_X_y=True))).method
    'cfs'
    """
    structure = correlation_structure(data, seed)
    score = "" if structure.mvs is None else f" (MVS {structure.mvs:.1f})"
    columns, quarters = f"The columns are {structure.group.replace('_', 'ly ')}{score}", (0.25, 0.5, 0.75)
    if data.target.studied_as:
        is_alone = structure.group.endswith("independent")
        method, how = ("f_test", "alone") if is_alone else ("orthogonal_forward", "together")
        nearest = f"The paper has no method for {data.task}, and this is the nearest one."
        return PaperRule(method, f"{columns}, so they are judged {how}. {nearest}")
    if structure.group.endswith("independent"):
        method = "info_gain" if data.supervised else "entropy"
        return PaperRule(method, f"{columns}, so each can be judged alone.", quarters)
    if not data.supervised:
        return PaperRule("pfa", f"{columns}, so one can stand for each cluster of them.")
    if structure.group == "strong_correlated" and data.n_columns > _WIDE:
        reason = f"{columns} and many, so repeats are removed first and the rest is ranked."
        return PaperRule("cfs_then_rank", reason, (*quarters, 1.0))
    return PaperRule("cfs", f"{columns}, so they must be judged together.")
