"""The guided method: fabric, face, fidelity, size and corrected layouts."""

import cv2
import numpy as np
import pytest
from PIL import Image

from s2hlib import InputError, images, metrics
from s2hlib.data.mannequin import Body, Figure, Outfit, Skirt, render
from s2hlib.data.sample_drawings import SAMPLES, draw
from s2hlib.fabric import wrinkles
from s2hlib.frame import Frame
from s2hlib.guided import relief
from s2hlib.guided.buttons import find_buttons
from s2hlib.guided.exposure import exposed
from s2hlib.guided.face import SPAN, Face, pose_of
from s2hlib.guided.folds import folds
from s2hlib.guided.hands import fingers
from s2hlib.guided.head import fit
from s2hlib.guided.partings import between_legs
from s2hlib.guided.proportions import plausible
from s2hlib.labels import GARMENTS, REGION_COLOURS, Region, Stroke
from s2hlib.layout import Layout, as_coloured, joined
from s2hlib.outfits import one_outfit, without_half_jacket, without_patches
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.sketching import extract, visible_borders

TROUSERS = DRAWINGS["trousers"]


@pytest.fixture(scope="module")
def layout(model):
    return model.layout(TROUSERS)


def colour_of(picture, layout, region):
    return np.median(np.asarray(picture)[np.asarray(layout.image()) == region], 0)


def ripples(picture, layout, region):
    """How much a region's brightness changes down it, and across it."""
    grey = np.asarray(picture.convert("L"), float)
    core = cv2.erode(np.uint8(np.asarray(layout.image()) == region), np.ones((21, 21))) > 0
    return [np.abs(np.gradient(grey, axis=axis))[core].mean() for axis in (0, 1)]


def test_each_region_wears_its_own_source(model, layout, photo):
    picture = model.generate(layout, wear={"top": "#20a040", "trousers": photo})
    assert colour_of(picture, layout, Region.TOP) == pytest.approx([32, 160, 64], abs=8)
    assert colour_of(picture, layout, Region.TROUSERS) == pytest.approx([40, 64, 144], abs=10)


@pytest.mark.parametrize("pattern", ["stripes", "gingham"])
def test_a_pattern_survives_a_swatch_and_then_a_photo(model, layout, pattern):
    first = model.generate(DRAWINGS["gown"], wear={"dress": SWATCHES[pattern]})
    for source in (SWATCHES[pattern], first):
        down, across = ripples(model.generate(layout, wear={"top": source}), layout, Region.TOP)
        assert down > 6
        assert down > 2.5 * across if pattern == "stripes" else across > 0.6 * down


def test_scale_widens_the_stripes(model, layout):
    fine, wide = (
        model.generate(layout, wear={"top": SWATCHES["stripes"]}, scale={"top": scale})
        for scale in (1, 3)
    )
    assert ripples(fine, layout, Region.TOP)[0] > 2 * ripples(wide, layout, Region.TOP)[0]


def test_a_missing_region_is_an_error_only_if_all_are(model, layout, caplog):
    with pytest.raises(InputError, match="no skirt; it has .*trousers"):
        model.generate(layout, wear={"skirt": "red"})
    picture = model.generate(layout, wear={"skirt": "red", "top": "black"})
    assert "no skirt" in caplog.text
    assert colour_of(picture, layout, Region.TOP).max() < 20


def test_a_belted_dress_can_be_worn_as_separates(model):
    regions = render(SAMPLES["hat"], (1024, 512)).regions
    picture = np.asarray(
        model.generate(REGION_COLOURS[regions], wear={"top": "red", "skirt": "blue"})
    )
    red, _, blue = picture[regions == Region.DRESS].T
    rows, waist = (
        np.nonzero(regions == Region.DRESS)[0],
        np.nonzero(regions == Region.BELT)[0].mean(),
    )
    assert ((red > blue) == (rows < waist)).mean() > 0.98


