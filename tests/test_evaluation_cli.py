"""From a folder of photos to exported inputs, scores and a study, by the command line."""

import json
import shutil

import pytest
from PIL import Image

from s2hlib.cli import main
from s2hlib.experiments import memory
from s2hlib.parsing import Parser
from s2hlib.samples import DRAWINGS, REFERENCES
from s2hlib.study import Sitting, Study


def s2h(*words):
    return main([str(word) for word in words])


def test_export_score_resume_and_vote(tmp_path, monkeypatch, capsys, caplog):
    monkeypatch.setattr(memory, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    (photos := tmp_path / "photos").mkdir()
    for name in ("seed-0000", "seed-0001"):
        shutil.copy(REFERENCES[name], photos)
    (photos / "notes.png").write_text("not a picture")
    common = "evaluate", "--data", photos, "-n", 1
    assert s2h(*common, "--export", "in", "--also", "latent") == 0
    assert "notes.png" in caplog.text
    assert Image.open("in/rough/seed-0000.png").size == Image.open(photos / "seed-0000.png").size

    assert s2h(*common, "--images", "in/sources", "-o", "out") == 0
    text = (tmp_path / "out/pairs-sources-photos-1.json").read_text()
    assert json.loads(text)["images"]["silhouette IoU"] > 0.9 and str(tmp_path) not in text
    monkeypatch.setattr(Parser, "__call__", None)  # a second run parses nothing
    capsys.readouterr()
    assert s2h(*common, "--images", "in/sources", "-o", "out") == 0
    assert capsys.readouterr().out == text

    inputs = "--sketches", "in/coloured", "--references", "in/references"
    systems = "--system", "latent=in/latent", "--system", "photo=in/sources"
    assert s2h("study", "preference", "vote", *inputs, *systems) == 0
    Sitting(Study.open("vote"), "p1").answer(0, 0)
    assert s2h("study", "tally", "vote") == 0
    assert "1.00 (0.21 to 1.00)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("evaluate", "cuts", "--images", "x"), "only with pairs"),
        (("evaluate", "cuts", "--baselines", "x"), "does not take --baselines"),
        (("evaluate", "baselines", "--baselines", "x"), "s2h train psp --steps"),
        (("evaluate", "encoders", "--baselines", "x"), "by s2h train encoder-start --steps"),
        (("evaluate", "tuning", "-n", 21), "count 21"),
        (("evaluate", "-n", 0), "count 0"),
        (("evaluate", "figure-1"), "needs --data"),
        (("evaluate", "--data", DRAWINGS["dress"]), "not a folder"),
        (("study", "run", "nowhere", "p1"), "no study here"),
    ],
)
def test_mistakes_take_one_line(words, cause, capsys):
    assert s2h(*words) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
