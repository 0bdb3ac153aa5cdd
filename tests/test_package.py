import re
import subprocess
import sys
from pathlib import Path

import featpick


def test_the_stub_lists_every_public_name():
    stub = Path(featpick.__file__).with_suffix(".pyi").read_text(encoding="utf-8")
    assert sorted(re.findall(r" as (\w+)", stub)) == featpick.__all__


def test_importing_loads_no_heavy_library():
    code = "import sys, featpick, featpick.cli; print({'numpy', 'polars', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
