import hashlib
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from s2hlib import InputError
from s2hlib.cli import main
from s2hlib.data import ccp, people, prepare, schemes, skin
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
    assert main(["data", str(tmp_path / "mine"), "-o", str(tmp_path / "packed")]) == 1
    assert "bad.jpg" in caplog.text
    bodies = People.load(tmp_path / "packed", "bodies")
    assert bodies.pictures.shape == (1, 512, 256, 3)
    assert (bodies.regions == Region.TROUSERS).sum() > 5000


@pytest.mark.parametrize(
    ("scheme", "wanted"),
    [
        (
            "atr",
            {4: "TOP", 5: "SKIRT", 6: "TROUSERS", 11: "FACE", 13: "LEG", 14: "ARM", 17: "SCARF"},
        ),
        ("lip", {5: "TOP", 7: "OUTER", 9: "TROUSERS", 13: "FACE", 16: "LEG", 19: "SHOE"}),
        ("deepfashion-multimodal", {1: "TOP", 5: "TROUSERS", 11: "SHOE", 14: "FACE", 23: "TOP"}),
    ],
)
def test_each_scheme_reads_its_own_indices(scheme, wanted):
    regions = schemes.translate(np.array([list(wanted)]), scheme)
    assert [Region(region).name for region in regions[0]] == list(wanted.values())


def as_deepfashion(regions):
    names = {"hat": "headwear", "glasses": "eyeglass", "shoe": "footwear", "trousers": "pants"}
    names |= {"legwear": "leggings", "scarf": "neckwear"}
    names |= dict.fromkeys(("torso_skin", "arm", "leg"), "skin")
    order = schemes.SCHEMES["deepfashion-multimodal"]
    return np.uint8([order.index(names.get(r.name.lower(), r.name.lower())) for r in Region])[
        regions
    ]


def test_deepfashions_skin_is_split_and_its_jewellery_absorbed(tiny_data):
    for regions in People.load(tiny_data, "bodies").regions.numpy():
        labels = as_deepfashion(regions)
        labels[tuple(np.argwhere(regions == Region.ARM)[-1])] = 16  # a ring
        got, bare = schemes.translate(labels, "deepfashion-multimodal"), np.isin(regions, SKIN)
        assert (got[~bare] == regions[~bare]).all() and np.isin(got[bare], SKIN).all()
        assert (got[bare] == regions[bare]).mean() > 0.85


def test_label_maps_take_the_parsers_place(tiny_data, tmp_path, caplog):
    source, photos = People.load(tiny_data, "bodies"), [tmp_path / f"{n}.jpg" for n in range(4)]
    good = as_deepfashion(source.regions[0].numpy())
    for photo, labels in zip(photos, (good, good + 30, good.T, source.pictures[0]), strict=True):
        Image.fromarray(source.pictures[0].numpy()).save(photo)
        Image.fromarray(np.asarray(labels)).save(tmp_path / f"{photo.stem}_segm.png")
    maps = schemes.LabelMaps(tmp_path, "deepfashion-multimodal")
    assert prepare.prepare(maps, photos, tmp_path / "pack", height=1024) == 1
    assert all(cause in caplog.text for cause in ("check --scheme", "shape differs", "colours"))
    with zipfile.ZipFile(tmp_path / "pack" / "bodies.zip") as pack:
        assert Image.open(pack.open("0.webp")).size == (512, 1024)
    assert (
        People.load(tmp_path / "pack", "bodies").regions == source.regions[0]
    ).float().mean() > 0.9


def test_a_large_pack_gives_the_same_batches_without_unpacking(tiny_data, monkeypatch):
    monkeypatch.setattr(people, "LARGE", 0)
    whole, packed = (People.load(tiny_data, "bodies", batches_only=b) for b in (False, True))
    index = torch.tensor([3, 0, 3])
    assert isinstance(packed.pictures, people.Packed)
    for name in ("pictures", "regions", "lines"):
        assert torch.equal(getattr(packed, name)[index], getattr(whole, name)[index])
