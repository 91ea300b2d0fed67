"""Fabric transfer, on procedural garments whose true cloth is known."""

import cv2
import numpy as np
import pytest
from skimage.color import rgb2lab

from s2hlib import InputError, fabric, images
from s2hlib.data import swatches
from s2hlib.fabric.light import lit_by_hue
from s2hlib.fabric.measures import pattern
from s2hlib.fabric.sample import inside
from s2hlib.fabric.sources import PRINTED
from s2hlib.frame import resize

BODY = 800
Y, X = np.indices((320, 220))
MASK = (np.abs(X - 110) < 60 + Y / 8) & (Y > 10) & (Y < 310)  # a flared skirt
NAVY, CREAM, GREEN = (30, 40, 90), (235, 225, 205), (0, 255, 0)
FOLDS = ((70, -0.12), (92, -0.03), (135, 0.05), (150, 0.15))  # where each starts, and its lean
SIDE_LIGHT = 0.6 + 0.4 * X / 220


def two_tone(share):
    return NAVY + np.subtract(CREAM, NAVY) * np.asarray(share, float)[..., None]


def bands(period, degrees=0.0, duty=0.35):
    """Soft-edged stripes, level at 0 degrees."""
    angle = np.radians(degrees)
    phase = (Y * np.cos(angle) + X * np.sin(angle)) % period
    return cv2.GaussianBlur((phase < duty * period).astype(float), (0, 0), 0.7)


def spots():
    rng = np.random.default_rng(1)
    share = np.zeros(MASK.shape)
    for y, x in np.ndindex(14, 10):
        centre = (np.array([x + y % 2 / 2, y]) * 24 + rng.uniform(-6, 6, 2)).astype(int)
        cv2.circle(share, centre.tolist(), 5, 1, -1)
    return two_tone(share)


def worn(cloth, light=SIDE_LIGHT):
    """A shaded, noisy photo of the cloth on green, which leaks three pixels into the mask."""
    photo = cloth * light[..., None] + np.random.default_rng(0).normal(0, 2, (*MASK.shape, 1))
    photo[cv2.erode(MASK.astype(np.uint8), np.ones((7, 7))) == 0] = GREEN
    return photo.clip(0, 255).astype(np.uint8)


def cut(photo, mask=MASK, **options):
    return fabric.from_photo(photo, mask, BODY).cloth((600, 480), BODY, **options)


def lightness(cloth):
    return rgb2lab(cloth)[..., 0]


def period(line):
    spectrum = np.abs(np.fft.rfft((line - line.mean()) * np.hanning(len(line)), 16384))
    return 16384 / spectrum.argmax()


def median_error(first, second):
    a, b = (np.median(rgb2lab(pixels.reshape(-1, 3)), axis=0) for pixels in (first, second))
    return np.linalg.norm(a - b)


@pytest.mark.parametrize(("spacing", "tilt"), [(9, 0), (24, 8), (24, 84), (90, -5)])
def test_stripes_come_out_straight_and_evenly_spaced(spacing, tilt):
    tone = lightness(cut(worn(two_tone(bands(spacing, tilt)))))
    tone = tone.T if tilt > 45 else tone
    assert tone.std(1).max() < 1
    assert period(tone[:, 0]) == pytest.approx(spacing, rel=0.06)
    assert np.ptp(tone) > 45
    starts = np.flatnonzero(np.diff((tone[:, 0] > 45).astype(int)) > 0)
    assert np.ptp(np.diff(starts)) <= 1


@pytest.mark.parametrize("tilt", [45, -45])
def test_diagonal_stripes_are_not_mirrored(tilt):
    tone = lightness(cut(worn(two_tone(bands(20, tilt)))))
    assert tone.std() > 15
    assert np.abs(tone - np.roll(tone, (15, -15 * np.sign(tilt)), (0, 1)))[20:, 20:-20].mean() < 3


def test_stripes_survive_in_a_narrow_strip():
    tone = lightness(cut(worn(two_tone(bands(16))), MASK & (np.abs(X - 110) < 8)))
    assert period(tone.mean(1)) == pytest.approx(16, rel=0.06)


@pytest.mark.parametrize("bend", [0, 5])
def test_checks_stay_checks(bend):
    cloth = two_tone((bands(20, 4, 0.5) + bands(28, 94, 0.5)) / 2).astype(np.float32)
    bent = [(a + bend * np.sin(b / 45)).astype(np.float32) for a, b in ((X, Y), (Y, X))]
    tone = lightness(cut(worn(cv2.remap(cloth, *bent, cv2.INTER_LINEAR))))
    assert period(tone.mean(1)) == pytest.approx(20, rel=0.08)
    assert period(tone.mean(0)) == pytest.approx(28, rel=0.08)
    assert tone.mean(0).var() + tone.mean(1).var() > 0.85 * tone.var()


