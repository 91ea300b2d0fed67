# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 11. Evaluation
#
# **Which method is better, at what, and how sure can we be?**
#
# A chosen picture can prove anything. Sketch2Human backs its pictures with four measures (Table I),
# ablations and a vote (Section IV), and ClothNet with a one-second test (its Section 5.4.2). In
# this chapter we take each measure apart on a case whose answer is known, read our own tables, and
# then look at what the tables hide.
#
# You need mIoU and colour error from [chapter 6](06_style_mixing.ipynb), and the guided method from
# [chapter 7](07_guided_rendering.ipynb).

# %% tags=["setup"]
import tempfile
from pathlib import Path

import numpy as np
from IPython.display import Markdown, display
from PIL import Image

from s2hlib import Sketch2Human, images, intervals, metrics, results
from s2hlib.baselines.cocosnet import CoCosNet, CoCosNetConfig
from s2hlib.course import check, curves, show, source
from s2hlib.data.mannequin import Arm, Body, Figure, Pose, render
from s2hlib.data.sample_drawings import SAMPLES, draw
from s2hlib.device import seeded, to_pictures
from s2hlib.experiments.systems import METHODS
from s2hlib.labels import Region
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.study import Sitting, preference, tally
from s2hlib.widgets.ballot import Ballot

GEOMETRY = ["silhouette IoU", "mIoU", "Chamfer distance"]
LOOK = ["garment colour error", "texture distance", "face similarity"]


def table(figures, columns):
    """Show some columns of a saved result, or of one of the papers' tables."""
    if "command" in figures:
        title = f"`{figures['command']}`: {figures['pairs']} pairs"
    else:
        title = f"**The authors' figures, measured on other data** ({figures['data']})"
    display(Markdown(f"{title}\n\n{results.markdown(figures, columns)}"))


# %% [markdown]
# ## The result first
#
# One drawing and one reference, and then three methods from saved weights: the paper's **latent**
# method, a plain **warp** of the reference's cloth, and our **guided** method, which is that warp
# with its renderer and retoucher. The table below them was not computed here. `s2h evaluate` wrote
# it from CCP's test photos, taking the sketch from each photo and the reference from the next.
# Brackets hold 95% intervals.

# %%
model = Sketch2Human.load(device="cpu")
outfit = {"top": SWATCHES["floral"], "trousers": SWATCHES["denim"]}
reference = model.prepare(model.generate(DRAWINGS["trousers"], wear=outfit, size=512))
layout = model.layout(DRAWINGS["skirt"])
made = {name: METHODS[name](model, layout, reference, 512) for name in ("latent", "warp", "guided")}
show([images.read(DRAWINGS["skirt"]), reference.photo, *made.values()], height=256)

pairs, papers = results.read("pairs"), results.read("papers")
table(pairs, GEOMETRY + LOOK)

# %% [markdown]
# Read the two rows on the source first. They score the very photo that the sketch came from: as it
# is, and, for the first 12 pairs, cut out on white. Its shape is perfect, so its geometry is the
# *ceiling*. What is left is the parser's own error, from disagreeing with the dataset or from
# losing the background. Its clothes are a stranger's, so its colour, texture and face are what a
# method earns by ignoring the reference.
#
# ## Does it follow the sketch?
#
# Each result is parsed and sketched afresh, as if it were a photo. mIoU compares the regions. The
# symmetric **Chamfer distance** compares the strokes:
#
# $$\text{CD}(A, B) = \tfrac12 \Big( \operatorname*{mean}_{a \in A} \min_{b \in B} \|a - b\|
# + \operatorname*{mean}_{b \in B} \min_{a \in A} \|a - b\| \Big)$$
#
# $A$ and $B$ are the inked pixels of the two sketches. The first half punishes strokes that were
# ignored, and the second those that were invented. Watch what happens when a line that is 6 pixels
# out of place is buried in scribble.

# %%
source(metrics.chamfer)
wanted, moved, scribble = np.zeros((3, 40, 40), bool)
wanted[:, 10], moved[:, 16], scribble[:, 8:17:2] = True, True, True
print(f"moved: {metrics.chamfer(wanted, moved):.1f}")
print(f"scribbled: {metrics.chamfer(wanted, scribble):.1f}")

