"""ClothNet's data and modules, and the shipped weights' promises."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from s2hlib import ClothNet, InputError, renderer, weights
from s2hlib.cli import main
from s2hlib.clothnet import annotate, portray
from s2hlib.clothnet.body import LIMITS, POSES, Body
from s2hlib.clothnet.corpus import Corpus
from s2hlib.clothnet.figures import body_of
from s2hlib.clothnet.fitting import fit_bodies
from s2hlib.clothnet.labels import LABELS, MIRRORED_PARTS, PART_COLOURS, REGION_OF, Feature, Part
from s2hlib.clothnet.poses import silhouette
from s2hlib.clothnet.prior import Mixture
from s2hlib.clothnet.sketch import kl_divergence
from s2hlib.data.mannequin import STANCES, Coat, Figure, Outfit, Skirt, Trousers, render
from s2hlib.device import one_hot
from s2hlib.experiments.clothnet import baselines, measures, modules, transfer
from s2hlib.labels import REGION_COLOURS, Region
from s2hlib.metrics import iou, silhouette_iou
from s2hlib.nets.unet import UNet
from s2hlib.stages.catalogue import start
from s2hlib.stages.clothnet_portray import borrow
from s2hlib.stages.clothnet_sketch import warp_sided
from s2hlib.warps import pixel_grid
from s2hlib.widgets import fitting_room


@pytest.fixture(scope="module")
def clothnet():
    return ClothNet.load(device="cpu")


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    """Sketches of test people stay out of the user's cache, which still lends its backbones."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("s2hlib.clothnet.corpus.cache_folder", lambda: folder)
        yield


def test_holes_are_filled_and_real_gaps_are_kept():
    regions = np.zeros((60, 80), np.uint8)
    regions[10:50, 10:35], regions[10:50, 45:70] = Region.TOP, Region.SKIRT
    holed = regions.copy()
    holed[20:24, 20:24] = holed[15:45, 55:57] = 0
    assert (annotate.fill_holes(holed) == regions).all()


@pytest.mark.parametrize(("shift", "turn"), [(0, 0.0), (4, 0.5), (-4, -0.5)])
def test_the_matcher_finds_features_where_the_picture_has_them(shift, turn):
    regions = render(Figure()).regions
    usual = annotate.average_face(regions)
    true = usual._replace(x=usual.x + shift, y=usual.y + 3, turn=turn)
    shades = np.full((len(LABELS), 3), (220, 170, 150), np.uint8)
    shades[Feature.LIPS], shades[Feature.LEFT_EYE :] = (170, 70, 80), (60, 45, 40)
    found, overlap = annotate.find_face(shades[true.features(regions.shape)], regions)
    assert np.hypot(found.x - true.x, found.y - true.y) < 2.5 and overlap > annotate.LEAST_IOU


def test_a_face_that_fails_the_iou_check_is_dropped_and_no_face_is_kept():
    regions = render(Figure()).regions
    picture = REGION_COLOURS[regions]
    assert set(Feature) <= set(np.unique(annotate.annotate(regions, picture)))
    assert annotate.annotate(np.where(regions == Region.DRESS, 4, regions), picture) is None
    from_behind = np.where(regions == Region.FACE, 2, regions)
    assert annotate.annotate(from_behind, picture).max() < len(Region)


def test_the_fit_follows_the_pose_and_ignores_a_skirt():
    outfits = [
        Outfit(skirt=None, trousers=Trousers(hem=4.4, width=0.1)),
        Outfit(skirt=Skirt(hem=6.6, flare=1.2)),
        Outfit(coat=Coat(hem=6.0, flare=0.6)),
    ]
    figures = [Figure(pose=STANCES["apart"], outfit=outfit) for outfit in outfits]
    sketches = np.stack([annotate.annotate(render(figure).regions) for figure in figures])
    fits, wanted = fit_bodies(sketches), body_of(figures[0])
    bare, *covered = (fit.draw() for fit in fits)
    assert silhouette_iou(bare, sketches[0]) > 0.7
    assert fits[0].body.left_thigh == pytest.approx(wanted.left_thigh, abs=3)
    for body, sketch in zip(covered, sketches[1:], strict=True):
        assert iou(body >= Part.LEFT_LEG, bare >= Part.LEFT_LEG) > 0.75
        assert np.count_nonzero(body) < 1.1 * np.count_nonzero(bare) < np.count_nonzero(sketch)


def test_every_parameter_changes_the_silhouette():
    assert set(np.unique(usual := Body().draw())) == set(Part)
    for name, (_, high) in LIMITS.items():
        assert (replace(Body(), **{name: high}).draw() != usual).sum() > 20, name


