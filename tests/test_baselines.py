"""The rivals of Table I and the encoders of Table IV: one step of each, and their pictures."""

import numpy as np
import pytest
import torch

from s2hlib import InputError
from s2hlib.baselines.cocosnet import SIZE, CoCosNet, CoCosNetConfig, as_sketch
from s2hlib.baselines.recipes import ENCODERS, RIVALS, START, STEPS, trained
from s2hlib.device import one_hot
from s2hlib.experiments import comparison, memory, pairs, rivals
from s2hlib.labels import Region
from s2hlib.stages.catalogue import STAGES, start

SMALL = {"samples": "1", "layouts": "0", "painted": "1"}


def test_cocosnet_matches_a_garment_wherever_it_is():
    """The exemplar has its red top below its blue trousers."""
    regions = torch.full((1, *SIZE), Region.TROUSERS, dtype=torch.uint8)
    regions[:, :128] = Region.TOP
    masks = one_hot(regions.flip(1), len(Region))
    exemplar = masks[:, [Region.TOP, Region.HAT, Region.TROUSERS]]
    sketch = as_sketch(regions, torch.zeros_like(regions))
    warped = CoCosNet(CoCosNetConfig()).eval()(sketch, exemplar, masks).warped[0]
    assert warped[0, 112:128].mean() > 0.9 and warped[2, 128:144].mean() > 0.9


@pytest.mark.parametrize("name", RIVALS)
def test_a_rival_trains_and_paints_a_pair(name, model, photo, tiny_data, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "cache_folder", lambda: tmp_path.parent / "rivals")
    settings = {"batch": "1"} if name == "cocosnet" else {"photos": "2"}
    start(name, tmp_path, settings, tiny_data).train(1)
    pair = next(pairs.pairs(model, [photo]))
    picture = rivals.rival(model, name, trained(tmp_path, [name])[name]).paint(pair)
    assert picture.shape == pair.photo.shape
    assert picture[pair.regions > 0].mean() < picture[pair.regions == 0].mean() - 30
    assert not np.array_equal(picture, comparison.ours(model, "latent", "coloured").paint(pair))


def test_the_four_encoders_share_a_start_and_differ_only_in_their_losses(tmp_path):
    with pytest.raises(InputError, match=f"s2h train {START} --steps"):
        start("encoder-lpips", tmp_path, SMALL)
    first = start(START, tmp_path, SMALL)
    first.train(1)
    stage = start("encoder-lpips", tmp_path, SMALL).stage
    torch.testing.assert_close(stage.encoder.gains, first.average[START].gains, atol=1e-3, rtol=0)
    terms = stage.loss(stage.draw())
    assert {name for name, term in terms.items() if term} == {"adversarial", "sketch"}
    configs = [vars(STAGES[name].Config()) for name in ENCODERS]
    assert len({tuple(config.values()) for config in configs}) == 4
    rest = {tuple(v for k, v in config.items() if "weight" not in k) for config in configs}
    assert len(rest) == 1 and STEPS.keys() <= STAGES.keys()