# %% [markdown]
# Clutter *lowers* the distance, since every stroke now has a neighbour. The paper meets this twice:
# in its Tables I and IV, methods with visible artefacts have a better Chamfer distance than its
# own.
#
# ## Does it wear the reference?
#
# The paper leaves this to voters. We measure colour as in chapter 6, and texture by a *variogram*:
#
# $$\gamma(d) = \operatorname*{mean}_{p} \|c(p) - c(p + d)\|, \qquad
# T = \operatorname*{mean}_{d} \Big| \log_2 \frac{1 + \gamma_{result}(d)}{1 + \gamma_{reference}(d)}
# \Big|$$
#
# $c(p)$ is the CIELAB colour at pixel $p$, and $d$ is one of 16 offsets: 1, 2, 4 or 8 pixels in
# four directions. Both pixels lie in the garment. So $\gamma$ says how fast the cloth changes, and
# $T = 1$ means that one cloth has about twice the other's contrast. The added 1 is a step too faint
# to see.

# %%
source(metrics.variogram)
stripes, dots = (images.read(SWATCHES[name]) for name in ("stripes", "dots"))
cloths = {
    "itself, moved": stripes[7:135, 7:135],
    "turned": np.rot90(stripes[:128, :128]).copy(),
    "dots": dots[:128, :128],
    "plain": np.full((128, 128, 3), stripes.mean((0, 1)), np.uint8),
}
show([stripes[:128, :128], *cloths.values()], height=80)
top = np.full((128, 128), Region.TOP, np.uint8)
for name, cloth in cloths.items():
    print(f"{name}: {metrics.texture_distance(cloth, top, stripes[:128, :128], top):.1f}")

# %% [markdown]
# Most street clothes are plain, and their contrast comes from folds and light, which we do not
# copy. So on the test photos even a stranger's clothes are not far behind the guided method in
# texture.
#
# **Face similarity** is the cosine $u \cdot v / (\|u\| \|v\|)$ between DINOv2's mean features $u$
# and $v$ of the two faces. DINOv2 was not trained to recognise people and finds all faces alike, so
# read that column against the stranger's row, and not against zero.
#
# ## Does it look real?
#
# No single picture can answer this, so we compare two *sets*, as a pretrained network sees them.
# **FID** fits a Gaussian to each set's Inception features, with means $\mu$ and covariances
# $\Sigma$:
#
# $$\text{FID} = \|\mu_r - \mu_g\|^2 + \operatorname{tr}\big(\Sigma_r + \Sigma_g
# - 2 (\Sigma_r \Sigma_g)^{1/2}\big)$$
#
# Here $r$ is the real set and $g$ the generated one. **KID** fits nothing. It asks whether pictures
# are more alike within the sets than between them, by the kernel $k(x, y) = (x \cdot y / D + 1)^3$
# on features of length $D$:
#
# $$\text{KID} = \operatorname{mean} k(r, r') + \operatorname{mean} k(g, g')
# - 2 \operatorname{mean} k(r, g)$$
#
# A prime marks another picture of the same set. Our **DINOv2 distance** is this formula on DINOv2's
# features. Now draw both sets from the *same* distribution, where the right answer is zero.

# %%
source(metrics.kernel_distance)
rng = np.random.default_rng(0)
for count in (10, 40, 160, 640):
    real, generated = rng.normal(size=(2, count, 64))
    fid, kid = metrics.frechet_distance(real, generated), metrics.kernel_distance(real, generated)
    print(f"{count:3} pictures each: FID {fid:5.1f}, KID {kid:5.2f}")

# %% [markdown]
# FID takes a small sample's accidents for real differences, so **FIDs from different numbers of
# pictures cannot be compared**. KID is noisy but centred on zero.
#
# The **Inception Score** uses no real photos at all:
#
# $$\text{IS} = \exp \operatorname*{mean}_x \sum_y p(y \mid x) \log \frac{p(y \mid x)}{p(y)}$$
#
# $p(y \mid x)$ is the classifier's belief that picture $x$ shows ImageNet class $y$, and $p(y)$ is
# its mean over the set. It counts, roughly, how many classes the set clearly shows. People are not
# an ImageNet class, so it mostly counts kinds of clothing.

# %%
sure = 50 * np.eye(5)
print(f"five clear classes: {metrics.inception_score(sure):.1f}")
print(f"one class five times: {metrics.inception_score(sure[[0] * 5]):.1f}")

table(pairs, ["FID", "KID", "DINOv2 distance", "IS"])

