# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 7. Guided rendering
#
# **Can the picture have exactly the drawn shape, and the reference's actual cloth and face?**
#
# The paper ends by listing its limits. It turns an unusual design into a usual one, it cannot
# transfer a complex real fabric, and it loses hairstyles and shoes (Section V and Figure 13). These
# have one cause. Both inputs are squeezed into a code, and what comes out is only ever something
# that the generator knows how to paint. The authors suggest spatial guidance as a cure for the
# first. This chapter follows that hint to its end, and uses no code for the body at all. The method
# is our own, and it is the library's default.
#
# You need region maps from [chapter 1](01_people_as_data.ipynb). [Chapter 6](06_style_mixing.ipynb)
# explains the method that we compare with.

# %% tags=["setup"]
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F

from s2hlib import Sketch2Human, cells, reader, renderer, retoucher
from s2hlib.course import check, curves, diagram, show, source
from s2hlib.data import augment, media
from s2hlib.data.mannequin import Body, Figure, Head, random_mannequin, render
from s2hlib.data.sample_drawings import SAMPLES
from s2hlib.device import one_hot, seeded, to_pictures
from s2hlib.drawing import read_drawing, thin
from s2hlib.fabric import from_colour, from_photo, from_swatch, wrinkles
from s2hlib.fabric.light import lit_by_hue
from s2hlib.fabric.sample import Sample
from s2hlib.frame import Frame
from s2hlib.guided import (
    bags,
    complexion,
    contours,
    corners,
    drapery,
    face,
    hair,
    hands,
    head,
    joints,
    pleats,
    relief,
    seams,
    shoes,
    skin,
    toes,
    tones,
)
from s2hlib.guided.curves import inked, trace
from s2hlib.guided.dents import dents
from s2hlib.guided.exposure import exposed, on_cloth
from s2hlib.guided.folds import folds
from s2hlib.guided.marks import read_marks
from s2hlib.guided.method import GuidedMethod
from s2hlib.guided.outlines import coverage
from s2hlib.guided.proportions import WIDEST_FACE, plausible
from s2hlib.guided.textures import Box
from s2hlib.guided.wardrobe import look_from
from s2hlib.labels import REGION_COLOURS, SKIN, STAND_INS, STROKE_COLOURS, Region, Stroke, name_of
from s2hlib.layout import Layout, believed, lay_out, with_soles
from s2hlib.losses import edge_loss
from s2hlib.nets.unet import UNet
from s2hlib.obedience import obeyed
from s2hlib.reference import Reference
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.statistics import paint
from s2hlib.training import Phase, adam, fit
from s2hlib.widgets import drawing_pad

model = Sketch2Human.load(device="cpu")


def layout_of(figure):
    """A mannequin's exact regions and inner lines, as if read from a drawing."""
    regions, lines = render(figure)
    return Layout(regions, lines, Frame(0, 0, *regions.shape, regions.shape))


# %% [markdown]
# ## The result first
#
# From left to right: the drawing, the reference, the paper's latent method, and the guided method,
# all from saved weights. The reference is a stand-in that we render first, and then treat as any
# photo: the library is told nothing about how it was made. Put the path of a photo of your own in
# its place. The first run downloads the parser's backbone, DINOv2-small (88 MB).

# %% tags=["nbval-ignore-output"]
clothes = {"top": from_swatch(SWATCHES["stripes"]), "trousers": "#3b5578"}
photo = model.generate(layout_of(SAMPLES["trousers"]), wear=clothes, seed=2, size=1024)
reference, layout = model.prepare(photo), model.layout(DRAWINGS["skirt"])
results = [model.generate(layout, reference, method, size=512) for method in ("latent", "guided")]
show([STROKE_COLOURS[read_drawing(DRAWINGS["skirt"]).strokes], photo, *results], height=320)

# %% [markdown]
# Compare the stripes, the hem and the face. The latent method knows the top only as a few numbers,
# so the stripes become their average. Be fair to the paper, though: our generator is tiny and
# untuned, and StyleGAN-Human would do far better than this. [Results](../docs/results.md) measures
# both of our methods on real photos.
#
# ## The idea: copy what you can, and learn the rest
#
# The drawing already says where each border is. The reference already shows every thread. Asking a
# network to reproduce either is asking it to learn something that we have. What neither input shows
# is the *light* on this cloth in this pose, and light changes slowly across a body, so a small
# network can predict it at a low resolution.

# %%
diagram(
    {
        "drawing": (0, 0),
        "[layout]": (1, 0),
        "[fidelity]": (2, 0),
        "regions, lines": (3, 0),
        "one colour\nper region": (2, 1),
        "[renderer,\nretoucher,\nrelief]": (3, 1),
        "light, skin,\nhair": (4, 1),
        "reference": (0, 2),
        "[parser]": (1, 2),
        "fabrics, face": (2.5, 2),
        "[composite]": (4, 2),
        "picture": (5, 2),
    },
    "drawing > [layout] > [fidelity] > regions, lines > [renderer,\nretoucher,\nrelief]",
    "[renderer,\nretoucher,\nrelief] > light, skin,\nhair > [composite] > picture",
    "reference > [parser] > one colour\nper region > [renderer,\nretoucher,\nrelief]",
    "[parser] > fabrics, face > [composite]",
)
source(GuidedMethod.paint)

# %% [markdown]
# ## Layout: borders from the pen, labels from a network
#
# First the figure is found on the page, framed, and redrawn with an even pen. A U-Net, trained on
# the simulated drawings of [chapter 4](04_sketch_extraction.ipynb), then gives each pixel a
# probability for each region. It is good at *what* and vague about *where*. The strokes are the
# opposite. So the strokes cut the page into cells, and each cell takes one label by a vote:
#
# $$\text{label}(C) = \arg\max_r \sum_{n \in C,\; g_n = r} p_n \min(d_n, d_{max}).$$
#
# For a pixel $n$ of cell $C$, $g_n$ is the network's guess, $p_n$ its confidence, and $d_n$ the
# distance to the nearest stroke. Pixels near a stroke count for less, up to a distance $d_{max}$,
# because that is where the network misplaces borders. To stop a label from leaking through a gap in
# a line, a cell is the area in which a small ball can roll.
#
# Below are a pencil drawing and its layout. Then comes a test with no network: a box with a gap in
# its outline, and a guess that is three pixels off.

# %%
source(believed, lay_out)
pencil = read_drawing(DRAWINGS["pencil-dress"]).strokes
show([STROKE_COLOURS[pencil], REGION_COLOURS[lay_out(model.layout_network, pencil)]])

