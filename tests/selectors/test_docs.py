import re
from pathlib import Path

from featpick.selectors.registry import registry


def test_the_methods_page_lists_the_whole_registry():
    page = (Path(__file__).parents[2] / "docs" / "methods.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `(\w+)` \| \[`(\w+)`\]\(#featpick\.\2\)", page, re.MULTILINE))
    assert listed == {key: selector.__name__ for key, selector in registry().items()}
