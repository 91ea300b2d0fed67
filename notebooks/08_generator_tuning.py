# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 8. Generator tuning
#
# **Mixing carries a reference's colours, and loses its print. Can a minute of training bring
# the print back, and leave the drawn shape alone?**
#
# This is Sketch2Human's second stage (Section III-B). For each reference it trains a copy of the
# generator, on data that the generator makes for itself. You need the three cuts of
# [chapter 6](06_style_mixing.ipynb).

# %% tags=["setup"]
from dataclasses import replace

import numpy as np
import torch

from s2hlib import Sketch2Human, metrics
from s2hlib.course import check, curves, diagram, show, source
from s2hlib.device import to_pictures
from s2hlib.latent import on_white
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.statistics import region_gram
from s2hlib.stylegan.mixing import mix
from s2hlib.tuning.config import PAPER, VARIANTS, TuningConfig
from s2hlib.tuning.optimise import convolutions, knobs
from s2hlib.tuning.painter import Painter
from s2hlib.tuning.pairs import Teachers, decoder_loss
from s2hlib.tuning.projection import pivot, refine
from s2hlib.tuning.run import Tuning
from s2hlib.tuning.session import geometries
from s2hlib.tuning.style import content_loss, style_gaps
from s2hlib.widgets import Explorer

model = Sketch2Human.load(device="cpu")
generator, cuts = model.latent.generator, model.latent.cuts

# %% [markdown]
# ## The result first
#
# We have no photo that we may publish, so the guided method of chapter 7 makes a stand-in. Put the
# path of your own photo in `model.prepare`, and the rest of the chapter follows it.

# %% tags=["nbval-ignore-output"]
wear = {"top": SWATCHES["floral"], "trousers": SWATCHES["denim"]}
photo = model.generate(DRAWINGS["trousers"], wear=wear, scale={"top": 2})
reference = model.prepare(photo)

config = TuningConfig(steps=16, geometries=4)  # `s2h tune` takes 60 steps, on 12 geometries
session = model.tuning(reference, config)
tuning = session.tuning
codes, teachers = geometries(model.latent, config.geometries, seed=0), tuning.teachers()
history = list(tuning.tune(codes, teachers))
tuned = session.result()

# %% [markdown]
# That was a live run. Here is the reference, and then three drawings that the run never saw, each
# untuned and tuned.

# %%
layouts = [model.layout(DRAWINGS[name]) for name in ("dress", "shorts", "gown")]
results = [model.generate(x, reference, "latent", tuned=t) for x in layouts for t in (None, tuned)]
show([photo, *results], height=256)

# %% [markdown]
# ## Two teachers, made by mixing
#
# To train for "this look on any shape" we would like photos of one outfit in many poses and cuts.
# Nobody has those. But mixing gives two imperfect substitutes for any geometry code $w_g$:
#
# - At the early cut, the **appearance-transferred** picture $I_{mix6}$ has the right cloth, on a
#   shape that has drifted.
# - At the late cut, the **geometry-preserved** picture $I_{mix10}$ has the right shape, in plain
#   cloth.
#
# The pupil $I_{syn}$ is painted at the cut between them, by the copy that is being trained. It
# learns from each teacher only what that teacher has right. We keep the paper's names, though our
# cuts are 5, 6 and 7.

# %%
places = {"w_g and w_a": (0, 1), "[frozen, cut 6]": (1.3, 0), "[tuned, cut 8]": (1.3, 1)}
places |= {"[frozen, cut 10]": (1.3, 2), "I_mix6": (2.5, 0), "I_syn": (2.5, 1), "I_mix10": (2.5, 2)}
places |= {"[style, overlap]": (3.8, 0.5), "[content, dice]": (3.8, 1.5)}
diagram(
    places,
    "w_g and w_a > [frozen, cut 6] > I_mix6 > [style, overlap]",
    "w_g and w_a > [tuned, cut 8] > I_syn > [style, overlap]",
    "w_g and w_a > [frozen, cut 10] > I_mix10 > [content, dice]",
    "I_syn > [content, dice]",
)
source(Teachers.pair)
show([picture for person in teachers.pair(codes) for picture in on_white(person)], height=192)

# %% [markdown]
# The first four are appearance-transferred, and the last four are their geometry-preserved
# partners. In StyleGAN-Human, the early cut alone would give the print. Our generator has never
# painted one, so `pair` lays the photo's cloth on the garments. We come back to that below.
#
# ## Style: what, but not where
#
# The two shapes differ, so the cloth cannot be compared pixel by pixel. Gatys et al. compare
# statistics instead. Let $f_p$ be the vector of $C$ features that VGG finds at pixel $p$, and
# $m_p$ a region's mask. The region's *Gram matrix* is
#
# $$G = \frac{\sum_p m_p \, f_p f_p^\top}{\sum_p m_p}.$$
#
# Its entry $(i, j)$ says how strongly features $i$ and $j$ occur together. The sum forgets where.
# Try it with two features of our own: change across, and change down.

