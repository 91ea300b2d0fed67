# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 3. The semantic branch
#
# **Can the generator tell us what it has painted?**
#
# Later chapters need to say things like "the sleeve should end here" or "compare the cloth of these
# two tops". Both need a region map of a *generated* picture. We could run the parser of chapter 1
# on every picture, but it is slow, and its clean-up steps pass no gradients.
#
# There is a better source. To paint a sleeve in one colour and an arm in another, the generator
# must already know which pixels are which. Sketch2Human adds a small *semantic branch* that reads
# this knowledge out (Section III-A1), so that one pass gives both a picture and its parsing:
# $G(w) = (I, P)$, for a code $w$. In this chapter you see how the branch is built, meet the two
# losses that compare region maps, and train a new branch on a frozen generator.

# %% tags=["setup"]
import copy

import torch
import torch.nn.functional as F
from torch import nn

from s2hlib.course import check, curves, diagram, show, source
from s2hlib.device import one_hot, to_pictures
from s2hlib.labels import REGION_COLOURS, STROKE_OF, Region, Stroke
from s2hlib.latent import on_white
from s2hlib.losses import cross_entropy, dice
from s2hlib.metrics import mean_iou
from s2hlib.stylegan.generator import Block, Generator
from s2hlib.stylegan.layers import ToImage, upsample
from s2hlib.training import Phase, adam, fit
from s2hlib.weights import Models

generator = Models(device="cpu").load(Generator, "generator")  # saved weights, frozen
config = generator.config

# %% [markdown]
# ## The result first
#
# The top row shows pictures from the saved weights. The middle row shows the region maps from the
# same pass, with no parser involved. The bottom row is dark wherever the branch is unsure. Expect
# doubt along every border, and across any garment that could be either of two kinds.

# %%
codes = generator.sample(6, truncation=0.8, seed=3)
people = generator(codes)
sureness = people.logits.softmax(1).amax(1, keepdim=True).expand(-1, 3, -1, -1)
maps = REGION_COLOURS[people.regions.numpy()]
show(on_white(people), maps, to_pictures(2 * sureness - 1), height=176)
print("picture", tuple(people.picture.shape), "logits", tuple(people.logits.shape))

# %% [markdown]
# ## A second output for each block
#
# Recall from [chapter 2](02_stylegan.ipynb) that each block adds a correction to the picture
# through toRGB. The branch is the same device with more channels: *toSeg* has one for each region
# in place of red, green and blue.
#
# $$S_l = \text{up}(S_{l-1}) + \text{toSeg}_l(x_l), \qquad
# p_{k,i} = \frac{\exp S_{k,i}}{\sum_j \exp S_{j,i}}.$$
#
# Here $x_l$ holds the features of block $l$, and "up" doubles the size. $S_l$ is a running sum of
# *logits*, which are scores that may have any size or sign. The softmax turns the last sum, $S$,
# into the probability $p_{k,i}$ that pixel $i$ shows region $k$, with $j$ running over all regions.
# The parsing map takes the likeliest region at each pixel.
#
# We enlarge logits and never labels, which obeys chapter 1's rule against averaging names. It also
# divides the work: a coarse block can vote "somewhere around here is a skirt", and a fine block can
# settle exactly where the hem runs.

# %%
diagram(
    {
        "code w": (0, 1), "[block]": (1, 1), "features": (2, 1), "[next block]": (3.1, 1),
        "[toRGB]": (3.1, 0), "picture": (4.2, 0),
        "[toSeg]": (3.1, 2), "logits": (4.2, 2), "[softmax]": (5.2, 2), "parsing": (5.2, 1),
    },
    "code w > [block] > features > [next block]",
    "features > [toRGB] > picture",
    "features > [toSeg] > logits > [softmax] > parsing",
)  # fmt: skip
source(Block, ToImage)

# %%
sums = [generator(codes[:1], blocks=count) for count in range(2, len(config.channels) + 1)]
enlarged = [F.interpolate(each.logits, config.size).argmax(1)[0] for each in sums]
show([REGION_COLOURS[regions.numpy()] for regions in enlarged], height=192)
heads = sum(p.numel() for name, p in generator.named_parameters() if "toseg" in name)
total = sum(p.numel() for p in generator.parameters())
print(f"the branch has {heads / total:.0%} of the generator's weights")

# %% [markdown]
# **What to look at.** This is the likeliest region after each block, from 8×4 on. Only the final
# sum has to be right, so early votes may look odd. See at which size the garments are settled, and
# what the last blocks still change.
#
# toSeg is a 1×1 convolution. For a given code, it is a *linear* function of one pixel's features,
# and cannot look at the neighbours or reason about shape. If so weak a reader can name the regions,
# the names must have been in the features already.
#
# ## Two ways to compare region maps
#
# Let $M_{k,i}$ be 1 if pixel $i$ truly shows region $k$, and 0 if not. There are $N$ pixels and $K$
# regions. *Cross-entropy* asks how surprised the prediction is by the truth, pixel by pixel:
#
# $$L_{ce} = -\frac{1}{N} \sum_i \sum_k M_{k,i} \log p_{k,i}.$$
#
# Every pixel has one vote, and that is its weakness. Most of a picture is background, and most of
# the rest is clothing. A model could forget that shoes exist and barely be punished. The *dice
# loss* gives each **region** one vote:
#
# $$L_{dice} = 1 - \frac{1}{K} \sum_k
# \frac{2 \sum_i p_{k,i} M_{k,i} + 1}{\sum_i p_{k,i} + \sum_i M_{k,i} + 1}.$$
#
# Each fraction is twice the overlap, divided by the two areas together. It is 1 for a perfect match
# and near 0 for none, however large the region. The added ones make a region that is rightly absent
# count as perfect, where it would otherwise be 0/0. These are the last two terms of the paper's
# Equation 1, each with weight 1, and dice returns in its Equation 2 with weight 30.

