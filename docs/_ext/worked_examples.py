"""Run the Python of the pages in examples/, and show under each block what it prints and draws."""

from base64 import b64encode
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from docutils import nodes


def outputs_of(code, names):
    with redirect_stdout(StringIO()) as stream:
        exec(code, names)
    if printed := stream.getvalue().rstrip():
        yield nodes.literal_block(printed, printed, language="none", classes=["output"])
    for chart in sorted(Path().glob("*.svg")):
        uri = f"data:image/svg+xml;base64,{b64encode(chart.read_bytes()).decode()}"
        chart.unlink()
        yield nodes.image(uri=uri, alt=f"The {chart.stem} chart", classes=["chart"], candidates={"?": uri})


def run_page(app, doctree):
    if not app.env.docname.startswith("examples/"):
        return
    names = {}
    with TemporaryDirectory() as folder, chdir(folder):
        for block in list(doctree.findall(nodes.literal_block)):
            if block.get("language") == "python":
                block.parent.insert(block.parent.index(block) + 1, list(outputs_of(block.astext(), names)))


def setup(app):
    app.connect("doctree-read", run_page)
    # The working folder belongs to the whole process.
    return {"parallel_read_safe": False}