box = np.zeros((64, 64), bool)
box[12:52, 12:52] = True
pen = np.pad(np.pad(np.zeros((38, 38), np.uint8), 2, constant_values=1), 11)
pen[30:33, :20] = 0  # the gap
guess = Region.DRESS * np.roll(box, 3, axis=1)
belief = 0.7 * one_hot(torch.as_tensor(guess)[None], len(Region))[0].numpy() + 0.3 / len(Region)
wrong = [np.count_nonzero((labels > 0) != box) for labels in (guess, cells.snap(belief, pen))]
print(f"the guess has {wrong[0]} wrong pixels; the vote mends most:", wrong[1] < wrong[0] / 4)

# %% [markdown]
# A coloured stroke says more than where a border is: one of its two sides has its label. The
# network only leans that way, and may still take a narrow sleeve for an arm. So we count the
# stroke pixels $e(C, s)$ of colour $s$ that lie beside cell $C$, and that their other side does not
# explain. A cell whose label has colour $t$ changes to $s$ when
#
# $$e(C, s) - 2\, e(C, t) \ge 40.$$
#
# The 2 and the 40 forgive a slip of the pen. Here the network is sure that the box is an arm. With
# a black pen it has its way, and with the garment's colour it is overruled.

# %%
source(obeyed)
arm = one_hot(torch.as_tensor(Region.ARM * box)[None], len(Region))[0].numpy()
for colour in (Stroke.PLAIN, Stroke.GARMENT):
    found = Region(cells.snap(arm, np.uint8(colour) * pen)[32, 32])
    print(f"{name_of(colour)} strokes: {name_of(found)}")

# %% [markdown]
# ### A second opinion
#
# The layout model has seen only our simulated strokes, in one even pen. A real page has shading,
# solid blacks and a hand of its own. DINOv2, the parser's backbone, learned from pictures of every
# kind. So for a plain drawing we also show it the page as it was drawn, and a small head, the
# *reader*, names the regions from its features. Patches outside the figure are skipped, which saves
# two thirds of the time. The two opinions $p$ and $q$ meet in a weighted geometric mean:
#
# $$\bar p_r \propto \big[(p_r + \epsilon)^{1 - t}\, (q_r + \epsilon)^t\big]^{3/2}.$$
#
# A region has to be plausible to both. The reader's share $t$ is 0.6, and the power keeps the mean
# of two sure opinions sure. On a page unlike any that it knows, a network can be sure and wrong.
# Without $\epsilon = 0.02$ it would then have a veto. Here the first network gives a cap one chance
# in a million of being a hat, and the second gives it 99 in 100.

# %%
source(reader.pooled)
hair_or_hat = torch.tensor([[1 - 1e-6, 1e-6], [0.01, 0.99]])
strict = (torch.tensor([1 - reader.TRUST, reader.TRUST]) @ hair_or_hat.log()).softmax(0)
print(f"hat, with a veto: {strict[1]:.2f}")
print(f"hat, with none:   {reader.pooled(hair_or_hat, reader.TRUST)[1]:.2f}")

# %% [markdown]
# The reader learned from drawings like these, in pen, pencil and wash. Under them are its own
# guesses, which are rough, and then the layouts that both networks and the strokes make together.

# %%
with seeded(0):
    pages = media.imagined(*augment.mannequins(8, torch.device("cpu")))
pages = [read_drawing(np.uint8(255 - 255 * page.numpy())) for page in pages]
opinions = [model.reader(page.shades) for page in pages]
show([255 - page.shades for page in pages], height=200)
show([REGION_COLOURS[each[0].argmax(0).numpy()] for each in opinions], height=200)
both = [
    lay_out(model.layout_network, page.strokes, opinion)
    for page, opinion in zip(pages, opinions, strict=True)
]
show([REGION_COLOURS[each] for each in both], height=200)

# %% [markdown]
# ## Fabric: make cloth, do not stretch a garment
#
# Warping the reference's top onto the drawn dress would stretch its print, and drag along any hand
# or strap that lay over it. A tailor would buy more of the same cloth, and so do we. `from_photo`
# keeps a garment's clean inner pixels, divides out the photo's shading, and decides whether the
# cloth is plain, striped, checked or printed. It then makes a tile whose edges join. A regular
# pattern is rebuilt from its repeat, and an irregular one is *quilted* from overlapping patches.
#
# The print's size is tied to the body and not to the pixels:
#
# $$\text{zoom} = s \, \frac{H_{out}}{H_{ref}},$$
#
# where $H_{ref}$ and $H_{out}$ are the person's heights in pixels in the reference and in the
# result, and $s$ is the user's `scale`. Here, an oval scrap of striped cloth with a shadow across
# it becomes cloth for a person of the same height, and for one twice as tall.

# %%
y, x = np.indices((160, 120))
stripes = np.where((y % 16 < 6)[..., None], (200, 40, 50), (240, 235, 225))
oval = np.hypot((y - 80) / 78, (x - 60) / 58) < 1
scrap = np.where(oval[..., None], stripes * (0.6 + x / 300)[..., None], 255).astype(np.uint8)

fabric = from_photo(scrap, oval, body_height=500)
lengths = {height: fabric.cloth((160, 160), height) for height in (500, 1000)}
show([scrap, *lengths.values()], height=130)
for height, cloth in lengths.items():
    repeats = np.abs(np.fft.rfft(cloth[:, 0, 1]))[1:].argmax() + 1
    print(f"{fabric.kind} for a person {height} pixels tall: {repeats} repeats in 160 pixels")

# %% [markdown]
# The shadow is gone and the stripes are level. It has to go, for it belongs to the old pose.
#
# ### A pattern that is fainter than its folds
#
# On a pale blouse, a fold is darker than any stripe, and the stripes would be lost. But a shadow
# multiplies red, green and blue alike. In logarithms it only adds to their mean $b$, and leaves
# their differences, the hue $h$, alone. So we fit weights $\beta$ by least squares, and call light
# whatever brightness the hue does not explain:
#
# $$\log \text{light} = b - \beta \cdot h.$$

# %%
source(lit_by_hue)
pale = np.where((y % 16 < 6)[..., None], (232, 220, 215), (170, 175, 200))
creased = np.uint8(pale * (1 - 0.45 * np.cos(x / 12 + y / 90) ** 8)[..., None])
ironed = lit_by_hue(Sample(creased, np.ones_like(oval), body_height=800)).pixels
show([creased, np.uint8(ironed.clip(0, 255))], height=130)
before, after = (each[..., 1].std(1).mean() for each in (creased, ironed))
print("along a stripe, less than a fifth of the variation is left:", bool(after < before / 5))

