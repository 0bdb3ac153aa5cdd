import pytest

from featpick.io import ReadOptions, load


@pytest.fixture
def read(tmp_path):
    """Load a file with the given content, and check that the resolved options read it alike."""

    def read(content, **options):
        path = tmp_path / "table.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        table = load(path, ReadOptions(**options))
        assert load(path, table.options).frame.equals(table.frame)
        assert table.written().columns == table.frame.columns
        assert table.written().height == table.frame.height
        return table

    return read


@pytest.fixture
def column(read):
    """Load `cells` as the second column of a tab-separated file, and return its values and the notes."""

    def column(cells, **options):
        table = read("key\tx\n" + "".join(f"{n}\t{cell}\n" for n, cell in enumerate(cells)), **options)
        return table.frame["x"].to_list(), " ".join(table.notes)

    return column