def test_a_mirror_swaps_left_and_right():
    parts = torch.from_numpy(POSES["akimbo"].draw())[None]
    y, x = pixel_grid(parts)
    mirrored = warp_sided(parts, (y, -x.expand(1, 256, -1)), MIRRORED_PARTS)
    assert (mirrored != parts).float().mean() < 0.03


@pytest.mark.parametrize("name", POSES)
def test_a_rendering_in_any_six_colours_is_read(name):
    parts = POSES[name].draw()
    colours = np.random.default_rng(0).integers(0, 256, (7, 3), np.uint8)
    large = np.pad(parts.repeat(3, 0).repeat(3, 1), ((40, 10), (300, 20)))
    assert (silhouette(colours[large]) == parts).mean() > 0.98
    assert (silhouette(PART_COLOURS[parts]) == parts).mean() > 0.98


def test_a_region_map_gives_its_pose():
    figure = Figure(pose=STANCES["apart"])
    found = silhouette(REGION_COLOURS[render(figure).regions])
    assert silhouette_iou(found, body_of(figure).draw()) > silhouette_iou(found, Body().draw())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pose": "sitting"}, "neither a file nor a pose"),
        ({"pose": "missing.png"}, "missing.png: cannot read"),
        ({"pose": np.zeros((64, 64), np.uint8)}, "not a six-part silhouette"),
        ({"pose": np.random.default_rng(0).random((64, 64, 3))}, "not a six-part silhouette"),
        ({"colours": {"cape": "red"}}, "unknown region"),
        ({"colours": {"top": "reddish"}}, "not a colour"),
        ({"seed": -1}, "seed"),
        ({"truncation": float("nan")}, "truncation"),
    ],
)
def test_bad_requests_name_their_cause(clothnet, options, cause):
    with pytest.raises(InputError, match=cause):
        clothnet.sample(**options)


def test_kl_agrees_with_torch():
    mean, log_variance = torch.randn(2, 5, 8)
    q, p = (torch.distributions.Normal(*n) for n in ((mean, (log_variance / 2).exp()), (0, 1)))
    wanted = torch.distributions.kl_divergence(q, p).sum(1).mean()
    torch.testing.assert_close(kl_divergence(mean, log_variance), wanted)


def test_the_mixture_avoids_the_gap_between_clumps():
    torch.manual_seed(0)
    codes, prior = 0.2 * torch.randn(400, 2), Mixture(4, 2)
    codes[:, 0] += torch.where(torch.arange(400) < 300, 2, -2)
    for _ in range(10):
        prior.refit(codes)
    drawn = torch.cat([prior.sample(torch.default_generator) for _ in range(200)])[:, 0]
    assert drawn.abs().min() > 1 and 0.65 < (drawn > 0).float().mean() < 0.85


def test_both_chains_pass_gradients_to_their_inputs(clothnet):
    parts = one_hot(torch.from_numpy(Body().draw())[None], len(Part)).requires_grad_()
    for given in (None, parts):
        z, colours = (x.requires_grad_() for x in clothnet.draw(0, given is not None))
        clothnet(z, given, colours)[0].mean().backward()
        assert z.grad.abs().sum() > 0 and colours.grad.abs().sum() > 0
    assert parts.grad.abs().sum() > 0


def test_samples_are_repeatable_whole_people(clothnet):
    people = [clothnet.sample(seed) for seed in range(6)]
    assert clothnet.sample(np.int64(3)).picture == people[3].picture != people[4].picture
    assert json.loads(people[3].picture.info["s2hlib"])["seed"] == 3
    for person in people:
        assert {Region.FACE, Region.SHOE} <= set(np.unique(person.sketch))
        assert iou(np.array(person.picture).min(2) < 240, person.sketch > 0) > 0.8


@pytest.mark.parametrize("name", ["standing", "walking", "waving"])
def test_conditional_samples_cover_the_body_in_varied_outfits(clothnet, name):
    body = POSES[name].draw()
    codes = torch.cat([clothnet.draw(seed, True)[0] for seed in range(8)])
    logits = clothnet.conditional(codes, one_hot(torch.from_numpy(body)[None], len(Part)))
    sketches = logits.max(1).indices.numpy()
    assert np.mean([measures.coverage(sketch, body) for sketch in sketches]) > 0.9
    assert len(set(map(measures.outfit, sketches))) >= 3


def test_a_region_takes_its_colour_and_keeps_its_shape(clothnet):
    usual = clothnet.sample(1, palette=False)
    region = Region(np.bincount(usual.sketch.ravel())[1:].argmax() + 1)
    red = clothnet.sample(1, colours={region.name: "#c02030"}, palette=False)
    found = portray.median_colours(np.array(red.picture), red.sketch)[region]
    assert (red.sketch == usual.sketch).all() and abs(found - (192, 32, 48)).max() < 20


