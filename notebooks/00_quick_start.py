# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 0. Quick start
#
# **Can a sketch set the shape of a person while a photo sets the look?**
#
# A few pen strokes say a great deal about shape: where the hem falls, how the sleeve puffs, which
# hand rests on the hip. They say nothing about cloth or skin. A photo is the opposite kind of
# instruction. It shows the cloth exactly, but on one body in one pose. *Sketch2Human* is a method
# that takes the geometry from the first and the appearance from the second, and this course builds
# it from the ground up.
#
# In this chapter you use the finished system, see the two ways in which it can make a picture, and
# run your first optimisation. You need Python and the basics of PyTorch: tensors, gradients and an
# optimiser. Everything runs on a CPU, with small trained networks that come inside the package. The
# first use of a photo downloads one pretrained backbone, DINOv2-small (88 MB). Nothing is uploaded.

# %% tags=["setup"]
import numpy as np
import torch
import torch.nn.functional as F

from s2hlib import Sketch2Human, images
from s2hlib.course import check, curves, diagram, show, source
from s2hlib.data.mannequin import STANCES, Figure, Outfit, Sleeve, Top, Trousers, render
from s2hlib.device import one_hot
from s2hlib.labels import REGION_COLOURS, Region
from s2hlib.latent import LatentMethod, on_white
from s2hlib.losses import cross_entropy
from s2hlib.metrics import iou
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.stylegan.mixing import mix
from s2hlib.training import Phase, adam, fit

model = Sketch2Human.load(device="cpu")  # each network loads when it is first needed

# %% [markdown]
# ## The result first
#
# We need a reference photo. Photos of real people are not ours to publish, so the course makes a
# stand-in: a mannequin that the model itself dresses in stripes and denim. From here on it is
# treated as any photo would be, as bare pixels in which a person has to be found. To use your own,
# put its path in place of `photo`. It should show one whole, dressed person.

# %% tags=["nbval-ignore-output"]
clothes = Outfit(Top(sleeve=Sleeve(1.2), loose=0.5), skirt=None, trousers=Trousers())
figure = render(Figure(pose=STANCES["apart"], outfit=clothes))
cloth = {"top": SWATCHES["stripes"], "trousers": SWATCHES["denim"]}
photo = model.generate(REGION_COLOURS[figure.regions], wear=cloth, seed=2)
reference = model.prepare(photo)  # find the person once, to use with any number of sketches

# %%
drawing = images.read(DRAWINGS["skirt"])
layout = model.layout(drawing)  # likewise, read the drawing once
latent = model.generate(layout, reference, method="latent")
guided = model.generate(layout, reference, method="guided")
show([drawing, photo, latent, guided], height=320)
print("the picture lies over the drawing:", guided.size == drawing.shape[1::-1])

# %% [markdown]
# From the left: the sketch, the reference, the paper's method (`latent`), and this library's own
# (`guided`). Both results come from saved weights.
#
# **What to look at.** Compare each result with the sketch at the hem, the sleeves and the crossed
# ankles. Then compare it with the reference. The latent picture takes the rough pose and each
# garment's average colour, and the stripes are gone. The guided picture keeps the drawn outline and
# the stripes. The reference has no skirt, so the skirt borrows the cloth of its nearest relative,
# the trousers. Why one method loses what the other keeps is the thread that runs through the whole
# course.
#
# ## What the model sees in its inputs
#
# The sketch is an ordinary image, whose stroke colours carry meaning. The paper calls it a
# *semantic sketch* and gives it nine labels: hat, hair, hand, glasses, garment, torso-skin, face,
# foot and shoe. A line alone is ambiguous, since a bare arm and a tight sleeve have the same
# outline. The colour settles it. Plain pencil works too, and then the model has to guess the
# labels. The colours are listed under [formats](../docs/formats.md).
#
# Both inputs are first turned into the same kind of thing, a *region map*, which gives every pixel
# one of 18 names such as `hair`, `top` or `skirt`. Region maps are the common language of the
# system. They let us say "the cloth of *that* top goes on *this* top" although the two have
# different shapes and lie in different places.

# %%
show([drawing, layout.image(), reference.photo, REGION_COLOURS[reference.regions]])
print(f"a layout is {layout.regions.shape}, and each pixel is one of {len(Region)} regions")

# %% [markdown]
# When a result surprises you, look at these two maps first. If a skirt was read as a dress, no
# later step can repair it. You can repaint the map in any image editor and pass it in place of the
# sketch.
#
# ## Two ways to a picture
#
# In the diagram, blue boxes are networks or operations, and pale boxes are data. The top row is the
# paper's way, and the bottom row ours.

