"""`--face`, under both methods and with a face generator of another size."""

from dataclasses import replace
from functools import partialmethod

import numpy as np
import pytest
import torch

from s2hlib import InputError, Sketch2Human, weights
from s2hlib.device import seeded, to_pictures, to_tensor
from s2hlib.experiments.montage import face_distance
from s2hlib.frame import Frame
from s2hlib.guided.face import FEATURES, pose_of
from s2hlib.labels import Region
from s2hlib.losses import Perceptual
from s2hlib.montage.inset import SCHEDULE, Montage, cut_out
from s2hlib.montage.portrait import FFHQ, HEADS, Portrait, box_around
from s2hlib.reference import Reference
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.stylegan.generator import Generator, GeneratorConfig

DRESS = DRAWINGS["dress"]


@pytest.fixture(scope="module")
def owner(model):
    return model.prepare(model.generate(DRAWINGS["trousers"], seed=3))


def test_cutting_out_with_gradients_matches_the_frame():
    picture = np.random.default_rng(0).integers(256, size=(20, 10, 3), dtype=np.uint8)
    box = Frame(-3, 2, 12, 12, (20, 10))
    assert np.array_equal(to_pictures(cut_out(to_tensor(picture), box))[0], box.cut(picture, 255))


def test_the_face_arrives_and_the_body_stays(model, photo, owner, monkeypatch):
    """In the first two turns. Chapter 9 takes them all."""
    monkeypatch.setattr(Montage, "run", partialmethod(Montage.run, SCHEDULE[:2]))
    reference = model.prepare(photo)
    before, after = (
        np.asarray(model.generate(DRESS, reference, "latent", face=face)) for face in (None, owner)
    )
    regions = np.asarray(model.parse(before))
    box, perceptual = box_around(pose_of(regions), HEADS, regions.shape), Perceptual()
    far, near = (face_distance(perceptual, box.cut(p, 255), owner) for p in (before, after))
    assert near < far / 2
    assert np.abs(before - after.astype(float))[regions == Region.DRESS].mean() < 8


def test_any_two_generators_close_their_seam(owner, tmp_path):
    with seeded(0):
        body = Generator(GeneratorConfig((8,) * 4, z_dim=4, w_dim=6)).requires_grad_(False)
        faces = Generator(GeneratorConfig((8,) * 5, 1, z_dim=4, w_dim=10, parsed=0))
    weights.save(faces, tmp_path / "faces.safetensors", [])
    networks = Sketch2Human.load(face_generator=tmp_path / "faces.safetensors").montage.networks
    portrait = Portrait.of(owner, *networks, steps=(2, 4))
    assert portrait.share == FFHQ
    montage = Montage(body, body.sample(1, seed=0), Frame(-1, 3, 10, 10, (32, 16)), portrait)
    seam = montage.seam()
    montage.run(tuple(replace(turn, steps=3) for turn in SCHEDULE))
    assert montage.seam() < seam
    assert not torch.equal(montage.code("face"), portrait.code)
    assert montage.picture((128, 64)).shape == (128, 64, 3)


def test_the_guided_method_takes_a_face(model, owner):
    asked = model.generate(DRESS, face=owner, size=320)
    assert np.array_equal(asked, model.generate(DRESS, wear={"face": owner}, size=320))
    assert not np.array_equal(asked, model.generate(DRESS, size=320))


@pytest.mark.parametrize("method", ["latent", "guided"])
def test_no_face_is_a_clear_error(model, owner, method):
    hidden = np.where(np.isin(owner.regions, FEATURES), Region.HAIR, owner.regions)
    back = Reference(owner.photo, hidden.astype(np.uint8))
    for cause, options in {
        "no face found": {"face": back},
        "faces the camera": {"reference": back, "face": "reference"},
        "no reference": {"face": "reference"},
        "denim.png: no person": {"face": SWATCHES["denim"]},
    }.items():
        with pytest.raises(InputError, match=cause):
            model.generate(DRESS, method=method, **options)


def test_a_body_generator_is_no_face_generator(model, owner):
    wrong = Sketch2Human.load(face_generator=model.models.path("generator"))
    with pytest.raises(InputError, match="generator.safetensors: .*not square"):
        wrong.generate(DRESS, method="latent", face=owner)