# %% [markdown]
# Grey stripes on grey have no hue to go by. Nor have tweed, lace and fur, but their detail is finer
# than a fold. Dividing by a blurred copy irons those, and they are then quilted as a print is.
#
# ## The renderer: light without detail
#
# How do we train a network to dress a layout, with no pairs of the same clothes in two shapes? The
# tempting way is to show it a distorted photo and ask for the original. It then learns to copy its
# input, which is useless once the input is someone else. The way that works is to *withhold* the
# detail. The renderer sees a photo's regions, some creases, and one colour for each region, and has
# to predict the photo:
#
# $$F = \sum_r M_r \, c_r, \qquad R = F + U(M, F, \text{hints}).$$
#
# $M_r$ is region $r$'s mask and $c_r$ its mean colour, so $F$ is a figure in flat colours. The
# U-Net $U$ adds a correction to give the rendering $R$. Its hints are the creases, each region's
# contrast, the known part of the face, and the direction of the light. Without that last one it
# would average over all lightings, and paint everyone flat.

# %%
source(renderer.render)

# %% [markdown]
# ### A live run
#
# We train a small renderer from random weights, in a toy world whose light we know: mannequins that
# darken towards their edges, their right side and their creases. The loss is the mean absolute
# error in the pixels. The real stage learns from photos, and adds LPIPS and a close-up of the head.

# %%
rng, size = np.random.default_rng(0), (128, 64)
figures = [random_mannequin(rng, size, novice=0) for _ in range(11)]
shapes, creases = (torch.as_tensor(np.stack(part)) for part in zip(*figures, strict=True))


def examples(index):
    masks, lines = one_hot(shapes[index], len(Region)), creases[index, None].float()
    cues = F.pad(1.4 * torch.rand(len(index), len(Region), 3) - 0.4, (0, 1))
    cues[:, Region.BACKGROUND] = 1
    body = 1 - masks[:, :1]
    light = (0.3 + 0.7 * F.avg_pool2d(body.roll(-2, 3), 7, 1, 3)) * (1 - 0.4 * lines)
    lit = torch.lerp(torch.ones(()), (paint(cues[..., :3], masks) + 1) * light - 1, body)
    return {"masks": masks, "cues": cues, "lines": lines, "photos": lit}


with seeded(0):
    student = UNet(replace(renderer.NETWORK, widths=(16, 24), height=size[0]))
    unseen = examples(torch.tensor([9, 10]))


def rendered(batch):
    no_face = torch.zeros_like(batch["photos"]), torch.zeros_like(batch["lines"])
    return renderer.render(student, batch["masks"], batch["cues"], batch["lines"], *no_face)


def loss(batch):
    return {"pixels": F.l1_loss(rendered(batch), batch["photos"])}


before = rendered(unseen).detach()
phase = Phase(adam(student.parameters(), 6e-3), loss)
history = list(fit([phase], lambda: examples(torch.randint(9, (2,))), range(60)))
after = rendered(unseen).detach()

curves({"pixels": [float(terms["pixels"]) for terms in history]})
show(to_pictures(torch.stack([before, after, unseen["photos"]], 1).flatten(0, 1)), height=192)
errors = [F.l1_loss(each, unseen["photos"]) for each in (before, after)]
print("on unseen figures, the error fell by more than a fifth:", bool(errors[1] < 0.8 * errors[0]))

# %% [markdown]
# ### What to look at
#
# Each of two unseen figures appears three times: before training, after it, and as it should be.
# Before training the picture is exactly the flat figure $F$, because the U-Net's last layer starts
# at zero. The outline and the colours are thus right from the first step, and all of the learning
# goes into shading. Watch the limbs turn from paper cut-outs into tubes. Compare that with chapter
# 5, where even the outline had to be learned.
#
# ## The retoucher: detail that could be anywhere
#
# The renderer's figure is smooth, and more training would not change that. Suppose a sleeve has one
# fold, equally likely to lie in any of eight places. Which picture has the lowest expected error:
# one with a fold somewhere, or one with none?

# %%
sleeves = 1 - 0.5 * torch.eye(8)  # eight sleeves of eight pixels, each dark in another place
for name, painting in {"a fold": sleeves[3], "no fold": torch.ones(8)}.items():
    print(f"{name}: expected error {(painting - sleeves).abs().mean():.3f}")

# %% [markdown]
# A fold in the wrong place is paid for twice, so a pixel loss teaches a network to paint none. A
# critic (see the [primer](00b_primer.ipynb)) asks only whether a patch could be real, and flat
# cloth could not. Critics are slow teachers, so we give them a small job. A second U-Net $V$, at
# twice the renderer's resolution, may change nothing but brightness:
#
# $$Y' = (Y - b)\, g + b, \qquad g = \exp \tanh \tfrac{1}{2} V(Y, M, S, z).$$
#
# $Y$ is the renderer's grey level and $b$ lies a little below black. The gain $g$ stays between
# $1/e$ and $e$, and $z$ is noise, from which $V$ can choose where a strand of hair goes. $S$ holds
# the drawn lines. A line in a drawing is seldom a dark thread: it is a *step*, where one layer of
# cloth ends over another. So $S$ is positive on a line's lit side and negative on its shaded side,
# and its size says how high the step is. In training the photo says all that. Without the size, the
# network would paint the average of a soft fold and a black pocket. For a drawing we choose: a
# gentle step in pale cloth and a firm one in black. We light the upper left, except that a hem is
# lit on the outer garment. Where lines crowd, they are hatching, and their steps are kept low.
#
# Below are a skirt's lines, and their steps $S$.

# %%
source(retoucher.retouch)
skirt = layout_of(SAMPLES["skirt"])
ink = np.float32(skirt.lines)
lit_sides = torch.as_tensor(relief.lit_sides(ink))[None]
steps = retoucher.relief(torch.as_tensor(ink)[None, None], lit_sides)[0, 0].numpy()


def show_on_skirt(*maps):
    greys = [np.where(skirt.regions, each, 1).clip(0, 1)[80:380] for each in maps]
    show([np.uint8(255 * grey) for grey in greys], height=260)


show_on_skirt(1 - ink, 0.5 + 0.5 * steps)

# %% [markdown]
# A pixel loss also makes a network timid where a line *is* drawn. Unsure how bright each side is,
# it does best to paint a faint step. So a further loss compares how steeply the grey level changes,
# whichever way it does so:
#
# $$\mathcal{L}_{edge} = \operatorname{mean}\, \big|\, \|\nabla \sqrt{Y' - b}\| -
# \|\nabla \sqrt{Y_{photo} - b}\| \,\big|.$$
#
# Here $b$ is a little lower still. The root lets a fold in dark cloth count.
# Which loss prefers a wrong step to none?