# %%
diagram(
    {
        "sketch": (0, 0.5), "photo": (0, 1.5), "layout": (1, 0.5), "parsed photo": (1, 1.5),
        "[encoders]": (2.3, 0), "[mix]": (3.3, 0), "[StyleGAN]": (4.3, 0), "latent": (5.3, 0),
        "[renderer]": (2.3, 2), "[lay on the cloth]": (3.8, 2), "guided": (5.3, 2),
    },
    "sketch > layout > [encoders] > [mix] > [StyleGAN] > latent",
    "photo > parsed photo > [renderer] > [lay on the cloth] > guided",
    "layout > [renderer]",
    "parsed photo > [encoders]",
)  # fmt: skip

# %% [markdown]
# ### The paper's way: through a code
#
# A *generator* $G$ is a network that turns a short list of numbers, a *latent code*, into a picture
# of a person. In StyleGAN the code is a stack of $L$ vectors, called *styles*, which steer one
# layer each. Early layers work on a tiny image and decide the pose. Late layers work on a large one
# and decide the colours. So if we can translate both inputs into codes, we can splice them:
#
# $$w_{\text{mix}} = (w_g^1, \dots, w_g^k, w_a^{k+1}, \dots, w_a^L), \quad I = G(w_{\text{mix}}).$$
#
# Here $w_g$ is the *geometry code*, which an encoder network computes from the sketch, and $w_a$ is
# the *appearance code* of the photo. A superscript picks one style, $k$ is the *cut*, and $I$ is
# the picture. The paper has $L = 18$ and $k = 8$ (its Section III-B). Our generator is smaller, so
# it has fewer styles and an earlier cut. This is the library's own code, as is every listing in the
# course:

# %%
source(mix, LatentMethod.paint)

# %%
generator, cut = model.latent.generator, model.latent.cuts.output
w_g, w_a = model.latent.geometry(layout), model.latent.appearance(reference)
w_mix = mix(w_g, w_a, cut)
print("a code's shape:", tuple(w_mix.shape))
print("styles from the sketch:", (w_mix == w_g).all(2)[0].int().tolist())
show(on_white(generator(torch.cat([w_g, w_a, w_mix]))))

# %% [markdown]
# These are $G(w_g)$, $G(w_a)$ and $G(w_{\text{mix}})$. The first has the drawing's shape in
# arbitrary colours, since a sketch has none to give. The second is all that the generator retains
# of the reference, and the stripes are already missing there. Mixing did not lose them. They never
# fitted into the code.
#
# The narrow code is also this method's strength. The generator has learned what people look like,
# and pulls a clumsy drawing towards a plausible body. The price is that it pulls an unusual garment
# towards a usual one.
#
# ### Our way: keep the pixels
#
# The guided method sends neither input through a code. A *renderer* network receives the layout at
# full size, with one flat colour for each region, and adds light and folds. The reference's own
# cloth and face are then laid into that shading. Detail is copied, so it need not be learned, and
# each region can take its look from a different source: a photo, a swatch, or the name of a colour.

# %%
tartan = model.generate(layout, reference, wear={"top": "ivory", "skirt": SWATCHES["tartan"]})
pencil = images.read(DRAWINGS["pencil-dress"])
floral = model.generate(pencil, wear={"dress": SWATCHES["floral"]}, seed=1)
show([drawing, tartan, pencil, floral], height=288)

# %% [markdown]
# The second drawing is plain pencil and has no reference at all, so the seed picks a generated
# head. The same inputs and seed always give the same picture. Outside a notebook, all of this is
# one command, whose options are under [usage](../docs/usage.md):
#
# ```sh
# s2h generate drawing.png --reference photo.jpg --wear skirt=navy -o person.png
# ```
#
# ## A live run: find a code by gradient descent
#
# How could anyone find the code of a drawing? The most direct way needs no encoder. Our generator
# returns a region map with each picture, so we can start from the average person and nudge the code
# until that map agrees with the layout:
#
# $$w_g = \arg\min_w -\frac{1}{N} \sum_{i=1}^{N} \log p_i(y_i \mid w).$$
#
# The sum runs over the $N$ pixels, $y_i$ is the layout's region at pixel $i$, and $p_i(y_i \mid w)$
# is the probability that the generator gives to that region there. This is the usual cross-entropy
# loss. The unusual part is what we train: the network stays frozen, and its *input* moves.
#
# Every run in this course goes through one loop, `fit`. It takes a list of phases, each an
# optimiser with the loss that it lowers, and a function that draws a batch. It yields the losses
# after each step. To save time, we stop the generator after five of its blocks, at 64×32 pixels.

# %%
target = F.avg_pool2d(one_hot(torch.as_tensor(layout.regions)[None], len(Region)), 8)
code = generator.broadcast(generator.mapping.w_avg[None]).clone().requires_grad_()