def test_a_sample_is_a_sketch_for_the_other_paper(clothnet, model):
    person = clothnet.sample(2)
    read = model.layout(person.drawing())
    assert silhouette_iou(read.frame.paste_labels(read.regions), person.layout().regions) > 0.9


def test_a_new_portray_module_paints_as_the_renderer_does(model):
    teacher, student = weights.Models().load(UNet, "renderer"), portray.Portray(portray.NETWORK)
    borrow(student.eval(), teacher)
    sketch = annotate.annotate(render(Figure()).regions)
    cues = torch.tensor([[1, 1, 1, -1.53]] + [[0.2, -0.1, 0.3, renderer.PLAIN]] * 17)[None]
    masks = one_hot(torch.from_numpy(REGION_OF[sketch])[None], len(Region))
    none = torch.zeros(1, 1, 256, 128)
    wanted = renderer.render(teacher, masks, cues, none, none.expand(1, 3, -1, -1), none)
    painted = student.paint(one_hot(torch.from_numpy(sketch)[None], len(LABELS)), cues[..., :3])
    torch.testing.assert_close(painted, wanted, atol=1e-3, rtol=0)


TINY = {
    "clothnet-latent": ["batch=2"],
    "clothnet-conditional": ["batch=2", "mannequins=2"],
    "clothnet-portray": ["photos=2", "judged=1", "window=0.5"],
}


@pytest.mark.parametrize("stage", TINY)
def test_each_stage_trains_on_from_the_shipped_weights(stage, tiny_data, tmp_path):
    settings = [f"--set={setting}" for setting in TINY[stage]]
    command = ["train", stage, f"--data={tiny_data}", f"-o={tmp_path}", "--steps=2", *settings]
    assert main(command) == 0
    *earlier, last = weights.read_card(tmp_path / f"{stage}.safetensors")["training"]
    assert earlier and last["steps"] == 2
    assert ClothNet.load(tmp_path).sample(0, "standing").sketch.any()
    assert start(stage, tmp_path, dict(s.split("=") for s in TINY[stage]), tiny_data).step == 2


def test_table_1_scores_the_square():
    counts = measures.square_confusion(np.array([0, 1, 1, 2]), np.array([0, 1, 2, 2]), 4)
    wanted = {"accuracy": 7 / 8, "precision": 5 / 6, "recall": 5 / 6, "F1": 7 / 9}
    assert measures.table_row(counts) == pytest.approx(wanted)


def test_the_walk_takes_even_steps_in_cdf_values():
    torch.manual_seed(0)
    path, share = measures.walk(torch.randn(500, 3) * torch.tensor([0.1, 1, 0.1]), steps=3)
    wanted = 0.5 + torch.tensor([-1, 0, 1]) / 12**0.5  # those of N(0, 1) are uniform
    torch.testing.assert_close(torch.special.ndtr(path[:, 1]), wanted, atol=0.04, rtol=0)
    assert share > 0.9


def test_the_experiments_run(model, tiny_data, tmp_path, monkeypatch):
    monkeypatch.setattr(modules, "OUTFITS", 1)
    monkeypatch.setattr(modules, "SAMPLES", 2)
    corpus = Corpus(tiny_data)
    figures = modules.evaluate(model, corpus, corpus, tmp_path)
    assert figures["reconstruction"]["latent, held out"]["accuracy"] > 0.9
    assert figures["colour error"]["with cues"] < figures["colour error"]["without"] / 4
    assert baselines.evaluate(model, corpus, corpus, tmp_path, 2)["context encoder"]["error"] > 0
    table = transfer.evaluate(model, corpus, corpus, tmp_path, 1, 2)["trained on"]
    assert list(table) == list(table["guided"]) == list(transfer.SOURCES)
    assert len(list(tmp_path.glob("clothnet-*.png"))) == 7


def test_the_fitting_room_poses_resamples_and_recolours(clothnet):
    room = fitting_room(clothnet)
    room.pose.value = "waving"
    assert room.body == POSES["waving"]
    slim = room.person.sketch
    room.sliders["weight"].value = 1
    assert np.count_nonzero(room.person.sketch) > 1.1 * np.count_nonzero(slim)
    room.pickers["shoe"].value = "#ff0000"
    room.resample.click()
    assert room.person.picture == clothnet.sample(1, room.body, {"shoe": "#ff0000"}).picture
    room.forget.click()
    assert room.pickers["shoe"].value != "#ff0000" and not room.message.value
