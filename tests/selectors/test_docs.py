import re
from pathlib import Path

from featpick.selectors.registry import registry


def test_the_methods_page_describes_the_whole_registry():
    page = (Path(__file__).parents[2] / "docs" / "methods.md").read_text(encoding="utf-8")
    sections = dict(re.findall(r"^### `(\w+)`: (.*?)(?=^#|\Z)", page, re.MULTILINE | re.DOTALL))
    assert set(sections) == set(registry())
    for key, selector in registry().items():
        assert sections[key].startswith(selector.__name__)
        assert selector.method.paper in sections[key]
        assert "Blind spot" in sections[key]