# %% [markdown]
# Our real set is 40 photos that were neither sketches nor references. Had it held the references, a
# method would gain just by copying their pixels. Even real photos score a large FID against so few,
# so do not set our FIDs against the paper's. Compare rows within one table.
#
# ## How sure are we?
#
# Other test photos would have given other figures. The **bootstrap** imitates that: draw as many
# pairs as we have from our own, with replacement, work out the figure again, and keep the middle
# 95% of a thousand such tries. Below, B is a little worse than A on nearly every pair, but pairs
# differ far more than the methods do.

# %%
source(intervals.resamples, intervals.bootstrap)
rng = np.random.default_rng(1)
a = rng.gamma(4, 1.5, 30)
b = a + rng.normal(0.4, 0.3, 30)
for name, errors in {"A": a, "B": b, "B minus A": b - a}.items():
    print("{}: {:.1f} to {:.1f}".format(name, *intervals.bootstrap(errors)))
curves({"A": a, "B": b}, "pair", "error")

# %% [markdown]
# The two intervals overlap, and yet the difference is certain. So our files also hold each row's
# *paired* difference from the first row. Use it before calling two rows equal.
#
# ## Table I: against trained rivals
#
# The paper turns four other systems to its task. We trained small versions of three, each for five
# minutes on one core. `s2h train` rebuilds them; see [training](../docs/training.md#baselines).
#
# - **pSp** is chapter 5's encoder with independent styles. It learns from real photos, by comparing
#   the generator's picture with the photo, and not sketch with sketch.
# - **e4e** encodes the *photo* that the sketch came from, so it cannot take a drawing.
# - **CoCosNet** has no latent code. It cuts the sketch and the reference into cells, and fills each
#   cell $u$ of the sketch with those cells $v$ of the reference that resemble it:
#
# $$r(u) = \sum_v \operatorname*{softmax}_v \Big( \frac{a(u) \cdot b(v)}{\tau} \Big) \, y(v)$$
#
# $a$ and $b$ are unit vectors that describe a cell's label, place and learned features, $y(v)$ is
# the reference's pixels, and $\tau$ is a temperature. A U-Net then cleans up the warp $r$. Labels
# and places are enough for a first warp, so we can watch an *untrained* network as $\tau$ falls
# from 1 to 0.01. It goes from an average of everything to a copy of the best cell.

# %%
source(CoCosNet.forward)
warps = []
for temperature in (1.0, 0.1, 0.01):
    with seeded(0):
        network = CoCosNet(CoCosNetConfig(temperature=temperature)).eval()
    warps.append(to_pictures(network.paint(layout, reference))[0])
show([images.read(DRAWINGS["skirt"]), reference.photo, *warps], height=192)

# %% [markdown]
# Here are all the methods on the same few pairs, with extracted sketches and with rough ones:
# black, wobbly, and with a tenth rubbed out. **Tuned** is the latent method after chapter 8.

# %%
baselines = results.read("baselines")
table(baselines, GEOMETRY[1:] + LOOK)
table(baselines, ["FID", "KID", "DINOv2 distance", "IS"])
table(papers["Sketch2Human, Table I"], ["Chamfer distance", "mIoU", "FID", "IS"])

# %% [markdown]
# We set out to beat every rival on geometry, colour and texture, and to halve the tuned method's
# errors. **That is met only in part.** On extracted sketches it holds for geometry and colour. In
# texture, CoCosNet is level and the tuned method is ahead, and on rough sketches CoCosNet is level
# in mIoU. Our shipped networks also trained for longer than the rivals did.
#
# As in the paper, CoCosNet follows the strokes far better than any encoder, since nothing has to
# pass through a code. Its face score shows the price: it scrambles faces. The plain warp follows
# the outline as well as the guided method, since both take it from the same layout. The two
# networks earn their place on Chamfer distance and texture: they turn strokes into folds.
#
# ## Ablations
#
# These too use only a few test pairs. First, the terms of chapter 5's Equation 1. Four encoders
# went on from one start, and saw the same 120 batches.

# %%
table(results.read("encoders"), GEOMETRY)
table(papers["Sketch2Human, Table IV"], ["mIoU", "Chamfer distance"])

# %% [markdown]
# **The paper's ordering does not appear.** LPIPS alone is the worst, and the others differ
# little. So short a run cannot show that a term is useless, only that it has not paid yet.
#
# Next are the tuning variants of Figure 12, from chapter 8, and the mixing cut, from chapter 6.

