import json
from pathlib import Path

import pytest

from s2hlib import InputError
from s2hlib.cli import main
from s2hlib.cli.arguments import parser
from s2hlib.experiments import features, interfaces


def test_every_command_line_parses_and_has_a_call_to_match():
    for line in features.COMMANDS.values():
        parser().parse_args(line.replace("{count}", "1").split())
    assert set(features.COMMANDS) - set(features.CALLS) == {"generate, tuned"}


def test_the_bench_times_only_the_rows_that_are_asked_for(model, tmp_path, monkeypatch):
    monkeypatch.setattr(features.Inputs, "photo", Path("unused.jpg"))
    wanted = ["Python: ClothNet, small", "widget: explorer, upload a drawing, small"]
    assert main(["bench", "interfaces", "--only", *wanted, "-o", str(tmp_path / "b.json")]) == 0
    rows = json.loads((tmp_path / "b.json").read_text())["rows"]
    assert list(rows) == wanted and all(row["seconds"] > 0 for row in rows.values())
    with pytest.raises(InputError, match="no row"):
        interfaces.bench(model, 1, ["nothing"])
    with pytest.raises(RuntimeError, match="not an image"):  # a refusal is no fast answer
        monkeypatch.setattr(features.Inputs, "photo", tmp_path / "b.json")
        interfaces.bench(model, 1, ["explorer, upload a photo, small"])
