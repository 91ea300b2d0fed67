"""Skin: its tone from a photo with uneven light, and hands whose fingers part."""

import numpy as np
import pytest

from s2hlib.data.mannequin import render
from s2hlib.data.sample_drawings import SAMPLES
from s2hlib.fabric import from_colour
from s2hlib.guided.complexion import toned
from s2hlib.guided.face import face_of
from s2hlib.guided.tones import skin_tone
from s2hlib.guided.wardrobe import look_from
from s2hlib.labels import SKIN, Region
from s2hlib.layout import Layout
from s2hlib.reference import Reference
from s2hlib.samples import DRAWINGS

REGIONS = render(SAMPLES["shorts"]).regions
TONES = [(215, 170, 145), (110, 70, 50)]


def person(face, arms, legs):
    colours = np.full((len(Region), 3), 90, np.uint8)
    colours[[Region.FACE, Region.TORSO_SKIN, Region.ARM, Region.LEG]] = face, face, arms, legs
    return Reference(colours[REGIONS], REGIONS)


def face_colour(reference):
    face = face_of(reference)
    return np.median(face.picture[face.regions == Region.FACE], 0)


@pytest.mark.parametrize("tone", TONES)
def test_a_hats_shade_darkens_neither_the_body_nor_much_of_the_face(tone):
    shaded = person(np.multiply(tone, 0.5), tone, tone)
    assert skin_tone(shaded, Region.ARM) == pytest.approx(tone, rel=0.12)
    assert (face_colour(shaded) / tone).min() > 0.65 and (face_colour(shaded) < tone).all()


@pytest.mark.parametrize("tone", TONES)
def test_a_face_in_even_light_is_left_alone(tone):
    assert face_colour(person(tone, tone, tone)).tolist() == list(tone)


@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize("cover", [(240, 240, 240), (25, 22, 22), (190, 30, 40)])
def test_gloves_and_tights_are_no_skin(tone, cover):
    covered = person(tone, cover, cover)
    assert skin_tone(covered, Region.TORSO_SKIN) == pytest.approx(tone, abs=1)
    assert face_colour(covered).tolist() == list(tone)


def test_pale_tights_do_not_lighten_dark_skin():
    dark = TONES[1]
    assert skin_tone(person(dark, dark, TONES[0]), Region.ARM) == pytest.approx(dark, rel=0.06)


def test_knees_are_ruddier_than_shins():
    looks = {region: look_from(from_colour(TONES[0]), region) for region in SKIN}
    flat, bones = np.full((*REGIONS.shape, 3), 128, np.float32), np.zeros(REGIONS.shape, np.float32)
    bones[350:370] = 1
    red, green, _ = toned(flat, 0 * bones, REGIONS, looks, bones)[0].transpose(2, 0, 1)
    knee, shin = (np.mean((red / green)[y][REGIONS[y] == Region.LEG]) for y in (360, 410))
    assert 1.05 < knee / shin < 1.2


@pytest.mark.parametrize("behind", [Region.BACKGROUND, Region.DRESS])
def test_what_is_behind_a_mitten_shows_between_its_fingertips(model, behind):
    y, x = np.indices((512, 256))
    regions = np.uint8(Region.DRESS) * ((abs(y - 256) < 230) & (abs(x - 140) < 40))
    regions[(abs(y - 230) < 110) & (abs(x - 70) < 32)] = behind
    regions[(abs(y - 130) < 12) & (abs(x - 85) < 25)] = Region.DRESS
    hand = np.hypot((y - 262) / 21, (x - 70) / 11) < 1
    regions[hand | (abs(y - 195) < 60) & (abs(x - 70) < 7)] = Region.ARM
    layout = Layout(regions, regions < 0, model.layout(DRAWINGS["dress"]).frame)
    worn = {Region.DRESS: from_colour((30, 60, 200))}
    picture = model.guided.paint(layout, None, worn, {}, (1024, 512), 0)[::2, ::2].astype(int)
    skin, paper = picture[..., 0] > picture[..., 2] + 15, picture.min(2) > 245
    assert skin[hand & (y < 258) & (abs(x - 70) < 7)].all()
    assert 0.08 < (~skin)[hand & (y > 268)].mean() < 0.5
    assert paper[hand].any() == (behind == Region.BACKGROUND)