# %%
source(edge_loss)
step = 0.5 * (torch.arange(16) >= 8).expand(1, 1, 16, 16)
for name, painting in {"a reversed step": step.flip(3), "no step": 0 * step + 0.25}.items():
    print(f"{name}: L1 {F.l1_loss(painting, step):.3f}, edges {edge_loss(painting, step):.3f}")

# %% [markdown]
# ## Relief: the light that needs no learning
#
# The retoucher learns from small crops, so it knows little of a whole body's form. But the drawing
# says a good deal about depth. Think of the figure as a balloon that is glued down along its
# outline, and held more loosely along its seams. Its height $h$ then follows from
#
# $$\nabla^2 u = k\,u - 2, \qquad h = \sqrt{u}.$$
#
# $\nabla^2 u$ is how far $u$'s four neighbours exceed it in all, and $k$ is the stiffness of the
# glue: large outside the figure, small on a seam, and 0 elsewhere. Across a strip of half-width
# $r$, the solution is $u = r^2 - x^2$. So $h$ is a semicircle, and every limb becomes a tube as
# deep as it is wide. Our quick solver stops early, so let us see how near it comes.

# %%
source(relief.inflated)
glue = np.full((256, 64), 50, np.float32)
glue[:, 16:48] = 0
x = np.arange(64) - 31.5
tube, semicircle = relief.inflated(glue)[128], np.sqrt(np.maximum(16**2 - x**2, 0))
curves({"inflated": tube.tolist(), "semicircle": semicircle.tolist()}, "column", "height")

# %% [markdown]
# The balloon's slope gives its light. Five more kinds follow, and all six are logarithms, so they
# add. Each drawn line or hem gets a hard edge, sharper than the retoucher paints, which dies away
# at a free end. Each layer shades the one under it, and a skirt or a brim, which stands well out,
# casts a longer shadow. `folds` makes the long folds that nobody draws: it stretches noise along
# the way that cloth hangs, and reads that as a height. And a dent in a garment's outline is the end
# of a fold, so `dents` runs a few valleys inwards from each. The balloon and the long folds are
# used at about half strength, on top of what the networks paint.

# %%
outside = skirt.regions == Region.BACKGROUND
kinds = [
    relief.roundness(np.float32(4 * outside), gloss=0.1),
    relief.creases(thin(skirt.lines) > 0, anchors=outside),
    relief.overlaps(skirt.regions),
    relief.overhangs(skirt.regions),
    np.log(folds(skirt.regions, seed=0)),
    dents(skirt.regions, seed=0),
]
show_on_skirt(*(0.7 * np.exp(kind) for kind in [*kinds, sum(kinds)]))

# %% [markdown]
# ### A fold is longer than its stroke
#
# A stroke marks only the sharpest stretch of a fold. Shade that alone, and you have a cut in clay.
# So `drapery` lets each fold run on past both ends, wider and fading, and sets fainter folds beside
# it. But cloth cannot fold two ways at once, so each of those must agree with the strokes near it.
# A line at the angle $\theta$ is the same as one at $\theta + \pi$, and to average lines we double
# their angles:
#
# $$g = \frac{\sum_i w_i\, e^{2 i \theta_i}}{\sum_i w_i}, \qquad
# \text{agreement}(\theta) = \max\big(0, \operatorname{Re}(g\, e^{-2 i \theta})\big).$$
#
# The weight $w_i$ of a point on a stroke falls with its distance. The agreement is 1 along the
# *grain* $g$, and 0 from 45° on. Here are four strokes, their hard edges, and their drapery added.

# %%
source(drapery.grain)
paths = [[(50, 45), (95, 38)], [(40, 70), (80, 72)], [(70, 92), (110, 104)], [(135, 45), (138, 85)]]
cuts = thin(inked(np.array(paths, float), (176, 144))) > 0
hard = relief.creases(cuts, anchors=cuts < 0)
soft = drapery.drapery(np.full(cuts.shape, Region.SKIRT, np.uint8), cuts, cuts, seed=0)
for row, column in ((60, 71), (136, 65)):
    print(f"an upright fold at row {row}: {max(0, drapery.grain(cuts)[row, column].real):.1f}")
show(
    [np.uint8(170 * each) for each in (1.5 * ~cuts, np.exp(hard), np.exp(hard + soft))], height=220
)

# %% [markdown]
# ### Sharp at any size
#
# All that light has the layout's size, and blurs when it is enlarged. But an enlarged *distance* is
# still a distance. So for the finest lines we enlarge how far each pixel is from the line, and
# shade it afterwards. To get a distance $s$ that knows the line's two sides, shift the line by $a$
# each way, and blur both copies by $\sigma$. They are two bells, $g_\pm \propto e^{-(s \mp a)^2 /
# 2 \sigma^2}$, and so
#
# $$\frac{g_+ - g_-}{g_+ + g_-} = \tanh \frac{a s}{\sigma^2} \approx \frac{a}{\sigma^2}\, s.$$
#
# We read $s$ back from a straight stroke. Then we light a curved one at eight times the size: first
# by enlarging its light, and then by enlarging its distance.

# %%
source(pleats.banks)
straight = np.zeros((41, 41), bool)
straight[:, 20] = True
gap, total = pleats.banks(straight, straight, straight)[20, 18:22].T
print("four pixels in a row:", *(f"{s:.1f}" for s in pleats.BLUR**2 / pleats.APART * gap / total))

curved = thin(abs(np.hypot(*np.indices((41, 41))) - 30) < 1) > 0
both, large = pleats.banks(curved, curved, curved), Box(0, 0, (328, 328), 8)
lights = large.enlarged(pleats.pleated(both, 1)), pleats.pleated(large.enlarged(both), 8)
show([np.uint8(180 * np.exp(each)) for each in lights], height=200)

# %% [markdown]
# A garment's edges are finished in the same way, from the distance $d$ to its final outline. The
# layout tells only how much of the edge nearby is tucked under something ($t$), lies over something
# ($o$), or is a hem ($h$), and each share weighs one curve:
#
# $$L = t \cdot \text{chink}(d) + o \cdot \text{lip}(d) + h^2 \big(\text{stitches}(d) +
# z \cdot \text{puckers}(d)\big).$$
#
# $z$ is noise, since thread pulls cloth unevenly. Here are the curves, and a blouse that is
# stitched at its neck, its cuffs and its waist.