# %%
variants, columns = results.read("tuning-variants"), ["mIoU", "VGG style distance, garments"]
display(Markdown(f"{variants['pictures']} pictures\n\n{results.markdown(variants, columns)}"))
cuts = {
    f"cut {row['cut']}": {"mIoU": row["geometry"]["shape"], "colour": row["appearance"]["colour"]}
    for row in results.read("cuts")["cuts"][4:9]
}
Markdown(results.markdown(cuts, ["mIoU", "colour"]))

# %% [markdown]
# As the authors found, their full loss (`paper`) keeps the shape best of their five variants. But
# dice alone changes little here, and `single-image` has the best style distance while it wrecks the
# figure: one number is never enough. The cuts from 5 to 7 keep both parents, with a high mIoU and a
# low colour error. The paper has no such window, and tunes to make up for it.
#
# What do the strokes' colours buy? And what does each part of the guided method? After each table,
# we list the changes from its first row whose paired interval leaves out zero.


# %%
def clear_changes(figures):
    for name, row in figures.items():
        if isinstance(row, dict) and (gaps := row.get("minus the first row")):
            clear = [key for key in GEOMETRY + LOOK if gaps[key][0] * gaps[key][1] > 0]
            words = [f"{key} {'up' if gaps[key][0] > 0 else 'down'}" for key in clear]
            print(f"{name}: {', '.join(words) or 'nothing clear'}")


for name, columns in (("strokes", GEOMETRY), ("parts", GEOMETRY[1:] + LOOK)):
    table(results.read(name), columns)
    clear_changes(results.read(name))

# %% [markdown]
# The paper's Figure 7 turns down a diffusion model's faith in the sketch, to trade obedience for
# realism. Our `fidelity` does the like, but it changes only what is implausible, so we measure it
# on mannequins with a child's proportions. Watch the head shrink as it goes from 1 to 0.

# %%
novice = draw(render(Figure(Body(heads=4.5, novice=1.0)), (768, 384)))
read = model.layout(novice)
show([novice, *(model.generate(read, reference, fidelity=n, size=384) for n in (1, 0.6, 0.3, 0))])
table(results.read("fidelity"), ["silhouette IoU", "face width over height"])

# %% [markdown]
# ## Against the authors' own pictures
#
# The authors published no code, but their Figure 1 shows six results with their inputs. That is the
# one place where both systems can face the same judge. It is their showcase, which favours them,
# and our own reading of the drawings, which favours us. We keep closer to the strokes and the
# colours. They are closer in texture, and far ahead in realism, which none of these columns
# measures: their people look photographed, and ours illustrated.

# %%
table(results.read("figure-1"), GEOMETRY + LOOK)

# %% [markdown]
# The paper also compares itself, in pictures only, with systems that take other inputs (Section
# IV-A2). It derives all the inputs from the same photos.
#
# | Systems | Shape from | Look from | What the paper finds |
# |---|---|---|---|
# | PWS, NTED | a pose | a photo | The pose or the wearer changes, but not a hem or a hairstyle. |
# | Text2Human | a parsing map | text | Good shape, but it knows only five kinds of cloth. |
# | ControlNet | Canny edges | text | Good shape, but words are too coarse for a given print. |
#
# We ran none of them. `s2h evaluate --export` writes our test inputs for any such system, and
# `--images` scores what it gives back; see [evaluation](../docs/evaluation.md).
#
# ## Asking people
#
# Sketch2Human shows each participant a sketch, a reference and every method's result in random
# order, and asks four questions. ClothNet shows one picture for one second with its face blanked,
# asks whether it was real, and drops the first ten answers while the eye adjusts.

# %%
table(papers["Sketch2Human, Table II"], ["geometry", "appearance", "quality", "preference"])
table(papers["ClothNet, Table 3"], ["real rated generated", "generated rated real"])

# %% [markdown]
# `s2h study` runs both protocols. **Nobody has taken them on our pictures, so we have no votes to
# report.** Here is a vote on the three pictures from the top of the chapter. It needs a running
# kernel, and saves each answer as you give it.

# %% tags=["nbval-ignore-output"]
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
inputs = {"sketch": images.read(DRAWINGS["skirt"]), "reference": reference.photo}
for name, picture in (inputs | made).items():
    images.save(Image.fromarray(np.asarray(picture)), folder / name / "skirt.png")
systems = {name: folder / name for name in made}
vote = preference(folder / "vote", folder / "sketch", folder / "reference", systems)
Ballot(vote.folder, "you")

