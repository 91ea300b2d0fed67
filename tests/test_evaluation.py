"""Scoring systems on pairs. The photo is one of our own pictures."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from s2hlib import InputError, images, results
from s2hlib.data import ccp
from s2hlib.experiments import comparison, looks, memory, outside, pairs, summaries, tuning
from s2hlib.experiments.systems import Dyed
from s2hlib.labels import Region
from s2hlib.reference import Reference
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.tuning.config import VARIANTS, TuningConfig
from s2hlib.tuning.session import Session


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "cache_folder", lambda: folder)
        yield folder


@pytest.fixture(scope="module")
def pair(model, photo):
    """A photo that is its own reference, and so its own perfect result."""
    return next(pairs.pairs(model, [photo]))


def test_a_perfect_result_and_a_blank_one(model, pair):
    perfect, blank = (pairs.score(model, p, pair) for p in (pair.photo, 0 * pair.photo + 255))
    row = pairs.summary([perfect])
    assert row["silhouette IoU"] == row["mIoU"] == 1 and row["Chamfer distance"] == 0
    assert row["garment colour error"] < 0.1 and row["texture distance"] < 0.02
    assert row["face similarity"] > 0.99
    row = pairs.summary([perfect, blank])
    assert row["person found"] == row["silhouette IoU"] == row["mIoU"] == 0.5
    assert row["Chamfer distance"] == 256 and row["face similarity"] < 0.51


def test_another_print_and_face_score_worse_but_the_shape_holds(model, pair):
    wear = dict.fromkeys(("top", "trousers"), SWATCHES["leopard"])
    picture = model.generate(DRAWINGS["trousers"], wear=wear, seed=3, size=len(pair.photo))
    row = pairs.summary([pairs.score(model, np.array(picture), pair)])
    assert row["silhouette IoU"] > 0.9 and row["garment colour error"] > 20
    assert row["texture distance"] > 1 and row["face similarity"] < 0.98  # its own: over 0.99


def test_each_ablation_changes_the_picture_and_leaves_the_model_alone(model, pair):
    def painted(name):
        return comparison.ours(model, name, "coloured").paint(pair).tobytes()

    names = ("guided", "no retoucher", "warp", "no real face")
    pictures = [painted(name) for name in names]
    assert len(set(pictures)) == len(names) and painted("guided") == pictures[0]


def test_the_tuned_method_tunes_to_the_pairs_reference(model, pair, monkeypatch):
    monkeypatch.setitem(VARIANTS, "cloth", TuningConfig(steps=1, geometries=1))
    tuned, untuned = (
        comparison.ours(model, m, "coloured").paint(pair) for m in ("tuned", "latent")
    )
    assert 0 < np.abs(tuned.astype(int) - untuned).mean() < 10


def test_a_kept_tuning_with_a_shared_pivot_is_the_plain_one(model, pair, monkeypatch):
    config = replace(VARIANTS["mix"], refine_steps=1, pivot_steps=1, steps=1, geometries=1)
    plain = model.tuning(pair.reference, config).run()
    looks.tuned(model, pair.reference, config)
    looks.tuned.cache_clear()
    monkeypatch.setattr(Session, "run", None)
    kept, _ = looks.tuned(model, pair.reference, config)
    torch.testing.assert_close(kept.state_dict(), plain.state_dict(), rtol=0, atol=0)


def test_a_tuning_that_ruins_its_picture_is_scored_and_not_refused(model, pair):
    sketch = tuning.Drawn(None, pair.regions, pair.reference, pair.photo)
    scores, _ = tuning.Judge(model, pair.reference)(0 * pair.photo + 255, sketch)
    assert scores == {"person found": 0, "mIoU": 0, "silhouette IoU": 0}


def test_without_real_cloth_a_print_becomes_its_colour(pair):
    regions = pair.reference.regions
    stripes = np.broadcast_to(np.arange(len(regions))[:, None, None] // 6 % 2, (*regions.shape, 3))
    real, dyed = (kind(np.uint8(200 * stripes), regions) for kind in (Reference, Dyed))
    assert real.fabric(Region.TOP).cloth((32, 32), 512, 1, 0).std() > 40
    assert dyed.fabric(Region.TOP).cloth((32, 32), 512, 1, 0).std() < 10


def test_nothing_is_painted_twice_but_a_changed_file_is_scored_again(model, pair, tmp_path):
    calls = []
    system = comparison.System(lambda each: calls.append(each) or each.photo, ("counted",))
    assert [comparison.judged(model, system, pair)["silhouette IoU"] for _ in range(2)] == [1, 1]
    assert len(calls) == 1
    for picture, wanted in ((pair.photo, 1), (0 * pair.photo + 255, 0)):
        images.save(Image.fromarray(picture), tmp_path / f"{pair.name}.png")
        system = outside.from_folder(tmp_path, [pair.name])
        assert comparison.judged(model, system, pair)["silhouette IoU"] == wanted


def test_a_damaged_cache_file_is_made_again(own_cache):
    assert memory.remembered(("key",), lambda: {"n": 1})["n"] == 1
    (path,) = own_cache.glob(f"*/{memory.digest('key')}.npz")
    path.write_bytes(path.read_bytes()[:30])
    assert [memory.remembered(("key",), lambda n=n: {"n": n})["n"] for n in (2, 3)] == [2, 2]


def test_missing_and_misshapen_results_are_refused(model, pair, photo, tmp_path):
    images.save(Image.new("RGB", (64, 64)), tmp_path / f"{pair.name}.png")
    with pytest.raises(InputError, match="no picture called other"):
        outside.from_folder(tmp_path, [pair.name, "other"])
    with pytest.raises(InputError, match="wrong shape"):
        outside.from_folder(tmp_path, [pair.name]).paint(pair)
    with pytest.raises(InputError, match="holds other files"):
        outside.export(model, [photo], None, [], tmp_path)


def test_a_paired_difference_is_sure_where_the_rows_overlap(model, pair):
    base = pairs.score(model, pair.photo, pair)
    rows = [[base | {"Chamfer distance": n + gap} for n in range(20)] for gap in (0, 1)]
    first, second = summaries.table(dict(zip("ab", rows, strict=True))).values()
    assert first["intervals"]["Chamfer distance"] == pytest.approx((7, 12), abs=0.3)
    assert second["minus the first row"]["Chamfer distance"] == pytest.approx((1, 1))


def test_realism_tells_a_moved_set_from_a_like_one():
    def features(seed, shift):
        rows = np.random.default_rng(seed).normal(shift, 1, (30, 8))
        return [dict.fromkeys(("inception", "logits", "dino"), row) for row in rows]

    like, moved = (summaries.realism(features(0, 0), features(1, n), 20) for n in (0, 2))
    assert like["intervals"]["KID"][0] < 0 < like["intervals"]["KID"][1]
    assert moved["intervals"]["KID"][0] > 10 and moved["FID"] > like["FID"] + 20


@pytest.mark.parametrize("split", ["test", "validation"])
def test_real_photos_are_never_references_or_test_photos(split):
    real = set(pairs.held_out(ccp.SPLITS[split]))
    assert len(real) == 40 and real.isdisjoint(ccp.SPLITS[split] + ccp.SPLITS["test"])


def test_results_are_read_and_tabled(tmp_path):
    paper = results.read("papers")["Sketch2Human, Table I"]
    assert "| Sketch2Human | 0.8 | 22.04 |" in results.markdown(paper, ["mIoU", "FID"])
    row = {"IS": 2.5, "intervals": {"IS": [2, 3]}}
    assert results.markdown({"a": row}, ["IS"]).endswith("| a | 2.50 (2.00 to 3.00) |")
    (tmp_path / "new.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match="newer"):
        results.read("new", tmp_path)
