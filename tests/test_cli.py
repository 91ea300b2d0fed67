import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from s2hlib import images
from s2hlib.cli import main
from s2hlib.data.mannequin import render
from s2hlib.data.sample_drawings import SAMPLES
from s2hlib.labels import REGION_COLOURS, Region, Stroke
from s2hlib.samples import DRAWINGS, SWATCHES

DRESS = DRAWINGS["dress"]


def s2h(*words):
    return main([str(word) for word in words])


def test_the_command_and_python_agree(model, photo, tmp_path):
    out = tmp_path / "new folder" / "pérson.png"
    command = ["generate", DRESS, "--reference", photo, "--method", "latent", "-o", out]
    subprocess.run([sys.executable, "-m", "s2hlib", *command], check=True)
    assert np.array_equal(images.read(out), model.generate(DRESS, photo, "latent"))


def test_a_saved_layout_shows_the_separates_that_were_worn(tmp_path):
    belted = tmp_path / "belted.png"
    Image.fromarray(REGION_COLOURS[render(SAMPLES["hat"]).regions]).save(belted)
    saved = "--save-layout", tmp_path / "layout.png", "-o", tmp_path / "out.png"
    assert s2h("generate", belted, "--wear", "skirt=red", *saved) == 0
    assert Region.SKIRT in np.asarray(Image.open(tmp_path / "layout.png"))


def test_a_picture_needs_neither_timm_nor_the_network_after_the_first(model, photo, tmp_path):
    model.prepare(photo)
    command = ["generate", str(DRESS), "--reference", str(photo), "-o", str(tmp_path / "out.png")]
    script = (
        f"import sys; from s2hlib.cli import main; assert main({command!r}) == 0; "
        "print(sorted({'timm', 'torchvision', 'huggingface_hub'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_a_first_run_without_a_network_says_so_in_one_line(photo, tmp_path):
    with socket.socket() as deaf:  # a port of our own on which nothing listens
        deaf.bind(("127.0.0.1", 0))
        offline = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "NO_PROXY": "*"}
        offline |= dict.fromkeys(("S2H_CACHE", "HF_HUB_CACHE"), str(tmp_path))
        command = [sys.executable, "-m", "s2hlib", "parse", photo, "-o", tmp_path / "out.png"]
        result = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "needs the network" in line


def test_a_widget_does_not_wait_for_torchs_compiler():
    code = "import sys, s2hlib.widgets; sys.exit('torch._dynamo' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_help_does_not_import_torch():
    code = "import sys, s2hlib.cli; s2hlib.cli.parser(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("labels", "expected"), [("regions", Region.TROUSERS), ("paper", Stroke.GARMENT)]
)
def test_parse_writes_a_palette_map(photo, tmp_path, labels, expected):
    assert s2h("parse", photo, "-o", tmp_path / "map.png", "--labels", labels) == 0
    written = Image.open(tmp_path / "map.png")
    assert (written.mode, written.size) == ("P", Image.open(photo).size)
    assert np.bincount(np.ravel(written)).argsort()[-2:].tolist() == [expected, 0]


def test_a_sample_depends_on_its_own_seed_alone(tmp_path):
    assert s2h("sample", "-n", 3, "-o", tmp_path / "a") == 0
    assert s2h("sample", "-n", 1, "--seed", 2, "-o", tmp_path / "b") == 0
    first, second, third = (path.read_bytes() for path in sorted((tmp_path / "a").iterdir()))
    assert first != second != third == (tmp_path / "b" / "seed-0002.png").read_bytes()


@pytest.mark.parametrize(
    ("sketch", "reference", "cause"),
    [
        ("text.png", "photo.png", "text.png: not an image"),
        ("absent.png", "photo.png", "absent.png: cannot read"),
        ("blank.png", "photo.png", "blank.png: no figure"),
        ("dress.png", "text.png", "text.png: not an image"),
        ("dress.png", "cloth.png", "cloth.png: no person"),
        ("out.png", "photo.png", "would overwrite"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(
    photo, tmp_path, capsys, sketch, reference, cause
):
    for name, source in {
        "photo": photo,
        "dress": DRESS,
        "out": DRESS,
        "cloth": SWATCHES["denim"],
    }.items():
        shutil.copy(source, tmp_path / f"{name}.png")
    (tmp_path / "text.png").write_text("hello")
    Image.new("RGB", (200, 400), "white").save(tmp_path / "blank.png")
    out = tmp_path / "out.png"
    assert s2h("generate", tmp_path / sketch, "--reference", tmp_path / reference, "-o", out) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert out.read_bytes() == DRESS.read_bytes()


def test_a_folder_run_goes_on_past_a_bad_file(photo, tmp_path, caplog):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.png").write_text("no")
    shutil.copy(DRESS, tmp_path / "in" / "b.png")
    Image.open(DRAWINGS["coat"]).convert("RGB").save(tmp_path / "in" / "b.jpg", quality=95)
    assert s2h("generate", tmp_path / "in", "--reference", photo, "-o", tmp_path / "out") == 1
    assert "a.png" in caplog.text
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {"b.png--photo.png", "b.jpg--photo.png", "contact-sheet.jpg"}


@pytest.mark.parametrize(
    "line",
    [
        "generate a.png -o BAD/out.png",
        "generate . -o BAD",
        "generate a.png -o out.png --save-layout BAD/map.png",
        "tune a.png -o BAD/look.safetensors",
        "tune a.png -o look.safetensors --reconstruction BAD/out.png",
        "sketch a.png -o BAD/out.png",
        "parse a.png -o BAD/out.png",
        "sample -o BAD",
        "dataset -o BAD",
        "demo -o BAD/out.png",
        "data photos -o BAD",
        "train layout -o BAD",
        "bench -o BAD/out.json",
        "evaluate -o BAD",
        "evaluate --sheets BAD",
        "evaluate --export BAD",
        "study realism BAD --real a --generated b",
        "study run BAD someone",
    ],
)
def test_an_unwritable_output_is_refused_before_any_work(line, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(f"s2hlib.cli.commands.{line.split()[0]}", lambda _: pytest.fail("it began"))
    (tmp_path / "BAD").write_text("a file")
    assert s2h(*line.split()) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert "BAD" in message and len(list(tmp_path.iterdir())) == 1


def test_a_path_that_the_system_refuses_gets_one_line(tmp_path, capsys):
    assert s2h("generate", "x" * 300 + ".png", "-o", tmp_path / "out.png") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "xxx.png" in line


def test_a_folder_run_does_not_overwrite_a_swatch(tmp_path):
    for folder in ("in", "out"):
        (tmp_path / folder).mkdir()
    shutil.copy(DRESS, tmp_path / "in" / "a.png")
    swatch = shutil.copy(SWATCHES["denim"], tmp_path / "out" / "a.png")
    assert s2h("generate", tmp_path / "in", "--wear", f"dress={swatch}", "-o", swatch.parent) == 1
    assert swatch.read_bytes() == SWATCHES["denim"].read_bytes()


def test_a_dataset_is_made_in_spite_of_a_bad_background(tmp_path, caplog):
    (tmp_path / "a.png").write_text("no")
    (tmp_path / "folder.png").mkdir()
    shutil.copy(SWATCHES["denim"], tmp_path / "b.png")
    assert s2h("dataset", "-n", 2, "--backgrounds", tmp_path, "-o", tmp_path / "out") == 1
    assert "a.png" in caplog.text and "folder.png" not in caplog.text
    assert len(list((tmp_path / "out" / "images").iterdir())) == 2
