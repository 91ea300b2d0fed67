"""The course's frame. nbval runs the chapters themselves."""

import ast
import re
from pathlib import Path

import jupytext
import pytest

from s2hlib.course import check

FOLDER = Path(__file__).parents[1] / "notebooks"
CHAPTERS = pytest.mark.parametrize("script", sorted(FOLDER.glob("*.py")), ids=lambda p: p.stem)


@CHAPTERS
def test_the_pair_agrees_and_has_been_run(script):
    text, notebook = (jupytext.read(path).cells for path in (script, script.with_suffix(".ipynb")))
    assert [(c.cell_type, c.source, c.metadata.get("tags")) for c in text] == [
        (c.cell_type, c.source, c.metadata.get("tags")) for c in notebook
    ]
    for cell in (c for c in notebook if c.cell_type == "code"):
        if "dataset" in cell.metadata.get("tags", ()):
            assert not cell.outputs  # the photos are not ours to publish
        else:
            assert cell.execution_count  # or nbval would compare nothing


@CHAPTERS
def test_each_solution_passes_and_each_blank_does_not(script, capsys):
    """An exercise needs only the cells tagged `setup`. Its solution is in the next cell."""
    cells, names, solved = jupytext.read(script).cells, {}, 0
    for cell, after in zip(cells, cells[1:], strict=False):
        tags = cell.metadata.get("tags", ())
        if "setup" in tags:
            exec(cell.source, names)
        if "exercise" in tags:
            capsys.readouterr()
            exec(cell.source, names)
            assert "Correct." not in capsys.readouterr().out
            (solution,) = re.findall(r"<details>.*?```python\n(.*?)```", after.source, re.DOTALL)
            exec(solution, names)
            exec(ast.unparse(ast.parse(cell.source).body[-1]), names)
            assert capsys.readouterr().out.splitlines()[-1] == "Correct."
            solved += 1
    assert solved >= 2


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [([1, 2], "Correct."), ([1, 3], "off by 1"), ([1], "shape"), ([1, float("nan")], "Not yet")],
)
def test_check_marks_answers(answer, verdict, capsys):
    check(answer, [1.0, 2.0])
    assert verdict in capsys.readouterr().out
