"""The docstrings are the reference, so each public name must have a complete one."""

import dataclasses
import inspect
import tomllib
from importlib.resources import files

import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

import featpick
from featpick.rendering import Renderable
from featpick.selectors.registry import registry

# The summary follows the opening quotes, and neither a longer description nor See Also is required.
HOUSE_STYLE = {"GL01", "ES01", "SA01"}
NO_EXAMPLE, UNLISTED_PARAMETER = "EX01", "PR01"
REFERENCES = tomllib.loads(files("featpick.report").joinpath("references.toml").read_text(encoding="utf-8"))


def faults(path, *allowed):
    return [
        f"{path}: {text}" for code, text in validate(path)["errors"] if code not in {*HOUSE_STYLE, *allowed}
    ]


def sections(member):
    return NumpyDocString(inspect.getdoc(member))


def names_in(entries):
    return {name for entry in entries for name in entry.name.split(", ")}


def is_documented_method(name, member):
    is_ours = (getattr(member, "__module__", None) or "").startswith("featpick")
    inherits_its_docstring = member.__doc__ is None and inspect.getdoc(member)
    is_private = name.startswith("_") or ":meta private:" in (member.__doc__ or "")
    return is_ours and not is_private and not inherits_its_docstring


@pytest.mark.parametrize("name", featpick.__all__)
def test_the_docstring_is_complete(name):
    public = getattr(featpick, name)
    is_record = inspect.isclass(public) and (
        issubclass(public, Renderable) or public in (featpick.Choice, featpick.Knowledge)
    )
    # A record is made by featpick and not by its reader, so its fields are listed as attributes.
    assert faults(f"featpick.{name}", *[UNLISTED_PARAMETER] * is_record) == []
    if is_record:
        fields = {field.name for field in dataclasses.fields(public) if not field.name.startswith("_")}
        assert fields <= names_in(sections(public)["Attributes"])
    for method, member in inspect.getmembers(public, inspect.isroutine):
        if is_documented_method(method, member):
            assert faults(f"featpick.{name}.{method}", NO_EXAMPLE) == []


@pytest.mark.parametrize("name", featpick.__all__)
def test_the_stated_defaults_are_those_of_the_signature(name):
    public = getattr(featpick, name)
    for entry in sections(public)["Parameters"]:
        stated = entry.type.partition(", default ")[2]
        for parameter in names_in([entry]) - {"**options"}:
            default = inspect.signature(public).parameters[parameter].default
            assert (
                eval(stated, {"Calibration": featpick.Calibration}) if stated else inspect.Parameter.empty
            ) == default, parameter


@pytest.mark.parametrize("selector", registry().values(), ids=registry())
def test_a_selector_names_its_blind_spots_and_its_papers(selector):
    found = sections(selector)
    assert found["Notes"][0].startswith("Blind spots: ")
    for paper in filter(None, selector.method.paper.split("; ")):
        assert REFERENCES[paper] in " ".join(found["References"])
