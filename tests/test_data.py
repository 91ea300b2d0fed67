import hashlib
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from s2hlib import InputError
from s2hlib.cli import main
from s2hlib.data import ccp, skin
from s2hlib.data.mannequin import Figure, render
from s2hlib.data.people import People
from s2hlib.labels import SKIN, Region


def test_splits_are_disjoint_and_leave_out_the_reserved_photos():
    numbers = [number for split in ccp.SPLITS.values() for number in split]
    assert len(numbers) == len(set(numbers))
    assert not set(numbers) & set(range(941, 1005))


def test_the_published_splits_are_the_ones_in_use():
    published = json.loads((Path(__file__).parents[1] / "data" / "splits.json").read_text())
    spelled = {
        name: [n for a, b in runs for n in range(a, b + 1)] for name, runs in published.items()
    }
    assert spelled == ccp.SPLITS | {"reserved": list(range(941, 1005))}


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """A tiny stand-in for the repository's zip, with a reserved photo in it."""
    monkeypatch.setattr(ccp, "SPLITS", {"train": [1], "validation": [], "test": []})
    with zipfile.ZipFile(tmp_path / "ccp.zip", "w") as packed:
        for file in [*ccp.files(), "photos/0941.jpg"]:
            packed.writestr(f"clothing-co-parsing-{ccp.COMMIT}/{file}", "a")
    return (tmp_path / "ccp.zip").as_uri()


def test_a_download_unpacks_only_the_files_in_use(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(ccp, "DIGEST", hashlib.sha256(b"aa").hexdigest())
    ccp.download(archive, tmp_path / "ccp")
    assert [path.name for path in (tmp_path / "ccp" / "photos").iterdir()] == ["0001.jpg"]


def test_a_download_with_other_contents_is_not_kept(archive, tmp_path):
    with pytest.raises(InputError, match="differ from the pinned"):
        ccp.download(archive, tmp_path / "ccp")
    assert not (tmp_path / "ccp").exists()


def test_cleaning_drops_specks_and_fills_pinholes():
    wanted = np.zeros((200, 100), np.uint8)
    wanted[20:180, 30:70] = Region.DRESS
    rough = wanted.copy()
    rough[2, 2], rough[50:52, 50] = Region.HAT, 0
    assert np.array_equal(ccp.clean(rough), wanted)


def test_split_skin_allows_the_true_region():
    regions = render(Figure()).regions
    bare = np.isin(regions, SKIN)
    codes = skin.split_skin(np.where(bare, skin.ANY_SKIN, regions).astype(np.uint8))
    assert skin.ALLOWED[codes[bare], regions[bare]].mean() > 0.95
    assert (codes[bare] < len(Region)).mean() > 0.7


def test_own_photos_are_labelled_and_a_bad_one_is_skipped(photo, tmp_path, caplog):
    (tmp_path / "mine").mkdir()
    shutil.copy(photo, tmp_path / "mine" / "good.png")
    (tmp_path / "mine" / "bad.jpg").write_text("no")
    assert main(["data", str(tmp_path / "mine"), "-o", str(tmp_path / "packed")]) == 0
    assert "bad.jpg" in caplog.text
    bodies = People.load(tmp_path / "packed", "bodies")
    assert bodies.pictures.shape == (1, 512, 256, 3)
    assert (bodies.regions == Region.TROUSERS).sum() > 5000