def mismatch(batch):
    return {"cross-entropy": cross_entropy(generator(code, blocks=5).logits, batch["masks"])}


def current_map():
    return REGION_COLOURS[generator(code.detach(), blocks=5).regions[0].numpy()]


losses, film = [], [current_map()]
for terms in fit([Phase(adam([code], 0.08), mismatch)], lambda: {"masks": target}, range(20)):
    losses.append(terms["cross-entropy"].item())
    if len(losses) in (2, 5, 10, 20):
        film.append(current_map())
show([*film, REGION_COLOURS[layout.regions]], height=192)
curves({"cross-entropy": losses})
print("the loss fell by more than half:", losses[-1] < losses[0] / 2)

# %% [markdown]
# **What to look at.** The average person is on the left, then come steps 2, 5, 10 and 20, and the
# drawing's layout is on the right. Large areas change first, because most of the pixels, and so
# most of the loss, lie there. Hands and shoes come last, if at all. Chapter 3 adds a loss that
# cares about small regions, and chapter 5 trains an encoder that makes this whole journey in one
# pass.
#
# ## Where we depart from the paper
#
# - **Size.** The paper builds on StyleGAN-Human, which paints 1024×512 pictures and learned from
#   about 230,000 photos. Ours paints 256×128 and learned from about 1,700, on a CPU. Its people are
#   soft and flat-coloured, with simple faces and no prints. Judge the paper's picture quality by
#   its own figures, and use ours to study the mechanism.
# - **Tuning.** The paper also tunes the generator for each reference, to recover its fabric. The
#   latent pictures above are untuned; [chapter 8](08_generator_tuning.ipynb) tunes them.
# - **Regions.** We tell a top from a skirt, where the paper has one label for all garments.
# - **The guided method** is not in the paper. It follows a drawing closely, which also means that
#   it keeps more of a drawing's mistakes.
#
# Measurements are collected under [results](../docs/results.md).
#
# ## Exercises
#
# Replace each `...` and run the cell. `check` tells you whether you are right.
#
# **1. Splice two codes.** Without `mix`, build the code that takes its first five styles from
# `first` and the rest from `second`. The axes are person, style and number.

# %% tags=["exercise"]
first, second = torch.randn(2, 1, 14, 256, generator=torch.Generator().manual_seed(0))
spliced = ...
check(spliced, mix(first, second, 5))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# spliced = torch.cat([first[:, :5], second[:, 5:]], dim=1)
# ```
#
# The paper counts styles from one, so its "layers 1 to 5" are Python's `[:5]`.
#
# </details>

# %% [markdown]
# **2. Score a shape.** The course often compares two masks by *intersection over union* (IoU): the
# pixels in both, divided by the pixels in either. A sleeve 10 pixels wide is painted 2 pixels too
# far to the right. Guess its IoU, then compute it.

# %% tags=["exercise"]
drawn = np.zeros((40, 20), bool)
drawn[:, 4:14] = True
painted = np.roll(drawn, 2, axis=1)
score = ...
check(score, iou(drawn, painted))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# score = (drawn & painted).sum() / (drawn | painted).sum()
# ```
#
# It is 8/12. A slip that you would hardly notice costs a third of the score, so thin regions always
# score lower than broad ones.
#
# </details>

# %% [markdown]
# **3. Predict a loss.** A generator that knows nothing gives all 18 regions the same probability at
# every pixel. What is its cross-entropy? Answer with a formula, and compare the value with the
# start of the curve above.

# %% tags=["exercise"]
all_hair = one_hot(torch.full((1, 4, 4), Region.HAIR), len(Region))
clueless = ...
check(clueless, cross_entropy(torch.zeros(1, len(Region), 4, 4), all_hair))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# clueless = np.log(18)
# ```
#
# Each pixel costs $-\log(1/18) \approx 2.89$, whatever its true region. A model does worse than
# this only by being confidently wrong.
#
# </details>

# %% [markdown]
# ## Where next
#
# If GANs and VAEs are new to you, read the [primer](00b_primer.ipynb). Chapters
# [1](01_people_as_data.ipynb) to [3](03_semantic_branch.ipynb) build the data and the generator.
# Chapters [4](04_sketch_extraction.ipynb) and [5](05_sketch_encoder.ipynb) get from a sketch to a
# code. Chapter [6](06_style_mixing.ipynb) studies the cut, and chapter
# [7](07_guided_rendering.ipynb) the guided method.
#
# Those last two each have a widget, and you can try them now. After
# `from s2hlib.widgets import explorer, drawing_pad`, the line `explorer(model)` gives you a slider
# for the cut, and `drawing_pad(model)` a canvas whose picture updates after each stroke.