def test_the_face_is_the_references_own(model, layout, photo):
    marked = images.read(photo)
    face = np.asarray(model.parse(marked)) == Region.FACE
    y, x = (int(axis.mean()) for axis in np.nonzero(face))
    marked[y + 4 : y + 8, x - 10 : x - 6] = 0, 255, 0
    picture = np.asarray(model.generate(layout, marked), int)
    green = picture[..., 1] - picture[..., 0] > 100
    assert green.any()
    assert (np.asarray(layout.image())[green] == Region.FACE).all()


def test_a_corrected_layout_replaces_the_sketch(model, layout, tmp_path):
    regions = np.asarray(layout.image())
    corrected = np.where(regions == Region.TROUSERS, Region.SKIRT, regions)
    Image.fromarray(REGION_COLOURS[corrected]).save(tmp_path / "layout.png")
    picture = model.generate(tmp_path / "layout.png", wear={"skirt": "#c02020"})
    assert colour_of(picture, layout, Region.TROUSERS) == pytest.approx([192, 32, 32], abs=8)


@pytest.mark.parametrize("size", [64, 2048])
def test_size_sets_the_height(model, layout, size):
    assert model.generate(layout, size=size).size == (size // 2, size)


def test_fidelity_shrinks_a_big_head_and_spares_a_fair_one():
    def face_widths(heads):
        regions = render(Figure(Body(heads=heads))).regions
        drawn = Layout(regions, regions < 0, Frame(0, 0, 512, 256, (512, 256)))
        return [pose_of(plausible(drawn, fidelity).regions).width for fidelity in (0, 0.5, 1)]

    tamed, halfway, literal = face_widths(3.5)
    assert tamed < halfway < literal and tamed < 0.7 * literal
    assert len(set(face_widths(7.5))) == 1


def test_a_drawn_seam_shows(model):
    plain = draw(render(Figure(), (1024, 512)))
    seamed = cv2.line(plain.copy(), (235, 300), (275, 320), (128, 0, 128), 3)
    before, after = (np.asarray(model.generate(p, seed=3)) for p in (plain, seamed))
    assert after[306:315, 255].min() < 0.9 * before[306:315, 255].min()


def test_a_stray_sleeve_makes_no_jacket():
    belief = np.zeros((len(Region), 80, 40), np.float32)
    belief[Region.DRESS] = 1
    belief[:, :8, :8] = 0
    belief[[Region.DRESS, Region.OUTER], :8, :8] = np.reshape([0.3, 0.7], (2, 1, 1))
    assert (one_outfit(belief).argmax(0) == Region.DRESS).all()
    belief[Region.DRESS, :40], belief[Region.OUTER, :40] = 0.1, 0.9
    assert set(one_outfit(belief).argmax(0).ravel()) == {Region.DRESS, Region.OUTER}


def test_a_jacket_has_two_sides():
    half, whole = np.full((2, 10, 20), Region.TOP, np.uint8)
    half[:, :9] = whole[:, :5] = whole[:, 15:] = Region.OUTER
    assert (without_half_jacket(half) == Region.TOP).all()
    assert np.array_equal(without_half_jacket(whole), whole)


def test_a_patch_goes_and_a_glimpse_of_shirt_stays():
    regions = np.full((100, 100), Region.OUTER, np.uint8)
    regions[:10], regions[10:18, 45:55] = Region.TORSO_SKIN, Region.TOP
    patched = regions.copy()
    patched[50:60, 20:26], patched[70:73, 40:60] = Region.BAG, Region.BELT
    regions[:, 90:] = patched[:, 90:] = Region.BACKGROUND
    patched[30:42, 84:90] = Region.TROUSERS
    assert np.array_equal(without_patches(patched), regions)


def test_loose_parts_are_tied_on():
    regions = np.zeros((60, 60), np.uint8)
    regions[20:50, 20:40], regions[30:34, 2:6], regions[2:12, 25:35] = GARMENTS[0], 6, 4
    whole = joined(regions)
    assert cv2.connectedComponents(np.uint8(whole > 0))[0] == 2
    assert set(whole[13:19].ravel()) == {0, Region.TORSO_SKIN}
    assert metrics.silhouette_iou(whole, regions) > 0.8


def head_with_forehead(top):
    regions = np.zeros((512, 256), np.uint8)
    regions[110:490, 90:166] = Region.DRESS
    cv2.circle(regions, (128, 70), 42, Region.HAIR, -1)
    cv2.ellipse(regions, (128, 76), (21, 32), 0, 0, 360, Region.FACE, -1)
    regions[:top][regions[:top] == Region.FACE] = Region.HAIR
    return regions


def test_a_forehead_gives_but_the_features_do_not():
    theirs, drawn = head_with_forehead(56), head_with_forehead(46)
    rows = np.indices(theirs.shape)[0]
    face = Face.cut_from(np.uint8(np.dstack([2 * rows.clip(0, 127)] * 3)), theirs)
    fitted = fit(face, drawn)
    assert np.flatnonzero((fitted.regions == Region.FACE).any(1))[0] == pytest.approx(46, abs=2)
    changed = np.abs(fitted.face.picture.astype(int) - face.picture).max(2) > 1
    side = len(changed)
    features = changed[
        round(0.45 * side) : round(0.62 * side), round(0.44 * side) : round(0.56 * side)
    ]
    assert changed.any() and not features.any()


def test_drawn_glasses_cover_the_eyes(model):
    regions = head_with_forehead(46)
    bare = np.asarray(model.generate(REGION_COLOURS[regions], size=512).convert("L"))
    regions[68:78, 108:149] = Region.GLASSES
    shaded = np.asarray(model.generate(REGION_COLOURS[regions], size=512).convert("L"))
    assert (shaded[60:90, 112:144] < 60).mean() > (bare[60:90, 112:144] < 60).mean() + 0.2


def test_a_coloured_head_gets_no_glasses_that_were_not_drawn():
    belief = np.zeros((len(Region), 60, 30), np.float32)
    belief[Region.GLASSES] = 1
    for colour, found in ((Stroke.FACE, Region.FACE), (Stroke.PLAIN, Region.GLASSES)):
        assert (as_coloured(belief, np.full((60, 30), colour, np.uint8)).argmax(0) == found).all()


def test_a_skirt_hangs_in_upright_folds():
    regions = render(SAMPLES["gown"]).regions
    light = folds(regions, 0)
    assert (light[regions != Region.DRESS] == 1).all()
    down, across = (np.abs(np.diff(light[380:450, 110:146], axis=axis)).mean() for axis in (0, 1))
    assert across > 3 * down > 0


def test_fingers_lie_along_the_end_of_a_bent_arm():
    regions = np.zeros((120, 90), np.uint8)
    regions[10:90, 10:22] = regions[78:90, 10:80] = Region.ARM
    light = fingers(regions, np.zeros_like(regions))
    assert (light[:, :50] == 0).all()
    across, along = (np.abs(np.diff(light[79:89, 68:79], axis=axis)).mean() for axis in (0, 1))
    assert across > max(0.15, 1.5 * along)  # they bend at the knuckles

    drawn = np.zeros(regions.shape, bool)
    drawn[(81, 86), 62:78] = True
    assert np.flatnonzero(fingers(regions, drawn)[:, 70] < -0.2).tolist() == [81, 86]


def test_a_sketch_leaves_out_a_border_that_nobody_could_see():
    regions = np.zeros((300, 100), np.uint8)
    regions[20:100, 20:80], regions[100:200, 20:80], regions[200:280, 20:80] = 9, 11, 12
    photo = np.full((300, 100, 3), 200, np.uint8)
    photo[200:] = 40
    assert np.flatnonzero(visible_borders(photo, regions, 300)[25:270, 50]).tolist() == [174, 175]


def test_a_strip_inflates_to_a_half_tube():
    stiffness = np.full((256, 64), 50, np.float32)
    stiffness[:, 16:48] = 0
    circle = np.sqrt(16.5**2 - (np.arange(18, 46) - 31.5) ** 2)
    assert relief.inflated(stiffness)[128, 18:46] == pytest.approx(circle, abs=2)


def test_a_crease_is_lit_on_one_side_and_fades_at_a_free_end():
    lines, anchors = np.zeros((2, 100, 60), bool)
    lines[10:90, 30] = anchors[8:10] = True
    light = relief.creases(lines, anchors)
    assert light[50, 28] > 0.03 and light[50, 30] < -0.15 and abs(light[50, 55]) < 1e-3
    assert light[13, 30] < 1.5 * light[87, 30] < 0


def test_a_placket_is_no_dark_bar():
    lines = np.zeros((80, 100), np.float32)
    lines[10:70, [20, 21, 27, 28, 70, 71]] = 1
    across = relief.lit_sides(lines)[1, 40]
    assert across[[20, 28, 70]] == pytest.approx([-1, -1, -1], abs=0.01)


def test_a_lit_side_does_not_depend_on_where_an_array_lies_in_memory():
    lines = np.zeros((83, 101), np.float32)
    cv2.ellipse(lines, (50, 40), (37, 29), 20, 0, 300, 1)
    found, clutter = set(), []
    for size in range(40):
        clutter.append(np.zeros(lines.size + size, np.float32))
        found.add(relief.lit_sides(lines).tobytes() + relief.normals(lines).tobytes())
    assert len(found) == 1


def test_a_low_brim_does_not_cut_through_the_eyes():
    theirs, drawn = head_with_forehead(46), head_with_forehead(46)
    drawn[30:72, 100:156] = Region.HAT
    face = Face.cut_from(np.full((*theirs.shape, 3), 150, np.uint8), theirs)
    box = fit(face, drawn).box
    assert box.top + box.height * (0.5 + (0.6 - face.eyes) / SPAN) > 74


def test_drawn_collarbones_leave_no_stain(model):
    gown = model.layout(DRAWINGS["gown"])
    chest = gown.regions == Region.TORSO_SKIN
    assert (gown.lines & chest).any()
    drawn, bare = (
        gown.frame.crop(np.asarray(model.generate(each).convert("L")), chest.shape)[chest]
        for each in (gown, Layout(gown.regions, gown.lines & ~chest, gown.frame))
    )
    assert np.mean(drawn < 0.9 * bare) < 0.03


def test_a_hem_casts_a_shadow_and_a_bare_shoulder_does_not():
    regions = np.full((60, 40), Region.TROUSERS, np.uint8)
    regions[10:30] = Region.TOP
    light = relief.overlaps(regions)[:, 20]
    assert light[31] < -0.3 and light[28] > 0 and light[50] == 0
    assert not relief.overlaps(np.where(regions == Region.TOP, Region.ARM, Region.TORSO_SKIN)).any()


def test_two_legs_in_one_outline_are_parted():
    regions = np.zeros((400, 120), np.uint8)
    regions[:200, 30:90], regions[200:, 30:90] = Region.TOP, Region.TROUSERS
    none = np.zeros(regions.shape, bool)
    assert set(np.nonzero(between_legs(regions, none))[1]) == {60}
    regions[200:, 50:] = 0  # one leg, seen from the side
    assert not between_legs(regions, none).any()


def creased_cloth():
    """A garment with a crease, a red strap and a button, at twice a layout's scale."""
    picture, mask = np.full((240, 200, 3), 120, np.uint8), np.zeros((240, 200), bool)
    mask[20:220, 40:160], picture[:, 68:74], picture[:, 124:134] = True, 95, (200, 20, 20)
    cv2.circle(picture, (100, 120), 3, (95, 95, 95), -1)
    return wrinkles.lifted(picture, mask)


def test_wrinkles_move_to_a_wider_garment_and_a_strap_and_a_button_do_not():
    wider = np.zeros((200, 160), bool)
    wider[20:120, 20:100] = True
    light = wrinkles.laid(creased_cloth(), wider)[70]
    assert light.argmin() == pytest.approx(40, abs=2) and light.min() < -0.1
    assert np.abs(light[55:90]).max() < 0.03


def test_wrinkles_fade_where_they_would_be_stretched():
    lifted = creased_cloth()
    near, far = (wrinkles.fitting(lifted, np.ones(size, bool)) for size in ((100, 60), (400, 60)))
    assert near.std() == lifted.std() and far.std() < 0.3 * lifted.std()


def test_drawn_buttons_are_sewn_on_and_dots_are_not(model):
    suit = model.layout(DRAWINGS["suit"])
    buttons = find_buttons(suit.regions, suit.lines)
    assert len(buttons) >= 2
    picture = np.asarray(model.generate(suit, wear={"outer": "ivory"}).convert("L"))
    assert suit.frame.crop(picture, suit.lines.shape)[buttons[0]].mean() < 170
    dots = np.zeros(suit.lines.shape, np.uint8)
    dots[100:300:20, 100:160:20] = 1
    assert not find_buttons(np.full_like(dots, Region.DRESS), cv2.dilate(dots, np.ones((6, 6))) > 0)


@pytest.mark.parametrize("colour", [(250, 250, 250), (255, 0, 0), (0, 0, 0)])
def test_light_shows_on_cloth_of_any_colour(colour):
    light = np.float32([[[0.8], [1], [1.4]]])
    dim, usual, bright = exposed(np.float32([[colour] * 3]), light)[0].sum(1)
    assert dim <= usual < bright < 3 * 255 and bright - dim > 30


def test_stick_limbs_get_a_build_that_tapers():
    regions = render(Figure(Body(heads=7.5, novice=1), outfit=Outfit(skirt=Skirt(4.4)))).regions
    drawn = Layout(regions, regions < 0, Frame(0, 0, 512, 256, (512, 256)))
    before, after = ((plausible(drawn, f).regions == Region.LEG).sum(1) for f in (1, 0))
    top, *_, bottom = np.flatnonzero(before)
    assert after[top + 20] > 1.4 * after[bottom - 15] and after.sum() > 1.4 * before.sum()


def test_drawn_hair_covers_a_forehead_without_moving_the_brows():
    theirs, drawn = head_with_forehead(44), head_with_forehead(44)
    drawn[:58, :122][drawn[:58, :122] == Region.FACE] = Region.HAIR
    face = Face.cut_from(
        np.uint8(np.dstack([2 * np.indices(theirs.shape)[0].clip(0, 127)] * 3)), theirs
    )
    fitted = fit(face, drawn)
    assert fitted.regions[52, 118] == Region.HAIR and fitted.regions[52, 134] == Region.FACE
    upper = slice(round(0.45 * len(face.picture)))
    assert np.abs(fitted.face.picture.astype(int) - face.picture)[upper].max() <= 4


def test_an_extracted_line_lies_on_the_edge_that_it_shows(model):
    regions = np.zeros((820, 410), np.uint8)
    regions[40:780, 100:310] = Region.DRESS
    photo = np.full((820, 410, 3), 90, np.uint8)
    photo[300:500, 160:250] = 190
    strokes = extract(model.sketcher, photo, regions) > 0
    rows, columns = (
        np.nonzero(strokes[270:530, 180:230])[0],
        np.nonzero(strokes[330:470, 130:280])[1],
    )
    assert rows.mean() + 270.5 == pytest.approx(400, abs=1)
    assert columns.mean() + 130.5 == pytest.approx(205, abs=1)