# %%
source(seams.profiles)
profiles = seams.profiles(np.arange(120) / 10, thread=0.45)
names = "chink", "lip", "stitches", "puckers"
curves({n: p.tolist() for n, p in zip(names, profiles, strict=True)}, "10 d", "log of the light")
blouse = skirt.regions == Region.TOP
near = Box.around(blouse, (1536, 768))
cover = coverage(blouse, near)
sewn = seams.finished(seams.edge_kinds(skirt.regions), blouse, cover, near, seed=0)
show([np.uint8(255 + cover * (170 * np.exp(sewn) - 255))], height=260)

# %% [markdown]
# ### Borrowed wrinkles
#
# Real wrinkles are better than any rule's, and a reference in plain cloth has some. Unlike a print,
# a wrinkle may be stretched. So we divide the garment's brightness by a blurred copy, and number
# each row from 0 at its left edge to 1 at its right. The same numbering on the drawn garment puts a
# sleeve's wrinkles on a sleeve. Only streaks are taken, so a button stays behind. They are laid at
# the picture's final size, and fade near drawn strokes and where they would be stretched far. Here
# our stand-in's trousers lend theirs to a pair of shorts.

# %%
legs = reference.regions == Region.TROUSERS
shorts = render(SAMPLES["shorts"]).regions == Region.TROUSERS
lifted = wrinkles.lifted(reference.photo, legs)
laid = np.where(shorts, wrinkles.laid(lifted, shorts), 1)[170:320]
show([np.uint8(255 * (0.6 + each).clip(0, 1)) for each in (lifted, laid)], height=200)

# %% [markdown]
# ### Putting cloth under the light
#
# For a real fabric, the renderer is asked to paint plain grey cloth, and we keep only its light:
#
# $$\ell = \frac{(Y + \sigma)\, e^L}{\operatorname{median}\big((Y + \sigma)\, e^L\big)}, \qquad
# I = \max\big(T \ell + \tfrac{\sigma}{2} (\ell^2 - 1),\; 0.4\, T \ell\big).$$
#
# $Y$ is the rendering's grey level and $L$ the sum of the logarithms above. The median is over the
# garment, so the light $\ell$ is 1 at a typical pixel and the cloth keeps its colour. $T$ is the
# tiled fabric, bent slightly round the body and into the folds, and $I$ is the result. The small
# constant $\sigma$ is the sheen that all cloth has. Without it, black times any light would be
# black, and a black coat would be a hole in the picture. A shadow loses that sheen, and the floor
# of 0.4 stops it short of pure black. Plain black cloth is also lifted by up to 15 levels, to make
# room for its shadows. Near white the levels are squeezed, so that a highlight never clips. All
# three channels are squeezed by one factor. Watch tan cloth: had its red stopped at 255 while its
# green went on rising, the highlight would be yellow.

# %%
source(exposed)
light = np.array([[[0.7], [1.0], [1.3]]])  # a fold, a typical pixel and a highlight
for name, colour in {"white": [230] * 3, "tan": [210, 180, 140], "black": [10] * 3}.items():
    print(f"{name:5}", exposed(np.array([[colour] * 3]), light)[0].round().astype(int).tolist())

# %% [markdown]
# One light for all colours is still wrong. Inside a fold, cloth faces cloth, and light bounces
# between the two sides. White reflects most, so its folds are never dark. Pink reflects more red
# than green, and each bounce makes the light redder. So we part $\log \ell$ into the body's broad
# form, which is a blurred copy, and the folds, which are the rest. A fold's shadow of depth $d$
# then shows in the channel $c$ as
#
# $$d_c = \frac{\log(1 + k_c\, d)}{k_c},$$
#
# where $k_c$ grows with the cloth's level in that channel. A faint wrinkle keeps its depth, since
# $\log(1 + x) \approx x$, and only a deep shadow is lifted. Below, the same three folds cross
# white, pink and blue cloth, first without the bounce and then with it.

# %%
source(on_cloth)
across = np.arange(120, dtype=np.float32)
depths = sum(
    d * np.exp(-(((across - at) / 6) ** 2)) for at, d in ((20, 0.1), (60, 0.4), (100, 0.8))
)
shadows, swatches = -np.tile(depths, (60, 1)), []
for colour in ((240, 240, 240), (245, 170, 190), (50, 80, 170)):
    cloth = np.full((60, 120, 3), colour, np.float32)
    lights = np.dstack([shadows] * 3), on_cloth(shadows, 0 * shadows, from_colour(colour))
    swatches.append(np.uint8(np.vstack([exposed(cloth, np.exp(each)) for each in lights])))
show(swatches, height=150)

# %% [markdown]
# Only $\ell$ is enlarged to the final size. The fabric is cut at that size, so a large picture
# keeps a sharp reference's detail.
#
# ## What a stroke stands for
#
# So far every inner stroke has been a fold. But a designer also draws checks and dots, goes over a
# line twice, and scribbles. Shaded as folds, those look like cracks in clay. To tell them apart we
# need the *curves* that the hand drew, and a map of ink has only pixels. So we thin the ink, cut it
# at every fork, and join the pieces again where one carries straight on from another. If two ends
# face the ways $a$ and $b$, and the step between them goes $d$ ahead and $e$ aside, joining costs
#
# $$\frac{d}{d_{max}} + \frac{e}{e_{max}} + 4\, a \cdot b.$$
#
# The last term is $-4$ for ends that face each other squarely, and the cheapest joins are made
# first. A short curve in a crowd is then a scribble, and one that stays beside a longer one is a
# second try. Below are a fold drawn twice and a scribble, each curve in its own colour, and what is
# kept.

# %%
pen = np.random.default_rng(0)
fold = np.linspace((20, 20), (140, 45), 13)
pencil = inked([fold + pen.normal(0, 0.5, fold.shape), fold[3:9] + (0, 3)], (160, 110))
pencil |= inked([pen.uniform((60, 65), (85, 90), (14, 2))], pencil.shape)
coloured = np.full((*pencil.shape, 3), 255, np.uint8)
for curve in trace(pencil):
    coloured[inked([curve], pencil.shape)] = pen.integers(0, 200, 3)
kept = read_marks(np.full(pencil.shape, Region.DRESS, np.uint8), pencil).lines
show([np.uint8(255 * ~pencil), coloured, np.uint8(255 * ~kept)], height=240)

# %% [markdown]
# Two families of straight curves that cross all over a garment are a check. Level ones alone are
# stripes, and scattered rings are dots. Such a *motif* is shorthand for a cloth, so we do not copy
# its shaky lines. If $n$ crossings cover an area $A$, each has a square of side
#
# $$p = \sqrt{A / n},$$
#
# and we weave a regular check with that pitch. It goes only into plain cloth: where the photo has a
# pattern of its own, the photo sets the look. All three motifs below repeat every 18 pixels.