def test_plain_cloth_loses_folds_and_buttons_but_keeps_its_grain():
    cloth = np.full((*MASK.shape, 3), (190.0, 70, 60))
    for y in range(40, 300, 50):
        cv2.circle(cloth, (110, y), 5, CREAM, -1)
    folds = 1 - 0.4 * sum(np.exp(-((X - x - lean * Y) ** 2) / 30) for x, lean in FOLDS)
    photo = worn(cloth, folds * SIDE_LIGHT)
    result = cut(photo)
    assert np.ptp(cv2.blur(lightness(result), (9, 9))) < 1.5
    assert 0.4 < lightness(result).std() < 1.2
    assert median_error(result, photo[MASK]) < 1


def test_a_print_keeps_whole_motifs_in_even_light():
    tone = lightness(cut(worn(spots())))
    areas = cv2.connectedComponentsWithStats((tone > 45).astype(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    assert np.mean(np.abs(areas - 81) < 12) > 0.75
    assert (tone > 45).mean() == pytest.approx(81 / 24**2, rel=0.3)
    assert (
        tone[tone > 45].std() < 0.6 * lightness(worn(spots()))[MASK & (spots()[..., 0] > 99)].std()
    )


def test_nothing_leaks_from_the_border_or_from_a_hand():
    cloth = spots()
    cv2.circle(cloth, (110, 170), 16, (230, 130, 90), -1)
    assert np.abs(rgb2lab(cut(worn(cloth)))[..., 1]).max() < 22


@pytest.mark.parametrize("cloth", [spots(), two_tone(bands(24)), two_tone(bands(24, duty=0.7))])
def test_the_median_colour_is_kept(cloth):
    photo = worn(cloth)
    assert median_error(cut(photo), photo[MASK]) < 2
    assert median_error(np.uint8(fabric.from_photo(photo, MASK, BODY).colour), photo[MASK]) < 1


@pytest.mark.parametrize(("body", "scale"), [(480, 1), (800, 0.5), (800, 2), (3000, 1)])
def test_the_print_scales_with_the_body(body, scale):
    cloth = fabric.from_photo(worn(two_tone(bands(24))), MASK, BODY).cloth((900, 50), body, scale)
    assert cloth.shape == (900, 50, 3) and cloth.dtype == np.uint8
    assert period(lightness(cloth)[:, 0]) == pytest.approx(24 * scale * body / BODY, rel=0.05)


def test_fine_stripes_are_kept_when_large_and_averaged_when_small():
    photo = np.tile(two_tone(bands(7)), (2, 2, 1))[:315].astype(np.uint8)
    made = fabric.from_photo(photo, np.ones(photo.shape[:2], bool), 1600)
    assert lightness(made.cloth((99, 99), 1600)).std() > 0.8 * lightness(photo).std()
    assert lightness(made.cloth((99, 99), 480, scale=0.4)).std() < 5


def test_only_the_seed_changes_the_cloth():
    photo = worn(spots())
    assert np.array_equal(cut(photo), cut(photo))
    assert not np.array_equal(cut(photo), cut(photo, seed=1))


@pytest.mark.parametrize("size", [(0, 0), (1, 1), (3, 3), (1, 200), (300, 2), (14, 14), (20, 30)])
@pytest.mark.parametrize("body", [300, 4000])
def test_a_tiny_mask_gives_its_colour(size, body):
    photo = np.random.default_rng(0).integers(90, 130, (*MASK.shape, 3), np.uint8)
    mask = (size[0] > Y) & (size[1] > X)
    cloth = fabric.from_photo(photo, mask, body).cloth((64, 32), 480)
    assert cloth.shape == (64, 32, 3)
    assert not mask.any() or median_error(cloth, photo[mask]) < 3


def test_a_plain_colour_is_exact():
    for made in (fabric.from_colour(NAVY), fabric.from_swatch(np.full((40, 9, 3), NAVY, np.uint8))):
        assert made.colour == NAVY
        assert (made.cloth((30, 20), 500) == NAVY).all()
        assert (made.cloth((30, 20), 4000, scale=3) == NAVY).all()


@pytest.mark.parametrize("scale", [0, -1, float("nan")])
def test_a_senseless_scale_is_refused(scale):
    with pytest.raises(InputError, match="scale"):
        fabric.from_colour(NAVY).cloth((8, 8), 500, scale)


@pytest.mark.parametrize("name", swatches.PATTERNS)
def test_a_shipped_swatch_is_reproduced(name):
    swatch = images.read(swatches.FOLDER / f"{name}.png")
    cloth = fabric.from_swatch(swatch).cloth((512, 512), 5 * len(swatch))
    assert cv2.matchTemplate(cloth, swatch[:128, :128], cv2.TM_CCOEFF_NORMED).max() > 0.85
    assert median_error(cloth, swatch) < 2


def test_a_swatch_cut_between_repeats_joins_up():
    tone = lightness(fabric.from_swatch(swatches.swatch("stripes")[:200]).cloth((800, 8), 1000))
    starts = np.flatnonzero(np.diff((tone[:, 0] > 50).astype(int)) > 0)
    assert set(np.diff(starts)) == {32}


@pytest.mark.parametrize("name", ["denim", "leopard", "gingham"])
def test_a_phone_photo_loses_its_uneven_light(name):
    photo = resize(swatches.swatch(name), (400, 400)) * np.linspace(0.5, 1, 400)[:, None]
    tone = lightness(fabric.from_swatch(photo.astype(np.uint8)).cloth((500, 500), 800))
    assert np.ptp(cv2.blur(tone, (40, 160))[80:-80, 20:-20]) < (2 if name == "denim" else 10)


def test_shaded_stripes_keep_their_hues():
    y, x = np.indices((160, 120))
    inks = np.where((y % 16 < 6)[..., None], (200, 40, 50), (240, 235, 225))
    scrap = (inks * (0.6 + x / 300)[..., None]).astype(np.uint8)
    tile = fabric.from_photo(scrap, np.hypot((y - 80) / 78, (x - 60) / 58) < 1, 500).tile.reshape(
        -1, 3
    )
    red, green, blue = tile[tile.sum(1).argmax()].astype(int)
    assert 0 <= red - green < 12 and 0 <= green - blue < 16


@pytest.mark.parametrize("zoom", [0.5, 1, 1.5])
def test_cloth_repeats_however_much_is_cut(zoom):
    tile = np.random.default_rng(0).integers(256, size=(40, 32, 3), dtype=np.uint8)
    cloth = fabric.Fabric(tile, 100, (0, 0, 0), "print").cloth((600, 480), 100 * zoom).astype(int)
    assert np.abs(cloth[10:110, 10:90] - cloth[490:590, 394:474]).max() <= 2


@pytest.mark.parametrize("source", ["photo", "swatch"])
def test_a_few_wide_bands_stay_bands(source):
    inks = np.array([CREAM, NAVY, (200, 30, 40), NAVY, (210, 200, 40), (40, 120, 200)])
    cloth = inks[np.searchsorted([70, 130, 160, 185, 240], Y + 0.06 * X)]
    if source == "photo":
        made = fabric.from_photo(worn(cloth, 0.9 + 0.1 * SIDE_LIGHT), MASK, BODY)
    else:
        made = fabric.from_swatch(np.uint8(cloth))
    assert made.kind == "stripes" and np.ptp(made.tile, axis=1).max() < 10
    for ink in inks:
        assert np.abs(made.tile[:, 0] - ink).max(1).min() < 25


def test_panels_give_one_of_their_own_colours():
    inks = np.array([(200, 30, 40), (20, 140, 60), (30, 50, 190)])
    made = fabric.from_photo(np.uint8(inks[np.searchsorted([85, 130], X)]), MASK, BODY)
    assert np.abs(inks - made.colour).max(1).min() < 10


def creased(cloth):
    folds = 1 - 0.45 * sum(np.exp(-((X - x - lean * Y) ** 2) / 30) for x, lean in FOLDS)
    return worn(cloth, folds * SIDE_LIGHT)


def test_a_faint_texture_is_kept_without_its_folds_and_buttons():
    flecks = cv2.GaussianBlur(np.random.default_rng(2).normal(0, 40, MASK.shape), (0, 0), 1)
    tweed = np.add((60, 64, 90), flecks[..., None])
    for y in range(40, 300, 50):
        cv2.circle(tweed, (110, y), 4, CREAM, -1)
    photo = creased(tweed)
    sample = inside(photo, MASK, BODY)
    assert pattern(sample) < PRINTED and fabric.from_photo(photo, MASK, BODY).kind == "print"
    tone = lightness(cut(photo))
    assert cv2.blur(tone, (3, 3)).std() > 2  # the flecks, which are coarser than any grain
    assert tone.max() < 50  # a button is at 80
    folds, left = (cv2.blur(x, (5, 41))[60:260, 65:155].std() for x in (lightness(photo), tone))
    assert left < 0.6 * folds


@pytest.mark.parametrize("ground", [(30, 34, 30), (170, 170, 190)])
@pytest.mark.parametrize(
    ("share", "kind"),
    [
        (bands(18, 3), "stripes"),
        (bands(12, 88), "stripes"),
        ((bands(16, 2, 0.5) + bands(16, 92, 0.5)) / 2, "checks"),
        ((bands(26, 2) + bands(34, 92) + 0.6 * (bands(11, 2) + bands(13, 92))) / 3, "checks"),
    ],
)
def test_a_pattern_that_is_fainter_than_its_folds_survives(ground, share, kind):
    photo = creased(np.add(ground, share[..., None] * (62, 50, 30)))
    assert pattern(inside(photo, MASK, BODY)) < PRINTED
    assert fabric.from_photo(photo, MASK, BODY).kind == kind


def test_two_inks_lose_their_folds_and_gain_no_noise():
    pale = np.where((Y % 16 < 6)[..., None], (232, 220, 215), (170, 175, 200))
    photo = np.uint8(pale * (1 - 0.45 * np.cos(X / 12 + Y / 90) ** 8)[..., None])
    flat = lit_by_hue(inside(photo, np.ones_like(MASK), BODY)).pixels[20:-20, 20:-20, 1]
    assert flat.std(1).mean() < photo[..., 1].std(1).mean() / 5