# %% [markdown]
# `tally(vote)` counts your answers. Why the random order? Here 60 scripted voters always click the
# leftmost picture. Shuffling spreads their laziness evenly over the methods.

# %%
lazy = preference(folder / "lazy", folder / "sketch", folder / "reference", systems)
for number in range(60):
    Sitting(lazy, f"script-{number}").answer(step=0, place=0)
Markdown(results.markdown(tally(lazy)["shares"], ["geometry"]))

# %% [markdown]
# ## What to look at: a gallery of failures
#
# Averages hide these. Each pair is a drawing and its result, made just now. We chose them to fail.

# %%
failures = [
    (Figure(pose=Pose(arms=(Arm(140, 170), Arm(60, 70)))), "latent", False),
    (SAMPLES["dress"], "latent", False),
    (Figure(pose=Pose(turn=90)), "guided", False),
    (Figure(Body(heads=3.6, novice=1.0)), "guided", True),
]
gallery = []
for figure, method, pencil in failures:
    drawing = draw(render(figure, (768, 384)), pencil)
    gallery += [drawing, model.generate(drawing, reference, method, size=512)]
show(gallery[:4], gallery[4:], height=320)

# %% [markdown]
# | Where | Method | What went wrong | Why |
# |---|---|---|---|
# | Top left | latent | The raised arm is gone. | A code holds only poses like those in training. |
# | Top right | latent | The print is one colour. | Our look code has no room for a print. |
# | Bottom left | guided | The face is not in profile. | A face is moved, and never turned. |
# | Bottom right | guided | Long hair became sleeves. | Pencil does not say which is which. |
#
# The first two are limits that the paper names in its Figure 13. Tuning, in chapter 8, answers the
# second. The last goes away if the hair is drawn in green, as in the fidelity sweep above.
# Silhouette IoU cannot see such a mistake, since hair and sleeves count alike.
#
# ## Where we depart from the paper
#
# - **Our baselines are small, and trained for minutes.** pSp and e4e are also told each photo's
#   code, to give them a chance in that time. The tables rank these versions, and not the published
#   systems. T2I-Adapter appears only as the paper's own figures.
# - **Other data, other judges.** We have 90 street photos, our own parser and sketcher, and
#   torchvision's Inception. The paper gives the details of its measures in a supplement that we did
#   not have, so [evaluation](../docs/evaluation.md#what-we-had-to-guess) lists our guesses.
# - **The judge is not independent.** The parser that scores a result also labelled the training
#   photos and cut out the reference. Silhouette IoU at least uses the dataset's own masks.
# - **Colour, texture and face measures are ours**, and a method that copies pixels suits them well.
#
# ## Exercises
#
# **1. An invented stroke.** A result has the drawn line exactly, and a second line of the same
# length 12 pixels away. Predict the Chamfer distance.

# %% tags=["exercise"]
distance = ...

one, two = np.zeros((2, 20, 20), bool)
one[:, 2] = two[:, 2] = two[:, 14] = True
check(distance, metrics.chamfer(one, two))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# distance = (0 + 12 / 2) / 2
# ```
#
# From the drawing to the result, every pixel is matched. On the way back, half of them are 12 away.
#
# </details>
#
# **2. FID in one dimension.** With a single feature, the covariances are just variances. Write FID
# with means and standard deviations (`ddof=1`).


# %% tags=["exercise"]
def my_fid(real, generated):
    return None


x, y = np.random.default_rng(0).normal([[0], [1]], [[1], [3]], (2, 50))
check(my_fid(x, y), metrics.frechet_distance(x[:, None], y[:, None]))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def my_fid(real, generated):
#     spread = real.std(ddof=1) - generated.std(ddof=1)
#     return (real.mean() - generated.mean()) ** 2 + spread**2
# ```
#
# The second term punishes too little variety as well as too much.
#
# </details>
#
# **3. How many voters?** Two in three people prefer your method. `intervals.wilson(hits, count)`
# gives the interval of such a share. Among 3, 6, 9, … voters, how many does it take to leave out
# one half?

# %% tags=["exercise"]
voters = ...

check(voters, 36)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# voters = next(3 * n for n in range(1, 99) if intervals.wilson(2 * n, 3 * n)[0] > 0.5)
# ```
#
# Asking one person 36 times would not do, since their answers are alike. `tally` therefore
# resamples the participants as well.
#
# </details>
#
# Next: [scaling up](12_scaling_up.ipynb).
