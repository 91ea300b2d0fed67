# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 6. Style-mixing analysis
#
# **Can one code set the shape while another sets the look? And where exactly should one stop and
# the other begin?**
#
# We can now get a code from a sketch, and the image encoder gets one from a photo. Sketch2Human
# joins them in the simplest way there is: the first styles from one, the rest from the other
# (Section III-B). The paper picks three places to cut, and illustrates them in its Figure 2. Those
# numbers hold only for its own generator. In this chapter we measure every cut, which is what you
# would have to do for any new one.
#
# You need styles and $W+$ from [chapter 2](02_stylegan.ipynb), and the parsing that the generator
# gives from [chapter 3](03_semantic_branch.ipynb).

# %% tags=["setup"]
import numpy as np
import torch
import torch.nn.functional as F
from matplotlib.figure import Figure

from s2hlib import Sketch2Human, metrics
from s2hlib.course import check, diagram, plot, show, source
from s2hlib.device import seeded, to_pictures
from s2hlib.experiments.cuts import inheritance, likeness, texture_errors
from s2hlib.labels import Region
from s2hlib.latent import LatentMethod, on_white
from s2hlib.statistics import colour_cues
from s2hlib.stylegan.generator import Generator, GeneratorConfig
from s2hlib.stylegan.mixing import CUTS, Cuts, mix
from s2hlib.training import Phase, adam, fit
from s2hlib.widgets import explorer

model = Sketch2Human.load(device="cpu")
generator, cuts = model.latent.generator, model.latent.cuts
styles = generator.config.styles

# %% [markdown]
# ## The result first
#
# Each row runs from the *appearance parent* on the left to the *geometry parent* on the right.
# Between them are their children at our three cuts. All come from saved weights. The middle child
# should stand and be dressed like the person on the right, in the colours of the person on the
# left. A code has a colour for every region, even those that its owner does not wear, so a child's
# new garment can show one that you see in neither parent.

# %%
PAIRS = 4
geometry, appearance = generator.sample(2 * PAIRS, seed=0).chunk(2)
columns = [0, cuts.appearance, cuts.output, cuts.geometry, styles]
grid = [on_white(generator(mix(geometry[:2], appearance[:2], cut))) for cut in columns]
show(*np.stack(grid, 1), height=192)
print("cuts, from left to right:", columns)

# %% [markdown]
# ## The idea
#
# StyleGAN paints from coarse to fine, and each layer takes a style of its own. The early layers
# work on maps a few pixels tall, where one value stands for a large part of the body, so they are
# well placed to decide the pose. The late layers inherit a finished layout. With their small
# kernels they can hardly move an arm, but they can easily recolour it. So we feed the two groups
# from different people:
#
# $$w_{mix\,k}^{(i)} = \begin{cases} w_g^{(i)} & i \le k \\ w_a^{(i)} & i > k \end{cases}$$
#
# $w_g$ is the geometry code and $w_a$ the appearance code. The index $i$ counts styles from one, as
# the paper does, and $k$ is the *cut*: the number of styles that come from the geometry. In Python,
# which counts from zero, those are `w[:, :k]`. Cut 0 is the appearance parent, and the last cut is
# the geometry parent.

# %%
diagram(
    {
        "sketch": (0, 0),
        "[sketch encoder]": (1.1, 0),
        "styles 1 to k": (2.3, 0),
        "[coarse layers]": (3.5, 0),
        "photo": (0, 1),
        "[image encoder]": (1.1, 1),
        "the other styles": (2.3, 1),
        "[fine layers]": (3.5, 1),
        "person": (4.5, 1),
    },
    "sketch > [sketch encoder] > styles 1 to k > [coarse layers] > [fine layers] > person",
    "photo > [image encoder] > the other styles > [fine layers]",
)
source(mix, Cuts, LatentMethod.paint)

ones, zeros = torch.ones(1, styles, 1), torch.zeros(1, styles, 1)
print("1 marks a style from the geometry:", mix(ones, zeros, cuts.output).int().flatten().tolist())

# %% [markdown]
# ## Why three cuts?
#
# If shape and look lived in separate layers, one cut would do. In StyleGAN-Human they overlap: of
# its 18 styles, 1 to 4 set the pose and 9 to 18 the clothes' colour, but 5 to 8 carry both the kind
# of garment and its pattern. A cut there must give something up, and the paper makes use of each
# way of doing so.
#
# | Cut | The paper's name | Keeps | Loses |
# |---|---|---|---|
# | 6 | appearance-transferred | colour and print | the garment's exact shape |
# | 8 | the output | most of the shape, and colour | the print |
# | 10 | geometry-preserved | all of the shape, and colour | the print, entirely |
#
# The outer two are teachers. Equation 2 tunes the generator until its picture at cut 8 has the
# texture of cut 6 and the shape of cut 10. [Chapter 8](08_generator_tuning.ipynb) does that. It
# tells us what to look for: the **appearance cut** is the latest that still has all of the look,
# the **geometry cut** is the earliest that has all of the shape, and the **output cut** lies
# between.
#
# The numbers do not carry over to another depth. Each doubling of the picture adds two styles, so a
# style's number fixes the size of the map that it acts on, and not its share of the network.