# %%
source(cross_entropy, dice)

# %% [markdown]
# Let us make the difference concrete, with a figure of three regions: background, a coat of 2,000
# pixels, and shoes of 100. Two confident predictions each get exactly 100 pixels wrong. One
# shortens the coat a little, and the other loses the shoes altogether.

# %%
truth = torch.zeros(1, 100, 100, dtype=torch.long)
truth[:, 20:60, 25:75], truth[:, 80:85, 40:60] = 1, 2
short_coat, no_shoes = truth.clone(), truth.clone()
short_coat[:, 58:60], no_shoes[:, 80:85] = 0, 0
for name, guess in (("short coat", short_coat), ("no shoes", no_shoes)):
    logits, masks = 12 * one_hot(guess, 3), one_hot(truth, 3)
    surprise, overlap = cross_entropy(logits, masks), dice(logits.softmax(1), masks)
    print(f"{name:>10}: cross-entropy {surprise:.2f}, dice {overlap:.2f}")

# %% [markdown]
# Cross-entropy cannot tell the two apart. Dice charges about a third, one whole region's vote, for
# the shoes. Why keep cross-entropy at all, then? When a prediction is confidently wrong, the
# softmax is flat and dice has almost no slope to follow. The logarithm in cross-entropy undoes that
# flatness, so it pulls hardest just there. Each covers the other's blind spot.
#
# To *report* quality we use neither, but the mean intersection over union (mIoU) of the final maps,
# which is also the paper's measure. Like dice, it counts each region once.
#
# ## A live run: read the regions out of a frozen generator
#
# This is the paper's recipe: sample codes, label their pictures, freeze the generator, and train
# only the branch. Where the paper asks an off-the-shelf parser for the labels, we save time and ask
# the shipped branch. Since the generator is frozen, its features never change, and we compute them
# once. A *hook* on a copy of the generator records what each toSeg receives. We work at 64×32, with
# 12 people to learn from and 6 to test on.

# %%
spy, seen = copy.deepcopy(generator), []
for block in spy.synthesis.values():
    block.toseg.register_forward_pre_hook(lambda layer, inputs: seen.append(inputs[0]))
small = spy(spy.sample(18, truncation=0.8, seed=5), blocks=5)
features, masks = seen[2:], one_hot(small.regions, len(Region))
print("features at", *(f"{x.shape[2]}×{x.shape[3]}" for x in features))

# %% [markdown]
# We train two readers with the same losses. The first is a new branch on the features of three
# blocks, summed as in the equation. It is even simpler than toSeg, for it has no style. The second
# is a control, which sees only each pixel's *colour*. Without a control we could not know whether
# the features help, or the task is merely easy.


# %%
def train_reader(inputs):
    """Fit a 1×1 convolution to each of `inputs`. Returns the test people's maps, and the losses."""
    torch.manual_seed(0)
    inputs = [(x - x.mean((0, 2, 3), True)) / x.std() for x in inputs]
    layers = nn.ModuleList(nn.Conv2d(x.shape[1], len(Region), 1) for x in inputs)

    def read(who):
        logits = layers[0](inputs[0][who])
        for layer, x in zip(layers[1:], inputs[1:], strict=True):
            logits = upsample(logits) + layer(x[who])
        return logits

    def loss(batch):
        logits, wanted = read(batch["who"]), masks[batch["who"]]
        return {"ce": cross_entropy(logits, wanted), "dice": dice(logits.softmax(1), wanted)}

    rate = 0.5 / inputs[-1].shape[1] ** 0.5  # fewer inputs need larger weights
    phase = Phase(adam(layers.parameters(), rate), loss)
    run = fit([phase], lambda: {"who": torch.randperm(12)[:4]}, range(60))
    losses = [sum(terms.values()).item() for terms in run]
    return read(slice(12, None)).argmax(1).numpy(), losses


by_features, feature_losses = train_reader(features)
by_colour, colour_losses = train_reader([small.picture])
wanted = small.regions[12:].numpy()
rows = (REGION_COLOURS[regions] for regions in (wanted, by_features, by_colour))
show(to_pictures(small.picture[12:]), *rows, height=128)
curves({"from features": feature_losses, "from colour": colour_losses}, y="cross-entropy + dice")
good, poor = (mean_iou(found, wanted, list(Region)[1:]) for found in (by_features, by_colour))
print("the branch's loss fell by more than half:", feature_losses[-1] < feature_losses[0] / 2)
print("on unseen people, its mIoU is over 1.5 times the control's:", good > 1.5 * poor)

