"""The methods paragraph of a selection, with its references."""

import tomllib
from importlib.resources import files

from featpick import __version__
from featpick.api.result import Result
from featpick.phrases import counted, listed
from featpick.report.document import Block, Code, Items, Section
from featpick.report.views.common import some
from featpick.report.views.selection_text import (
    against_all_on_test,
    all_columns,
    cost,
    on_test_table,
    run_notes,
    set_aside,
    signal_rival,
    size,
    size_rule,
)
from featpick.report.wording import interval, measure, model_name, score
from featpick.selectors.registry import registry


def section(result: Result) -> Section:
    paragraph = " ".join([*_table(result), *_choice(result), *_estimate(result), *some(run_notes(result))])
    known = tomllib.loads(files("featpick.report").joinpath("references.toml").read_text("utf-8"))
    cited = [f"{citation}. {reference}" for citation, reference in known.items() if citation in paragraph]
    blocks: list[Block] = [Items(cited, small=True)] if cited else []
    blocks += [Code("The model that was scored", result.score.estimator)] if result.score.estimator else []
    return Section("Methods, for a paper", [paragraph, *blocks])


def _table(result: Result) -> list[str]:
    shape = f"{counted(result.rows, 'row')} and {counted(result.columns.height, 'feature')}"
    sentences = [f"Features were selected with featpick {__version__} from a table of {shape}."]
    if aside := len(set_aside(result)):
        sentences.append(f"Before selection, {aside:,} of them {'was' if aside == 1 else 'were'} set aside.")
    if result.covariates:
        sentences.append(f"Every model was adjusted for {listed(result.covariates, 12)}.")
    if result.forced:
        sentences.append(f"The features {listed(result.forced, 12)} were forced into every model.")
    if result.profile.mvs is not None:
        mvs, group = (result.profile.figure(key).text for key in ("mvs", "group"))
        sentences.append(
            f"The multivariate score of the candidates was {mvs}, in the group “{group}” "
            "(Goswami, Chakrabarti and Chakraborty 2016)."
        )
    return sentences


def _choice(result: Result) -> list[str]:
    if not result.race:
        return [f"The selection method was {_cited(result.method, result.method_title)}."]
    raced = listed([_cited(standing.method, standing.title) for standing in result.race], len(result.race))
    sentences = [
        f"The following methods were compared on shared inner folds: {raced}.",
        f"The leader was {result.method_title}; the leaders' selections were pooled and refined.",
    ]
    return [*sentences, *filter(None, [cost(result), size_rule(result)])]


def _estimate(result: Result) -> list[str]:
    found = result.score
    if found.selected is None or found.p_value is None:
        return [f"This kept {size(result)}. The run ended before they were scored on unseen rows."]
    sample = f" on a sample of {found.rows:,} rows" if found.rows < result.rows else ""
    model = f"{model_name(found.model)} from scikit-learn (Pedregosa et al. 2011)"
    if result.event is not None and found.model == "linear":
        model = "a ridge-penalised proportional hazards model (Cox 1972) with Breslow's treatment of ties"
    model += ", fitted to each target" * bool(found.by_target)
    model = "linear reconstruction of the other features" if result.task == "unsupervised" else model
    bounds = f" (90% bootstrap interval {interval(found.interval)})" if found.interval else ""
    whole = all_columns(result)
    beside = "" if whole is None else f", against {score(whole)} with all candidates"
    rival, level = signal_rival(result)
    p_value = "p < 0.001" if found.p_value < 0.001 else f"p = {found.p_value:.3f}"
    sentences = [
        "To avoid selection bias (Ambroise and McLachlan 2002), the selection was repeated on the training "
        f"rows of an outer cross-validation{sample} ({result.split}), and evaluated on the test rows "
        f"with {model}.",
        f"The {measure(found)} was {score(found.selected)}{bounds}{beside}.",
        f"This exceeded {rival} ({score(level)}; {p_value}), and the selection held {size(result)}."
        if result.signal
        else f"This did not exceed {rival} ({score(level)}) at the 1% level ({p_value}).",
    ]
    if found.forced_alone is not None:
        sentences.append(
            f"The forced features alone reached {score(found.forced_alone)}; the test does not show that the "
            "others add to them."
        )
    sentences += filter(None, [on_test_table(result), against_all_on_test(result)])
    if result.signal and result.stability is not None:
        sentences.append(
            f"The stability of the selection was {result.stability:.2f} (Nogueira, Sechidis and Brown 2018)."
        )
    return sentences


def _cited(key: str, title: str) -> str:
    paper = registry()[key].method.paper if key in registry() else ""
    return f"{title} ({paper})" if paper else title