# %%
for count, preset in CUTS.items():
    heights = [4 << cut // 2 for cut in vars(preset).values()]
    print(f"{count} styles: {preset}; the appearance takes over at heights {heights}")

# %% [markdown]
# ## Three measures
#
# A grid of pictures is easy to read wishfully. To do better, we compare each child $c$ with a
# parent $p$ in three ways.
#
# **Shape** is the mean intersection over union of their parsings:
#
# $$\text{mIoU} = \operatorname{mean}_r \frac{|c_r \cap p_r|}{|c_r \cup p_r|}$$
#
# $c_r$ and $p_r$ are the sets of pixels with region $r$, the bars count pixels, and the mean is
# over the regions that either person has. It is 1 for identical layouts. It is a harsh measure,
# since a skirt that has become a dress scores zero twice, whatever its outline.
#
# **Colour** is the CIE76 distance between the median colours of matching garments:
#
# $$\Delta E = \sqrt{(L_c - L_p)^2 + (a_c - a_p)^2 + (b_c - b_p)^2}$$
#
# $L$ is lightness from 0 to 100, $a$ runs from green to red and $b$ from blue to yellow. In this
# space equal distances look roughly equally different, and about 2 is just noticeable. Each garment
# is found by its owner's parsing, so the two people need not line up. If the parent lacks the
# garment, a stand-in is used, such as a top for a dress.
#
# **Texture** is the difference between the garments' contrasts:
#
# $$t = 2 + \frac{1}{1.5} \log\big(0.005 + \operatorname{mean} |Y - \bar Y|\big), \qquad
# \Delta t = |t_c - t_p|$$
#
# $Y$ is the grey level from −1 to 1, $\bar Y$ is its average over a 5×5 window, and the mean is
# over the garment, away from its borders. Subtracting the local average leaves only fine detail.
# The constants merely bring $t$ to about the range of a colour.
#
# Before trusting a measure, run it where you know the answer. Here, plain grey cloth is compared
# with stripes whose median is the same grey, and a block with the same block moved by half its
# length.

# %%
block, moved = np.zeros((2, 8, 8), np.uint8)
block[:4], moved[2:6] = Region.TOP, Region.TOP
print(f"mIoU of the blocks: {metrics.mean_iou(block, moved, [Region.TOP]):.2f}")

plain, striped = torch.zeros(2, 1, 3, 60, 60)
striped[:, :, 0::3], striped[:, :, 1::3] = -0.5, 0.5
everywhere = torch.cat([torch.zeros(1, 1, 60, 60), torch.ones(1, 1, 60, 60)], 1)
medians = [metrics.median_lab(to_pictures(x)[0], np.ones((60, 60), bool)) for x in (plain, striped)]
contrasts = [colour_cues(x, everywhere)[0, 1, 3] for x in (plain, striped)]
print(f"colour error: {np.linalg.norm(medians[0] - medians[1]):.1f}")
print("contrast: plain {:.1f}, striped {:.1f}".format(*contrasts))

# %% [markdown]
# Colour cannot tell the two cloths apart and texture can, which is why we need both. Texture has a
# blind spot of its own: it would not tell stripes from equally bold dots.
#
# ## Every cut
#
# Now we paint the children at every cut, and measure each against both parents. The generator's
# noise is fixed, so the code is the only thing that changes.

# %%
source(texture_errors, likeness, inheritance)

rows = inheritance(generator, geometry, appearance)
titles = {"shape": "shape: mIoU ↑", "colour": "colour: ΔE ↓", "texture": "texture: Δt ↓"}
figure = Figure(figsize=(9.5, 2.8))
for axes, (measure, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
    for parent in ("geometry", "appearance"):
        axes.plot([row[parent][measure] for row in rows], ".-", label=f"to the {parent} parent")
    for cut, dashes in zip(vars(cuts).values(), (":", "-", "--"), strict=True):
        axes.axvline(cut, color="grey", linestyle=dashes, linewidth=1)
    axes.set(title=title, xlabel="cut", xticks=range(0, styles + 1, 2))
figure.legend(*axes.get_legend_handles_labels(), loc="upper center", ncols=2, frameon=False)
figure.subplots_adjust(top=0.78, wspace=0.3)
plot(figure)

print("cut 0 is the appearance parent:", rows[0]["appearance"])
print("the last cut is the geometry parent:", rows[-1]["geometry"])
to_geometry, to_appearance = (rows[cuts.output][parent] for parent in ("geometry", "appearance"))
print(
    "at the output cut, shape follows the geometry:", to_geometry["shape"] > to_appearance["shape"]
)
print("and colour follows the appearance:", to_appearance["colour"] < to_geometry["colour"])

# %% [markdown]
# ## What to look at
#
# The grey lines are our three cuts: appearance (dotted), output (solid) and geometry (dashed).
#
# **Start at the ends.** There the child *is* one parent, so one curve is perfect, and the other
# shows how unlike two strangers are. That is the baseline for everything between. Strangers' mIoU
# is not zero, because everyone has a head at the top and feet at the bottom.
#
# **Find the two crossings.** The shape curves cross early, and the colour curves cross later.
# Between the crossings lies a window in which the child has one parent's shape and the other's
# colours. Without that window the method could not work. The dotted line should sit before the
# colour error to the appearance parent starts to climb, and the dashed one where mIoU to the
# geometry parent has levelled off.
#
# **Doubt the texture panel.** Our generator paints soft, flat-coloured clothes and no prints. Its
# strangers differ little in texture, so compare this panel's scale with the gap between plain and
# striped cloth above. What little it finds is faint shading, which may well follow the shape and
# not the look. On StyleGAN-Human, this is the panel that should separate cut 6 from cut 8.
#
# Four pairs keep this cell quick and its curves bumpy. Raise `PAIRS`, or run `s2h evaluate cuts`,
# which uses 32; see [results](../docs/results.md).
#
# ## A live run: our window was taught
#
# StyleGAN-Human's division of labour arose by itself, helped only by mixing random codes during
# training. Ours did not. Our generator is a decoder whose code has a shape half and a look half. In
# training, its early layers got the right shape with a *stranger's* look, and its late layers the
# right look with a stranger's shape, with the cut drawn at random from 5 to 7. The only way to
# rebuild the photo was for each group to ignore the foreign half. **So our curves are far steeper
# than you should expect of StyleGAN-Human, and they confirm the training; they are no discovery
# about GANs.**
#
# We can watch that happen in a toy. A "person" is a block of cloth with a length and a colour, and
# the code is those four numbers. We train the same tiny StyleGAN twice from random weights: once
# with the true code in every layer, and once with foreign halves around cut 3. Then we plot the
# share of each trait that comes from the geometry parent,
#
# $$s = \frac{d(c, a)}{d(c, a) + d(c, g)},$$
#
# where $d$ is the mean absolute difference in that trait, between the child $c$ and its appearance
# parent $a$ or geometry parent $g$.

# %%
TAUGHT_CUT = 3
tiny = GeneratorConfig(channels=(16, 16, 16), z_dim=4, w_dim=4, mapping_layers=1)


def draw():
    code = 2 * torch.rand(16, 4) - 1  # length, red, green, blue
    cloth = (8 + 5 * code[:, 0, None] - torch.arange(16)).clamp(0, 1)[:, None, :, None]
    colour = 0.5 * code[:, 1:, None, None] - 0.4
    return {"code": code, "pictures": (1 + cloth * (colour - 1)).expand(-1, -1, -1, 8)}


def trained(taught):
    with seeded(0):
        toy = Generator(tiny)

    def loss(batch):
        early = late = batch["code"]
        if taught:
            length, colour = batch["code"].split([1, 3], 1)
            early = torch.cat([length, colour.roll(1, 0)], 1)
            late = torch.cat([length.roll(1, 0), colour], 1)
        ws = mix(toy.broadcast(early), toy.broadcast(late), TAUGHT_CUT)
        return {"pixels": F.mse_loss(toy(ws).picture, batch["pictures"])}

    list(fit([Phase(adam(toy.synthesis.parameters(), 0.04, 0.8), loss)], draw, range(90)))
    return toy.requires_grad_(False)


def share(trait):
    """A trait at every cut, (cuts, B, ...), to the geometry parent's share at every cut."""
    to_a, to_g = ((trait - trait[end]).abs().flatten(1).mean(1) for end in (0, -1))
    return to_a / (to_a + to_g)


with seeded(1):
    codes = 2 * torch.rand(2, 32, 4) - 1
codes[:, 0] = torch.tensor([[0.9, 1, -1, -1], [-0.7, -1, 0, 1]])  # long and red, short and blue
figure, strips, windows = Figure(figsize=(6.5, 2.3)), [], {}
for axes, name in zip(figure.subplots(1, 2, sharey=True), ("plain", "taught"), strict=True):
    toy = trained(name == "taught")
    parents = [toy.broadcast(code) for code in codes]
    children = torch.stack([toy(mix(*parents, cut)).picture for cut in range(tiny.styles + 1)])
    length = share((children.mean(2) < 0.5).float().mean((2, 3)))
    colour = share(children[:, :, :, :2].mean((3, 4)))  # the top rows are always cloth
    axes.plot(torch.stack([length, colour], 1), ".-", label=["length", "colour"])
    axes.set(title=name, xlabel="cut")
    strips.append(to_pictures(F.pad(children[:, 0], (1, 1, 1, 1), value=1)))
    windows[name] = float((length - colour)[TAUGHT_CUT])
figure.axes[0].set_ylabel("share from the geometry")
axes.legend(frameon=False)
plot(figure)
show(*strips, height=90)
print("the taught generator separates length from colour at its cut:", windows["taught"] > 0.5)

# %% [markdown]
# The strips show one pair at every cut, from a short blue parent to a long red one, with the plain
# generator above and the taught one below. Even the plain generator hands over length before
# colour. Nobody asked it to: that is the coarse-to-fine architecture at work, and it is what the
# paper relies on. But its early layers use some colour too, since nothing forbids it, and the
# children in the middle are off in hue. In the taught one, length has changed hands by cut 3 while
# colour has barely begun to: look for the long block in the first parent's own blue. Change
# `TAUGHT_CUT`, and see how far the window can be moved.
#
# ## Explore
#
# The explorer needs a running kernel. Choose two parents and slide the cut: watch the hem settle
# first and the colours turn later. Then switch single layers, and look for the one that does most
# to the colour.

# %% tags=["nbval-ignore-output"]
explorer(model)

# %% [markdown]
# ## Where we depart from the paper
#
# - **Our generator has 14 styles and not 18**, so it has cuts of its own, kept in `CUTS` beside the
#   paper's.
# - **The separation is taught.** That makes mixing work with few photos and little training. The
#   cost is that the look can hold only what its half of the code describes, a few numbers for each
#   region.
# - **We measure the cuts.** The paper argues for its three from pictures and from StyleGAN-Human's
#   observations. The measures here are ours. They trust the generator's own parsing, and its
#   samples are easier parents than a drawing and a photo.
# - **The generator is not tuned.** The latent method stops at the output cut, which matches the
#   paper's Figure 2(f) and not its final results. [Chapter 7](07_guided_rendering.ipynb) gets real
#   prints another way.
#
# ## Exercises
#
# **1. Mix by hand.** Write `mix` with slices and `torch.cat`, for codes of shape (B, styles,
# w_dim).


# %% tags=["exercise"]
def my_mix(geometry, appearance, cut):
    return None


first, second = generator.sample(4, seed=1).chunk(2)
check(my_mix(first, second, cuts.output), mix(first, second, cuts.output))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def my_mix(geometry, appearance, cut):
#     return torch.cat([geometry[:, :cut], appearance[:, cut:]], 1)
# ```
#
# The paper's "layers 1 to 8" are `[:, :8]`. The library uses `torch.where` instead, so that each
# person in a batch can have a different cut.
#
# </details>
#
# **2. Choose a cut.** Below are made-up curves for a generator with 8 styles, for cuts 0 to 8. Find
# its geometry cut: the first at which the child has covered 95% of the way from a stranger's mIoU
# to a perfect one. Then see what that cut does to the colour.

# %% tags=["exercise"]
shape_to_geometry = np.array([0.30, 0.35, 0.55, 0.80, 0.93, 0.955, 0.98, 0.99, 1.0])
colour_to_appearance = np.array([0.0, 0.5, 0.8, 1.5, 4.0, 9.0, 17.0, 26.0, 30.0])
geometry_cut = ...

check(geometry_cut, 6)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# progress = (shape_to_geometry - shape_to_geometry[0]) / (1 - shape_to_geometry[0])
# geometry_cut = np.argmax(progress >= 0.95)
# ```
#
# Cut 5 has an mIoU above 0.95, but strangers get 0.30 for nothing. By cut 6 over half of the colour
# is gone, so this generator has no cut that is right on both counts: just the case that the paper's
# tuning is for.
#
# </details>
#
# **3. A longer hem.** A child is identical to its parent, with a top and a skirt of equal area,
# except that its skirt reaches twice as far down, over what was background. Predict the mIoU over
# these two regions.

# %% tags=["exercise"]
score = ...

short = np.repeat([Region.TOP, Region.SKIRT, Region.BACKGROUND], 10)
long = np.repeat([Region.TOP, Region.SKIRT, Region.SKIRT], 10)
check(score, metrics.mean_iou(long, short, [Region.TOP, Region.SKIRT]))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# score = (1 + 1 / 2) / 2
# ```
#
# The top scores 1 and the skirt one half. Each further region that matches would dilute the error,
# so a high mIoU can hide a very different hem: always look at the pictures too.
#
# </details>
#
# Next: [guided rendering](07_guided_rendering.ipynb), which needs no cut at all.
