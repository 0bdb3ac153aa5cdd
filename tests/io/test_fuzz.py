"""Damaged files give a table or a clear error, and mending rows changes no regular file."""

import os
import random

import pytest

from featpick.errors import InputError
from featpick.io import ReadOptions, delimited, load, write_table

ROUNDS = int(os.environ.get("FEATPICK_FUZZ_ROUNDS", "120"))
ATTRIBUTES = "@relation r\n@attribute a real [0, 9]\n@attribute 'b c' {x,'y z'}\n@attribute d date\n@data\n"
SEEDS = {
    "commas": "id,x,t,day\n" + '1,2.5,"a, b",2020-01-02\n2,NA,c,2020-03-04 10:00\n3,1e3,C,\n' * 4,
    "numbers": "a,b,c\n" + "1,2.5,3\n4,,6\n7,8.25,\n" * 4,
    "semicolons": "Title\n\nn;p;d\n" + "1.234,5;12%;13.01.2020\n-3;€ 4;1 Mar 2020\n" * 4 + "Total;1;\n",
    "spaces": '"a" "b"\n' + "".join(f'"{n}" {n}.5 ?\n' for n in range(8)),
    "arff": ATTRIBUTES + "1,x,2020-01-02\n?,'y z',?\n" * 3,
    "sparse": ATTRIBUTES + "{0 1,1 'y z'}\n{}\n{2 2020-01-02}\n",
    "libsvm": "+1 1:0.5 3:2\n-1 2:1e-3\n" * 3,
}
PIECES = [*"\"',;\t |\n\r\\{}%#@:?-./0912eE\0é²", "\n\n", "NA", "inf", "9" * 25, "\ufeff", "@data\n", "1e999"]
OPTIONS = [{}, {}, {}, {"transpose": True}, {"header": False}, {"broken_rows": "pad"}, {"skip_rows": 2}]


def damaged(text, generator):
    for _ in range(generator.randint(1, 5)):
        start = generator.randrange(len(text) + 1)
        length = generator.choice([0, 0, 0, 1, 1, 4, 30, 300])
        text = text[:start] + generator.choice(["", *PIECES]) + text[start + length :]
    return text


def outcome(path, options):
    try:
        return load(path, options)
    except InputError as error:
        assert str(error).isprintable()
        return None


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files(name, tmp_path, monkeypatch):
    generator, path = random.Random(name), tmp_path / "table"
    for _ in range(ROUNDS):
        text, options = damaged(SEEDS[name], generator), ReadOptions(**generator.choice(OPTIONS))
        path.write_bytes(text.encode())
        table = outcome(path, options)
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "_as_it_stands", lambda *_: None)
            careful = outcome(path, options)
        assert (table is None) == (careful is None), (text, options)
        if table:
            assert table.frame.rows() == careful.frame.rows(), (text, options)
            assert table.written().shape == table.frame.shape
            if generator.random() < 0.1:
                write_table(
                    table,
                    table.frame.columns,
                    tmp_path / f"out.{generator.choice(['csv', 'parquet', 'xlsx'])}",
                )