# %%
source(region_gram, style_gaps)


def toy_gram(cloth):
    features = torch.stack([cloth - cloth.roll(1, 1), cloth - cloth.roll(1, 0)])[None]
    return region_gram(features, torch.ones(1, 1, 8, 8)).tolist()


stripes = (torch.arange(8) // 2 % 2).float().expand(8, 8)
print("upright stripes:", toy_gram(stripes))
print("shifted:        ", toy_gram(stripes.roll(1, 1)))
print("level stripes:  ", toy_gram(stripes.T))

# %% [markdown]
# A shift changes nothing, and a turn changes everything: just what we mean by "the same cloth".
# There is one matrix for each region, or the top's flowers would be averaged into the denim.
#
# ## Equation 2
#
# $$\begin{aligned} L_{decoder} ={}& \lambda_6 \sum_i L_{style}(P_{mix6,i} \cdot I_{mix6},\;
# P_{syn,i} \cdot I_{syn}) + \lambda_7 \sum_i L_{content}(M_i \cdot I_{mix6},\; M_i \cdot I_{syn})
# \\ &+ \lambda_8 L_{content}(I_{mix10}, I_{syn}) + \lambda_9 L_{dice}(P_g, P_{syn})
# \end{aligned}$$
#
# Each $P$ is a parsing from the semantic branch, $i$ runs over its regions, and the $\lambda$ are
# weights. $P_g$ is the parsing of $w_g$ alone.
#
# | Term | Compares | So that |
# |---|---|---|
# | style | Gram matrices, each under its own picture's mask | the cloth is of the right kind |
# | overlap | features under $M_i = P_{mix6,i} \cdot P_{syn,i}$ | the print lies as in $I_{mix6}$ |
# | content | deep features, against $I_{mix10}$ | faces and folds survive |
# | dice | parsings | the shape does not follow $I_{mix6}$ |
#
# $L_{content}$ is a squared error between feature maps. Why does the second term need its mask?
# Below, the teacher wears a long skirt and the pupil a short one, of the very same cloth.

# %%
source(content_loss, decoder_loss)

rows = torch.arange(8).view(1, 1, 8, 1)
long, short = (rows < 6).float(), (rows < 3).float()
teacher, pupil = 1 - 2 * long, 1 - 2 * short  # black cloth on white
print(f"everywhere:     {content_loss(pupil, teacher, torch.ones_like(long)):.1f}")
print(f"on the overlap: {content_loss(pupil, teacher, long * short):.1f}")

# %% [markdown]
# Without the mask, the loss could only fall by lengthening the skirt.
#
# ## What is trained
#
# Only the convolutions above the cut. The earlier ones hold the shape. The affine layers give the
# codes their meaning, which the sketch encoder relies on. And the paper freezes toRGB, since
# changing it is known to harm editing. We can check all that on our run.

# %%
source(knobs, Tuning.tune)

before, after = generator.state_dict(), tuning.painter.generator.state_dict()
changed = {name.rsplit(".", 1)[0] for name in before if not torch.equal(before[name], after[name])}
print("changed:", *sorted(name.removeprefix("synthesis.") for name in changed))

unseen = mix(model.latent.geometry(layouts[0]), tuning.code, cuts.output)
shapes = (paint(unseen).regions[0].numpy() for paint in (generator, tuned.painter))
print("the silhouette has stayed:", metrics.silhouette_iou(*shapes) > 0.9)

losses = {name: np.array([float(terms[name]) for terms in history]) for name in history[0]}
by_round = {name: values.reshape(-1, len(codes)).mean(1) for name, values in losses.items()}
curves(by_round, x="round of four geometries")
print("style has fallen:", by_round["style"][-1] < by_round["style"][0])

# %% [markdown]
# ## What to look at
#
# **Two terms fall, and two resist.** Style and overlap pull towards the print. Content starts near
# zero and rises, since its teacher is plain: it is a brake, and so is dice.
#
# **Look at the dress.** The reference wears none. A region that the reference lacks takes the
# style of a stand-in, here the top.
#
# **Notice `cache` in `Tuning.tune`.** The early layers and both teachers are frozen, so all that
# they say about a geometry is computed once. The plain loop runs three more generators and two
# more VGGs at every step, for the same gradient. [Tuning](../docs/tuning.md) has the timings.
#
# ## Real references
#
# The paper's references are mostly StyleGAN-Human's own samples, whose codes are known. For a photo
# it relies on an encoder (Section IV-C), and tuning can pass on only what the code has caught. So
# always look at the reconstruction $G(w_a)$ first. Two more steps can improve it:
#
# $$w_p = \arg\min_w L\big(G(w; \theta), I_a\big), \qquad
# \theta_p = \arg\min_\theta L\big(G(w_p; \theta), I_a\big).$$
#
# *Refinement* moves the code $w$, starting from the encoder's. *Pivotal tuning* holds that code
# still, as the pivot $w_p$, and moves the weights $\theta$. $I_a$ is the photo, and $L$ adds a
# pixel error, LPIPS and dice. The pivoted generator then paints $I_{mix6}$.

# %%
source(refine, pivot)

real = model.tuning(reference, replace(PAPER, refine_steps=2, pivot_steps=6))
stages = [real.reconstruction()]
for step, _ in enumerate(real.tuning.project(), 1):
    if step in (2, 8):
        stages.append(real.reconstruction())
show([stage.picture for stage in stages])
encoded, refined, pivoted = (stage.errors for stage in stages)
for part in ("whole", "face"):
    print(f"the pivot has lowered the {part} error:", pivoted[part] < refined[part])

# %% [markdown]
# Each pair is the photo and its reconstruction: encoded, refined, pivoted. Refinement can only
# choose among the pictures that the generator already has, and none of ours has flowers. The pivot
# adds a pattern, but its colours come far more slowly than its light and dark. The face is scored
# apart because it is too small to move the whole picture's error, however wrong it is.
#
# ## The inlet
#
# A pivot learns the print of one pose, and little of it survives a change of pose. So our default
# gives the generator the cloth as an input. The cloth is cut to the generator's own parsing, and
# added to the last features through a 1×1 convolution, the *inlet*. The inlet starts at zero, and
# Equation 2 trains it with the rest. Close it again to see who did what: untuned, tuned with the
# inlet closed, tuned, and the cloth that goes in.

# %%
source(Painter.forward)

closed = session.result().painter
closed.inlet.zero_()
pictures = [on_white(paint(unseen))[0] for paint in (generator, closed, tuned.painter)]
show([*pictures, to_pictures(tuned.painter.prints)[0]])

# %% [markdown]
# The print comes through the inlet. The tuned convolutions supply the colour, the edges and the
# shading under it.
#
# ## Explore
#
# With a running kernel, change the geometry and the cut, and compare. The tuned generator was
# trained at one cut and for one look: see how far you can move from them before it shows.

# %% tags=["nbval-ignore-output"]
Explorer(model, tuned)

# %% [markdown]
# ## Where we depart from the paper
#
# - **The inlet is ours**, and so is the cloth on $I_{mix6}$. The cost is that prints lie flat: they
#   do not bend with the body. Plain cloth gets the photo's creases, wherever they fall.
#   `--variant paper` does without all this.
# - **By default the Gram matrices are the photo's own**, since our $I_{mix6}$ is not as good as a
#   photo. `photo_share=0` takes them from $I_{mix6}$.
# - **We mask features, not pictures**, so VGG runs once and not once for each region.
# - **Our terms are relative errors**, so the paper's weights (1000, 0.6, 1 and 30) do not apply.
#   The style term leaves out the face, and the overlap term also compares pixels.
# - **We also train the noise maps** of the tuned layers. The seed then no longer changes a picture.
#
# ## Exercises
#
# **1. A Gram matrix.** Write it for features (C, N) at N pixels, all inside the region.


# %% tags=["exercise"]
def my_gram(features):
    return None


features = torch.arange(12.0).view(3, 4)
check(my_gram(features), region_gram(features.view(1, 3, 2, 2), torch.ones(1, 1, 2, 2)))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def my_gram(features):
#     return features @ features.T / features.shape[1]
# ```
#
# Dividing by the area is what lets a long dress be compared with a short top.
#
# </details>
#
# **2. Count the layers.** Our generator has 14 styles, and its output cut is 6. How many
# convolutions are tuned?

# %% tags=["exercise"]
count = ...

check(count, len(convolutions(generator)[cuts.output :]))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# count = 14 - 1 - 6
# ```
#
# The last style feeds only a toRGB layer, so 14 styles make 13 convolutions.
#
# </details>
#
# **3. Figure 12.** The paper's ablation is in `VARIANTS`: `single-image`, `mix`, `mix-dice` and
# `full-layer`. One of them holds the outline, but has nothing to keep a face natural. Which?

# %% tags=["exercise"]
name = ...

check(name, next(key for key, v in VARIANTS.items() if v.dice_weight and not v.content_weight))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# name = "mix-dice"
# ```
#
# Dice sees only the parsing, and is content with any pixels that are labelled as a face. Try it
# with `model.tune(reference, variant="mix-dice")`.
#
# </details>
#
# Next: [face montage](09_face_montage.ipynb), for the one part that statistics cannot carry.