# %%
gown = layout_of(SAMPLES["gown"])
y, x = np.indices(gown.regions.shape)
level, upright = (y + 2 * np.sin(x / 9)) % 18 < 2, (x + 2 * np.sin(y / 13)) % 18 < 2
rings = abs(np.hypot(y % 18 - 9, (x + y // 18 * 9) % 18 - 9) - 3) < 1
pictures = []
for pattern, dye in ((level | upright, "tan"), (level, "navy"), (rings, "darkred")):
    patterned = replace(gown, lines=pattern & (gown.regions == Region.DRESS))
    motif = read_marks(patterned.regions, patterned.lines).motifs[Region.DRESS]
    print(f"{motif.kind}, about {motif.pitch:.0f} pixels apart")
    pictures += [np.uint8(255 * ~patterned.lines), model.generate(patterned, wear={"dress": dye})]
show(pictures, height=300)

# %% [markdown]
# A curve can also tell depth. Where two legs cross, the nearer leg's outline runs on unbroken, as a
# stroke across the other. Follow that stroke out past its end, and there is leg on one side of you
# and paper on the other. The shadow goes on the paper's side, which is the farther leg's. Here are
# the strokes on two crossed legs, the shadows that follow from them, and the picture.

# %%
source(contours.sides)
shadows = read_marks(skirt.regions, skirt.lines).shadows
legs = [np.where(skirt.regions, 200 * each, 255) for each in (~skirt.lines, np.exp(shadows))]
show(
    [np.uint8(each)[290:, 64:192] for each in (*legs, model.generate(skirt, size=512))], height=260
)

# %% [markdown]
# ## Edges, hair and skin
#
# Three small things give a picture away as made. The first is a staircase along the outline, since
# the layout is only 512 pixels tall. So we trace each region's outline as a curve, smooth the
# curve, and fill it at the final size. The second is hair that ends like a helmet. The same noise
# that shades the strands also decides which of them reach beyond the outline. Below are a mask,
# its smooth coverage, the strands, which fall from a parting, and the coverage with wisps.

# %%
source(hair.wisps)
bob, close_up = skirt.regions == Region.HAIR, Box.around(skirt.regions == Region.HAIR, (2048, 1024))
smooth = coverage(bob, close_up)
locks, hairs = hair.strands(bob, close_up, seed=0)
stairs = np.kron(bob, np.ones((4, 4)))[close_up.here]
steps = [stairs, smooth, 0.5 + 0.1 * (locks + hairs), hair.wisps(smooth, hairs, close_up.zoom)]
show([np.uint8(255 * (1 - each).clip(0, 1)) for each in steps], height=180)

# %% [markdown]
# Smoothing must not go too far. Where one leg passes behind another, their outlines meet in a
# point, and a gap with a round end looks punched out. A soft pen leaves such ends, and so does a
# parser. We find them where an outline turns fastest, and follow its two flanks on until they meet.
# If the flanks leave the points $p$ and $q$ in the directions $a$ and $b$, they meet at
#
# $$p + \frac{(q - p) \times b}{a \times b}\, a.$$
#
# Flanks that run side by side have $a \times b = 0$, so we close them over a short way instead. The
# same rule gives a hem its corners back. Here are two legs, before and after.

# %%
source(corners.sharpened)
rows, columns = np.indices((120, 90))
melted = np.uint8(Region.TROUSERS) * (
    np.hypot((rows - 100).clip(0), abs(columns - 45).clip(28) - 28) < 7
)
melted[np.hypot((55 - rows).clip(0), columns - 45) < 3 + rows / 25] = Region.BACKGROUND
show(REGION_COLOURS[[melted, corners.sharpened(melted)]], height=200)

# %% [markdown]
# The third is skin with no bones under it. Nobody draws a kneecap, and the renderer cannot say
# quite where one is, so it paints none. A painter would put it in by proportion, with a few
# smudges, and so do we:
#
# $$L(y, x) = \sum_i a_i \exp\Big(-\frac{(y - y_i - m_i (x - x_i))^2}{h_i^2}
# - \frac{(x - x_i)^2}{w_i^2}\Big).$$
#
# Smudge $i$ lies at $(y_i, x_i)$, is $h_i$ tall and $w_i$ wide, slopes by $m_i$, and adds $a_i$ to
# the logarithm of the light. Here are the smudges of a throat and two knees, doubled in strength.

# %%
source(skin.anatomy)
bare = render(SAMPLES["shorts"]).regions
marks = np.where(bare, 0.7 * np.exp(2 * skin.anatomy(bare, bare < 0)), 1)
show([np.uint8(255 * marks[rows, 70:186].clip(0, 1)) for rows in (np.s_[60:150], np.s_[320:410])])

# %% [markdown]
# What colour should that skin be? The face is the obvious place to look, and the worst: in a street
# photo it is often under a hat or a fringe. So each bare part $p$ has a say $w_p$ in one tone $t$:
#
# $$\log t = \frac{\sum_p w_p \, (\log c_p - \ell_p)}{\sum_p w_p},$$
#
# where $c_p$ is its median colour, and $\ell_p$ how much brighter than the face it usually is.
# Shade lowers all three logarithms alike. A glove does not, and so gets no say. A face that is
# darker than $t$ is lifted most of the way towards it. Below, the first face is in shade, and the
# second person wears white gloves and tights. Each is followed by the colours that we would paint.

# %%
source(tones.body_tone, tones.unshaded)
row = []
for lit_face, limbs in (((110, 85, 72), (215, 170, 145)), ((215, 170, 145), (240, 240, 240))):
    dyes = np.full((len(Region), 3), 90, np.uint8)
    dyes[Region.BACKGROUND], dyes[list(SKIN)] = 255, lit_face
    dyes[[Region.ARM, Region.LEG]] = limbs
    person = Reference(dyes[bare], bare)
    dyes[list(SKIN)] = [tones.skin_tone(person, part) for part in SKIN]
    row += [person.photo, dyes[bare]]
show(row)

# %% [markdown]
# All our light moves that colour again, and skin is where people notice. So last of all we measure
# what came out, and multiply each channel $c$ of the arms, the legs and the torso by
#
# $$g_c = \frac{t_c}{\operatorname{median}\big(P_c\, e^{b_c L}\big)}.$$
#
# $t$ is the tone that was asked for and $P$ the rendering. The powers $b_c$ are lowest for red,
# which keeps shadows warm. Here the rendering is grey and the light is half of what it should be.

# %%
source(complexion.toned)
tone = (150, 100, 70)
looks = {region: look_from(from_colour(tone), region) for region in SKIN}
dim = np.full(bare.shape, np.log(0.5), np.float32)
mended, dim = complexion.toned(np.full((*bare.shape, 3), 128, np.float32), dim, bare, looks)
arms = (mended * np.exp(dim[..., None] * complexion.BLUSH))[bare == Region.ARM]
print("the arms have their tone, within 2%:", np.allclose(np.median(arms, 0), tone, rtol=0.02))

# %% [markdown]
# Most people draw a hand as a mitten. A hand that hangs loose nearly always has the same pose, with
# the thumb towards the body and the fingers curled behind it. So we keep that one pose as a few
# joints, fit it to the mitten, and shade each finger as a tube: at a distance $d$ from its bones, a
# finger of radius $r$ has the light $a - b\,(d / r)^{2.5}$. What no finger covers is the dark
# palm. A finger is only four pixels of layout wide, so hands are shaded at twice that size.
# Near the outline there is no palm, so there the dark is cut away, and the fingertips stand free.

# %%
source(hands.fingers, hands._hand, hands.gaps)
mitten = np.zeros((70, 60), np.uint8)
rows, columns = np.indices(mitten.shape)
mitten[(abs(columns - 22) < 7) & (rows < 40)] = Region.ARM
mitten[np.hypot((rows - 44) / 21, (columns - 22) / 10.5) < 1] = Region.ARM
mitten[:, 45:] = Region.TROUSERS
light, finer = hands.fingers(mitten, mitten < 0, zoom=2), mitten.repeat(2, 0).repeat(2, 1)
flat, lit = (np.where(finer, 180 * np.exp(each), 255) for each in (0, light))
parted = lit + hands.gaps(light, np.float32(finer > 0), zoom=2) * (255 - lit)
show(map(np.uint8, (flat, lit, parted)), height=140)

# %% [markdown]
# The same tubes make toes. They are measured up from the foot's own outline, so they fit a round
# foot and a square one, and the big toe goes towards the other leg. A strap across a bare foot
# makes it a sandal, which also gets a sole.

# %%
source(hands.tubes)
rows, columns = np.indices((70, 70))
feet = np.uint8(Region.LEG) * (np.hypot((rows - 50).clip(0), abs(columns - 35) - 17) < 11)
feet[40:45, 42:63] = Region.SHOE
feet = with_soles(feet)
light, finer = toes.toes(feet, zoom=3), feet.repeat(3, 0).repeat(3, 1)
greys = np.select([finer == Region.LEG, finer == Region.SHOE], [180, 70], 255)
show([np.uint8(greys * np.exp(each)) for each in (0, light)], height=210)

# %% [markdown]
# ## The face
#
# We notice the smallest distortion of a face, so brows, eyes, nose and mouth move as one rigid
# piece: scaled, set on the drawn chin, and mirrored if the drawing looks the other way. Only the
# forehead and cheeks stretch, to meet the drawn hairline, and drawn hair may hang over them. Where
# that is not enough, the *layout* gives way, and the renderer paints the neck and hair to match.
# With no reference, or one seen from behind, a small StyleGAN of heads supplies the face.
#
# These are the piece, the layout reshaped around it, the share of each pixel that is taken from the
# photo, and the result.

# %%
piece = face.Face.cut_from(reference.photo, reference.regions)
fitted = head.fit(piece, layout.regions)
maps = REGION_COLOURS[fitted.regions], np.uint8(255 * fitted.alpha)
guided = np.array(results[1])
result = layout.frame.scaled(guided.shape[:2]).crop(guided, layout.regions.shape)
show([piece.picture, *(fitted.box.cut(each, 255) for each in (*maps, result))], height=130)

# %% [markdown]
# ## Wear: one source for each region
#
# Since regions are dressed one by one, each can have its own source. `wear` takes a photo of
# someone else, a swatch or a colour, and `scale` resizes a print. A region that the reference lacks
# borrows from a list of stand-ins. In our first picture, that is how a drawn skirt could be dressed
# from a reference in trousers. One stand-in would hide the drawing: a shirt cut from the jacket
# over it. That shirt is made plain instead, pale under a dark jacket and dark under a pale one.
# For the same reason, a bag or a belt that the reference lacks is of black or brown leather,
# whichever shows better, and tights are never skin-coloured for want of a stand-in.

# %%
print("a skirt borrows from:", ", ".join(map(name_of, STAND_INS[Region.SKIRT])))

tartan, floral = (from_swatch(SWATCHES[name]) for name in ("tartan", "floral"))
wishes = [
    {"wear": {"skirt": tartan}},
    {"wear": {"skirt": tartan, "top": "ivory"}, "scale": {"skirt": 2}},
    {"wear": {"top": floral, "skirt": "#2f4f3f"}},
]
show([model.generate(skirt, reference, size=512, **wish) for wish in wishes], height=288)

# %% [markdown]
# Shoes and bags are things, not lengths of cloth: a tile would scatter their buckles. So each is
# cut out whole, less the rim where the street may show, and resized to cover the drawn one. A bag
# is stretched only a little, and the rest is cropped. So a clasp stays nearly round.

# %%
source(bags.carried)
away = np.hypot(*(np.indices((60, 80)) - [[[30]], [[40]]]))[..., None]
clutch = np.uint8(np.where(away < 9, (220, 180, 70), (120, 40, 40)))
shapes = np.ones((100, 60), bool), np.ones((100, 220), bool)
resized = (np.uint8(bags.carried(clutch, s, Box(0, 0, s.shape, 1))) for s in shapes)
show([np.pad(bag, ((8, 8), (8, 8), (0, 0)), constant_values=255) for bag in resized], height=116)

# %% [markdown]
# A shoe is fitted row by row, which suits it only while it is much like the drawn one. We measure
# the strain: how far it is blown up, by a factor $z$, and how far its rows are pushed sideways, by
# $s$ for each row down.
#
# $$\text{strain} = \sqrt{(1.5 \max(\log z, 0))^2 + s^2}.$$
#
# Between strains of 0.45 and 0.7 its detail fades, and only its leather is left. The foot that fits
# better decides for both, or the shoes would not be a pair. Here one laced boot goes on larger and
# larger feet.

# %%
source(shoes.shod)
rows, columns = np.indices((512, 80))
away = np.hypot((rows - 480).clip(0), columns - 40)
boots = [(away < radius) & (rows > 480 - 3 * radius) for radius in (9, 11, 13.5, 16)]
laces = (rows % 5 < 1) & (abs(columns - 40) < 5) & (abs(rows - 468) < 10)
snapshot = np.uint8(np.where(laces[..., None], (235, 225, 200), (90, 50, 36)))
shoe = shoes.cut_out(snapshot, boots[0], skin=np.array([220, 170, 140]))
worn = (np.where(boot[..., None], shoes.shod(shoe, np.float32(boot), 1), 255) for boot in boots)
show([np.uint8(each[424:504].clip(0, 255)) for each in worn], height=160)

# %% [markdown]
# ## Fidelity: when the drawing is wrong
#
# Following the drawing exactly has a price, which the paper shows in its Figure 6: strictly aligned
# methods turn an amateur's sketch into a deformed person. The latent method is safe from that, as
# it can only paint plausible people. We have to put that knowledge back by hand. `fidelity`
# corrects the two commonest faults, stick limbs and an outsize head, which it shrinks by
#
# $$\text{shrink} = (v_{max} / v)^{1 - f}.$$
#
# $v$ is the drawn face's width as a share of the figure's height, $v_{max}$ is the widest that is
# common in photos, and $f$ is the fidelity. At 1 the drawing is literal, and at 0 the head is cut
# down to a natural size. A face that is only a little too wide is left alone. Here is the layout of
# a child's figure at fidelity 1, 0.5 and 0, between the pictures for 1 and for 0.

# %%
source(plausible)
childlike = layout_of(Figure(Body(heads=4.5, novice=1), head=Head("short")))
croquis = layout_of(Figure())
tamed = [plausible(childlike, fidelity).regions for fidelity in (1, 0.5, 0)]
ends = [model.generate(childlike, reference, fidelity=fidelity, size=256) for fidelity in (1, 0)]
show([ends[0], *REGION_COLOURS[tamed], ends[1]])

literal, halfway, natural = (face.pose_of(regions).width for regions in tamed)
print("the face narrows as fidelity falls:", literal > halfway > natural)
unchanged = plausible(croquis, 0).regions == croquis.regions
print("a well-proportioned figure stays as it is:", unchanged.mean() > 0.99)

# %% [markdown]
# A subtler fault is a limb like a hose, as wide at the ankle as at the calf. Let $d(s)$ be its
# drawn width at the distance $s$ from its toes, and $r(s)$ a real leg's, scaled to the drawn calf.
# Both edges move outwards by
#
# $$\tfrac12 \sqrt{1 - f}\, \big(r(s) - d(s)\big),$$
#
# so the leg keeps its pose. Arms get wrists in the same way. A limb with a joint is left alone.

# %%
source(joints.jointed)
rows, columns = np.indices((240, 70))
hose = np.uint8(Region.LEG) * (abs(columns - 30 - 8 * np.sin(rows / 70)) < 11) * (rows < 230)
shaped = [joints.jointed(hose, 480, (1 - fidelity) ** 0.5) for fidelity in (1, 0.7, 0)]
print("the ankle's width:", *(np.count_nonzero(each[177]) for each in shaped))
show(REGION_COLOURS[shaped], height=240)

# %% [markdown]
# ## Draw
#
# The pad needs a running kernel. Draw a whole figure, and the picture follows each stroke. Try a
# shape that no dataset has, such as a slanting hem or one huge sleeve.

# %% tags=["nbval-ignore-output"]
drawing_pad(model)

# %% [markdown]
# ## Where we depart from the paper
#
# Everywhere: only the task and the sketch format are the paper's.
#
# | | Sketch2Human | Guided rendering |
# |---|---|---|
# | Shape | the nearest that the generator knows | the drawn one |
# | Fabric | learned by tuning, for each reference | copied, with no tuning |
# | Face | blended from both codes | the reference's own |
# | A poor drawing | repaired by the generator | head and limbs repaired by rule |
#
# What we lose is the generator's knowledge of people. A misread region is dressed faithfully in the
# wrong cloth, until you correct the layout. A logo or a pocket is not a fabric, and does not carry
# over. A rigid face cannot turn to a profile. Stripes do not follow a bent sleeve. Undrawn folds
# come from the reference's pose and from the outline's dents, not from a simulation. Expect a good
# illustration, and not a photograph.
#
# ## Exercises
#
# **1. The flat figure.** Compute $F = \sum_r M_r c_r$ from masks (B, K, H, W) and colours (B, K,
# 3). The result is (B, 3, H, W).


# %% tags=["exercise"]
def flat_figure(masks, colours):
    return None


masks = one_hot(torch.as_tensor(render(Figure(), (64, 32)).regions)[None], len(Region))
colours = torch.tensor(REGION_COLOURS / 255, dtype=torch.float32)[None]
check(flat_figure(masks, colours), paint(colours, masks))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def flat_figure(masks, colours):
#     return (masks[:, :, None] * colours[..., None, None]).sum(1)
# ```
#
# Each pixel lies in one mask, so the sum just picks its colour. Written as a sum, it also works for
# soft masks, and passes a gradient.
#
# </details>
#
# **2. The size of a print.** A person 800 pixels tall wears stripes that repeat every 16 pixels.
# The result's figure is 1200 pixels tall, with `scale=0.5`. Predict the repeat in the result, in
# pixels.

# %% tags=["exercise"]
repeat = ...

bands = np.uint8(np.arange(160) // 8 % 2 * 200)[:, None, None].repeat(160, 1).repeat(3, 2)
cut = from_photo(bands, np.ones((160, 160), bool), 800).cloth((480, 8), 1200, scale=0.5)
check(repeat, 480 / (np.abs(np.fft.rfft(cut[:, 0, 0]))[1:].argmax() + 1), tolerance=0.5)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# repeat = 16 * 0.5 * 1200 / 800
# ```
#
# At scale 1 there would be fifty repeats from head to toe in both pictures, whatever their sizes.
# Halving the scale makes it a hundred.
#
# </details>
#
# **3. Half the fidelity.** A drawn face is 2.25 times as wide as `WIDEST_FACE`. How many times as
# wide as that is it at fidelity 0.5? Guess first: is it halfway between 2.25 and 1?

# %% tags=["exercise"]
times = ...

drawn = 2.25 * WIDEST_FACE
check(times, drawn * (WIDEST_FACE / drawn) ** (1 - 0.5) / WIDEST_FACE)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# times = 2.25**0.5
# ```
#
# It is 1.5 and not 1.625. The rule takes the geometric mean, so equal steps of the setting change
# the head by equal factors.
#
# </details>
#
# Next: [generator tuning](08_generator_tuning.ipynb), the paper's own way to a print.