# %% [markdown]
# **What to look at.** The rows are the unseen pictures, their labels, the new branch, and the
# control. Colour finds most of the silhouette and perhaps the skin, but dark hair, a dark coat and
# dark shoes are all one to it. The features separate them after a dozen examples. A region that
# none of the twelve happened to wear cannot be learned, so look for mistakes on hats and bags.
#
# Be careful about what this shows. Our generator was trained *together* with its branch, so its
# features were pushed to be readable, and our labels come from those same features. The paper
# relies on a stronger fact: a GAN that never saw a label learns such features as well, just because
# they help it to paint.
#
# ## Why it matters that gradients pass
#
# The branch turns a statement about shape into a gradient on the code. Here we ask for "less
# background", which is to say a larger person, and follow the slope back to each of the styles.

# %%
code = codes[:1].clone().requires_grad_()
person = generator(code)
person.logits.softmax(1)[:, Region.BACKGROUND].mean().backward()
curves(
    {"area of the background": code.grad[0].norm(dim=1)}, x="style, from 0", y="gradient's length"
)
print("the probabilities pass a gradient:", bool(code.grad.abs().sum() > 0))
print("the region map does:", person.regions.requires_grad)
print(
    "the generator's weights received one:", any(p.grad is not None for p in generator.parameters())
)

# %% [markdown]
# The curve shows which styles have a hold on the silhouette. Compare it with the cut of chapter 2.
# Two lessons will matter in [chapter 5](05_sketch_encoder.ipynb), where this gradient trains the
# sketch encoder. Losses must use the logits or the probabilities, since `argmax` has no slope. And
# *frozen* is not the same as `torch.no_grad()`: the weights stay fixed, but gradients still travel
# through them to whatever came before.
#
# ## Where we depart from the paper
#
# - **Trained together.** The paper adds its branch to a finished generator. Ours learns along with
#   the picture from the first step, with both losses above, and the regions are the generator's
#   strongest teacher of shape. The price is that our pictures look like shaded region maps, with
#   little detail that the regions do not explain.
# - **The layout of the branch** is our own reading. The paper leaves its architecture to
#   supplementary material, and we mirror toRGB.
# - **Eighteen regions**, where the paper has nine labels and the background. Ours can be merged
#   into theirs, as in the last exercise, but there are more ways to be wrong.
# - **Model-labelled targets.** As in the paper, the branch learns a parser's opinion of the photos,
#   mistakes included. Ours also sees mannequins, whose labels are exact.
#
# ## Exercises
#
# **1. Write dice.** For a single region, compute the loss from the soft prediction `p` and the mask
# `m`. Remember the added ones.

# %% tags=["exercise"]
p, m = torch.tensor([0.9, 0.6, 0.2, 0.0]), torch.tensor([1.0, 1.0, 0.0, 0.0])
mine = ...
check(mine, dice(p.view(1, 1, 2, 2), m.view(1, 1, 2, 2)))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# mine = 1 - (2 * (p * m).sum() + 1) / (p.sum() + m.sum() + 1)
# ```
#
# That is $1 - 4/4.7$. With real masks of thousands of pixels, the ones matter only for tiny or
# absent regions.
#
# </details>

# %% [markdown]
# **2. The slope of cross-entropy.** One pixel has three logits and is confidently wrong. Give the
# gradient of its cross-entropy with respect to the logits, from `probabilities` and `target` alone.
# Hint: the loss is $\log \sum_j \exp S_j - S_y$, where $y$ is the true region.

# %% tags=["exercise"]
scores = torch.tensor([8.0, 0.0, 0.0]).view(1, 3, 1, 1).requires_grad_()
target = torch.tensor([0.0, 1.0, 0.0]).view(1, 3, 1, 1)
probabilities = scores.softmax(1)
slope = ...
check(slope, torch.autograd.grad(cross_entropy(scores, target), scores)[0])

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# slope = probabilities - target
# ```
#
# It is about $(1, -1, 0)$, as large as it ever gets. Put `dice(scores.softmax(1), target)` in its
# place, and the slope is thousands of times smaller.
#
# </details>

# %% [markdown]
# **3. Speak the paper's language.** At one pixel, the branch gives 0.4 to arm, 0.35 to top and 0.25
# to dress. Which of the paper's labels is the likeliest there? Answer with a member of `Stroke`. Is
# it what `STROKE_OF` makes of the likeliest region?

# %% tags=["exercise"]
belief = torch.zeros(len(Region))
belief[[Region.ARM, Region.TOP, Region.DRESS]] = torch.tensor([0.4, 0.35, 0.25])
label = ...
check(label, Stroke(torch.bincount(torch.tensor(STROKE_OF), weights=belief).argmax().item()))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# label = Stroke.GARMENT
# ```
#
# Top and dress together have 0.6, although arm is the likeliest single region. When you have
# probabilities, merge them first and choose afterwards.
#
# </details>
