"""Photos as people have them give the same person as a clean one."""

import io
import json

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image, ImageCms

from s2hlib import InputError, images, metrics
from s2hlib.cli import main
from s2hlib.crowd import most_prominent
from s2hlib.data.mannequin import Figure, render
from s2hlib.labels import SKIN, Region
from s2hlib.nets import backbones, dino
from s2hlib.samples import DRAWINGS

RED, BLUE = (176, 40, 40), (40, 64, 144)


def colours(reference, *regions):
    return [127.5 * (reference.cues[region, :3] + 1) for region in regions]


def sideways(picture, path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "a secret"
    picture.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif)


def cut_out(picture, path):
    """What is transparent is black underneath, as many editors leave it."""
    pixels = np.array(picture.convert("RGBA"))
    pixels[pixels.min(2) == 255] = 0
    Image.fromarray(pixels).save(path)


def with_red_and_blue_swapped_by_a_profile(picture, path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    Image.merge("RGB", picture.split()[::-1]).save(path, icc_profile=profile)


WAYS = {
    "sideways.jpg": sideways,
    "cut out.png": cut_out,
    "profile.jpg": with_red_and_blue_swapped_by_a_profile,
    "cmyk.jpg": lambda picture, path: picture.convert("CMYK").save(path),
    "phone.heic": lambda picture, path: picture.save(path),
    "bad profile.jpg": lambda picture, path: picture.save(path, icc_profile=b"not a profile"),
}


@pytest.mark.parametrize("name", WAYS)
def test_a_file_reads_as_it_looks(photo, tmp_path, name):
    WAYS[name](Image.open(photo), tmp_path / name)
    assert np.abs(images.read(tmp_path / name).astype(int) - images.read(photo)).mean() < 2


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_huge_photo_is_reduced_as_it_is_read(kind):
    file = io.BytesIO()
    Image.new("RGB", (900, 600), RED).save(file, kind)
    picture = images.read(file, enough=400)
    assert picture.shape == (300, 450, 3)
    assert picture[0, 0].tolist() == pytest.approx(RED, abs=2)


def test_what_is_no_image_at_all_is_refused():
    with pytest.raises(InputError, match="the reference: expected a path.*not tuple"):
        images.read((1, 2), "reference")


def test_no_exif_or_path_reaches_an_output(photo, tmp_path):
    folder = tmp_path / "mes créations 服"
    folder.mkdir()
    sideways(Image.open(photo), reference := folder / "été 1.jpg")
    drawing = DRAWINGS["dress"]
    for command in (["generate", drawing, "--reference"], ["sketch"], ["parse"]):
        assert main([*map(str, [*command, reference]), "-o", str(folder / "out.png")]) == 0
        with Image.open(folder / "out.png") as result:
            assert not result.getexif()
            assert "1.jpg" not in json.dumps(result.info)
        assert b"secret" not in (folder / "out.png").read_bytes()


def test_a_half_body_shot_keeps_its_colours_and_its_scale(model, photo):
    whole, half = model.prepare(photo), model.prepare(images.read(photo)[:330])
    assert colours(half, Region.TOP)[0] == pytest.approx(RED, abs=15)
    assert half.height == pytest.approx(whole.height, rel=0.25)


def test_of_two_people_the_larger_is_taken_and_that_is_said(model, photo, caplog):
    other = model.generate(DRAWINGS["dress"], wear={"dress": "green", "skirt": "green"}, size=480)
    scene = Image.new("RGB", (600, 640), "white")
    scene.paste(other, (0, 150))
    scene.paste(Image.open(photo), (260, 0))
    top, trousers = colours(model.prepare(scene), Region.TOP, Region.TROUSERS)
    assert (top, trousers) == (pytest.approx(RED, abs=15), pytest.approx(BLUE, abs=15))
    assert "shows 2 people" in caplog.text


def test_people_who_touch_are_cut_apart():
    first, second = render(Figure()).regions, render(Figure(), (448, 224)).regions
    scene = np.zeros((512, 400), np.uint8)
    scene[64:, 110:334] = second
    scene[:, :256][first > 0] = first[first > 0]
    person, count = most_prominent(scene, "the photo")
    assert count == 2
    assert (person[:, :256] == first).mean() > 0.97 and not person[:, 230:].any()


def test_a_face_that_was_parsed_in_pieces_is_one_person():
    regions = render(Figure()).regions
    middle = int(np.nonzero(regions == Region.FACE)[1].mean())
    beside = np.abs(np.arange(256) - middle) > 14
    regions[(regions == Region.FACE) & ~(beside & (np.arange(512)[:, None] < 62))] = Region.HAIR
    person, count = most_prominent(regions, "the photo")
    assert count == 1 and np.array_equal(person, regions)


def test_a_large_photo_has_the_sketch_of_a_small_one(model, photo):
    small = np.asarray(model.sketch(photo).convert("L")) < 250
    large = model.sketch(Image.open(photo).resize((1600, 3200)))
    assert large.size == (1600, 3200)
    assert metrics.chamfer(np.asarray(large.convert("L").reduce(5)) < 200, small) < 1.5


def test_white_clothes_on_white_are_found(model):
    picture = model.generate(DRAWINGS["trousers"], wear={"top": "white", "trousers": "white"})
    reference, worn = model.prepare(picture), (Region.TOP, Region.TROUSERS)
    assert np.min(colours(reference, *worn)) > 215
    assert np.min([reference.fabric(region).colour for region in worn]) > 215


@pytest.mark.parametrize("tone", [(0.35, 0.28, 0.25), (0.7, 0.62, 0.52), (1.15, 1.2, 1.25)])
def test_every_skin_tone_reaches_the_bare_limbs(model, photo, tone):
    picture, layout = images.read(photo), model.layout(DRAWINGS["dress"])
    skin = np.isin(model.parse(picture), SKIN)
    picture[skin] = (picture[skin] * tone).clip(0, 255)
    result = np.asarray(model.generate(layout, picture))
    legs = np.median(result[np.asarray(layout.image()) == Region.LEG], 0)
    assert legs == pytest.approx(np.median(picture[skin], 0), rel=0.2, abs=8)


def test_our_transformer_is_timms():
    pictures = torch.rand(2, 3, 70, 42, generator=torch.Generator().manual_seed(0)) * 2 - 1
    vit = backbones.pretrained(dino.NAME, dynamic_img_size=True)
    layers = vit.forward_intermediates(
        backbones.Normalise()(pictures), list(dino.TAPS), norm=True, intermediates_only=True
    )
    wanted = torch.cat(layers, 1)
    assert (dino.Dino()(pictures) - wanted).norm() < 0.01 * wanted.norm()


@pytest.mark.parametrize(("page", "tall"), [((4000, 3000), 750), ((7000, 1200), 1000)])
def test_a_small_figure_in_a_large_photo_keeps_its_face(model, photo, page, tall):
    scene = Image.new("RGB", page, "white")
    scene.paste(Image.open(photo).resize((tall // 2, tall)), (page[0] // 3, 100))
    reference = model.face(scene)
    top, trousers = colours(reference, Region.TOP, Region.TROUSERS)
    assert top == pytest.approx(RED, abs=25) and trousers == pytest.approx(BLUE, abs=25)


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_photo_that_is_not_upright_is_refused(model, photo, angle):
    with pytest.raises(InputError, match="sideways or upside down|no person"):
        model.prepare(Image.open(photo).rotate(angle, expand=True))


def test_a_drawing_is_not_parsed_as_a_photo(model):
    for read in (model.parse, model.sketch):
        with pytest.raises(InputError, match="no person"):
            read(DRAWINGS["pencil-dress"])
