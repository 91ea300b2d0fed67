# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 1. People as data
#
# **What must happen to a street photo before a small network can learn from it?**
#
# In a raw photo, most of the variation has nothing to do with clothes. The person may be near or
# far, on the left or on the right, in front of a wall or of a crowd. A generator would have to
# learn all of that too. With little data and little time, we remove whatever we can compute, and
# leave the network only what we cannot.
#
# In this chapter a photo becomes a training example: a picture on white in a standard frame, with a
# name for every pixel. On the way you meet the three tools that every later chapter uses, which are
# region maps, frames and masked statistics, and you train a small parser.

# %% tags=["setup"]
import numpy as np
import torch
import torch.nn.functional as F

from s2hlib import Sketch2Human
from s2hlib.course import check, curves, diagram, show, source
from s2hlib.data import augment, ccp, people, skin
from s2hlib.data.mannequin import Figure, Outfit, Skirt, Sleeve, Top, random_mannequin, render
from s2hlib.device import one_hot, to_pictures, to_tensor
from s2hlib.frame import Frame, resize, resize_labels
from s2hlib.labels import REGION_COLOURS, SKIN, STROKE_COLOURS, STROKE_OF, Region, Stroke, name_of
from s2hlib.metrics import iou
from s2hlib.nets.unet import UNet, UNetConfig
from s2hlib.samples import SWATCHES
from s2hlib.statistics import paint, region_means
from s2hlib.training import Phase, adam, fit
from s2hlib.warps import jitter, warp

model = Sketch2Human.load(device="cpu")
mannequin = render(Figure(outfit=Outfit(Top(sleeve=Sleeve(0.7)), Skirt(), dress=False)))

# %% [markdown]
# ## The result first
#
# Our stand-in for a photo is a generated figure, placed off-centre before a plain backdrop. The
# shipped parser finds the person and names the regions, and `align` cuts both out. The first use of
# the parser downloads its backbone, DINOv2-small (88 MB).

# %% tags=["nbval-ignore-output"]
cloth = {"top": "darkred", "skirt": SWATCHES["tartan"]}
figure = np.asarray(model.generate(REGION_COLOURS[mannequin.regions], wear=cloth, size=384))
scene = np.pad(figure, ((70, 26), (230, 58), (0, 0)), constant_values=255)
photo = (scene * np.linspace((0.8, 0.88, 0.97), (0.9, 0.86, 0.8), 480)[:, None]).astype(np.uint8)
parsed = model.parser(photo)

# %%
picture, regions = people.align(photo, parsed, Frame.around(parsed), people.SIZES["bodies"])
show([photo, REGION_COLOURS[parsed], picture, REGION_COLOURS[regions]])
print(f"from {photo.shape} to a picture {picture.shape} and regions {regions.shape}")
diagram(
    {
        "photo": (0, 0), "[parser]": (1, 0), "regions": (2, 0), "[align]": (3, 0),
        "[augment]": (4, 0), "batch": (5, 0), "CCP's masks": (0, 1), "[partial labels]": (1.3, 1),
        "mannequins": (4, 1),
    },
    "photo > [parser] > regions > [align] > [augment] > batch",
    "CCP's masks > [partial labels] > [parser]",
    "mannequins > [augment]",
)  # fmt: skip

# %% [markdown]
# **What to look at.** The backdrop is gone, and the figure fills a standard frame. Check the names
# as well as the outline. Skirts are pink in these maps and dresses purple, and the parser can
# mistake one for the other.
#
# ## The photos
#
# We train on Clothing Co-Parsing (CCP; Yang, Luo and Lin, CVPR 2014), a set of about 2,100
# street-fashion photos. Its authors supply pixel masks for about half of them. We split the masked
# photos three ways: one part to learn from, one to make choices with, and one that is only ever
# used for final scores.
#
# The photos are not ours to publish, so the next cell has no stored output. It shows a few if you
# have the data, and no other cell depends on it.

# %% tags=["dataset", "nbval-skip"]
import os  # noqa: E402

from s2hlib.files import cache_folder  # noqa: E402

if os.environ.get("S2H_DATA") or (cache_folder() / "ccp").exists():
    numbers = ccp.SPLITS["train"][:4]
    masks = [skin.split_skin(ccp.clean(ccp.mask(number))) for number in numbers]
    palette = np.pad(REGION_COLOURS, ((0, len(skin.PARTIAL) - len(Region)), (0, 0)))
    show([ccp.photo(number) for number in numbers], [palette[mask] for mask in masks])
    print("Black pixels have a partial label: see below.")
else:
    print("CCP is not here. Run `s2h data` in a terminal, or set S2H_DATA to a local copy.")

# %%
print({split: len(numbers) for split, numbers in ccp.SPLITS.items()})

# %% [markdown]
# ## A name for every pixel
#
# Naming each pixel of a person is called *human parsing*. Three sets of names meet here, and it
# pays to keep them apart. CCP's is a shopper's vocabulary, which tells loafers from pumps but has a
# single word for all skin. The paper's nine labels are a draughtsman's, with a single word for all
# garments. Our 18 `Region`s lie between: two things get different regions if they would usually be
# made of different material, or need a different shape. Converting from fine to coarse is a table
# look-up.

# %%
print(f"CCP: {len(ccp.NAMES.split())} labels, ours: {len(Region)}, both with the background")
for stroke in list(Stroke)[1:-1]:
    print(f"{name_of(stroke):>10}:", *(name_of(r) for r in Region if STROKE_OF[r] == stroke))
show([REGION_COLOURS[mannequin.regions], STROKE_COLOURS[STROKE_OF[mannequin.regions]]])

# %% [markdown]
# A region map is stored as integers, but **the integers are names and must never be averaged**.
# Halfway between background (0) and skirt (12) lies 6, which means arm. An ordinary image resize
# therefore wraps every garment in a fringe of unrelated body parts. The right way is to split the
# map into one *mask* for each region, resize those, and let the largest share win:
#
# $$M_{k,i} = [y_i = k], \qquad y'_i = \arg\max_k \text{resize}(M_k)_i.$$
#
# Here $y_i$ is the region at pixel $i$, the bracket is 1 where its condition holds and 0 elsewhere,
# and $y'$ is the resized map. The stack $M$ is called the *one-hot* form, and it is how networks
# receive region maps.

# %%
source(resize_labels)
wrong, right = resize(mannequin.regions, (64, 32)), resize_labels(mannequin.regions, (64, 32))
show([REGION_COLOURS[small].repeat(4, 0).repeat(4, 1) for small in (wrong, right)], height=256)
for name, small in (("averaging the numbers", wrong), ("resizing the masks", right)):
    print(f"{name} invents regions:", not np.isin(small, mannequin.regions).all())

# %% [markdown]
# Masks also let us measure things region by region. The mean colour $c_k$ of region $k$ in a
# picture $I$, and the flat picture $\hat{I}$ painted from those means, are
#
# $$c_k = \frac{\sum_i M_{k,i} I_i}{\sum_i M_{k,i}}, \qquad \hat{I}_i = \sum_k M_{k,i} c_k.$$
#
# The first step forgets *where* things are and keeps how they look. The second puts a look onto any
# shape, and it need not be the shape that the look came from. This is the whole project in
# miniature, without a single learned weight.

# %%
source(region_means, paint)
pixels, masks = to_tensor(picture), one_hot(torch.as_tensor(regions)[None], len(Region))
flat = paint(region_means(pixels, masks), masks)
show([picture, *to_pictures(flat)])
unchanged = torch.allclose(region_means(flat, masks), region_means(pixels, masks), atol=0.01)
print("the flat picture has the same means:", unchanged)

# %% [markdown]
# ## One frame for everybody
#
# StyleGAN grows each picture from a learned constant, so it is at its best when heads and feet are
# always in about the same place. A `Frame` is a box twice as tall as it is wide. For a figure of
# height $h$ and width $b$, the box's height is
#
# $$H = \max(1.1 h, 2 \cdot 1.04 b).$$
#
# The first term leaves a margin of 5% above and below. The second takes over for a wide gown or
# spread arms, so that nothing is cropped. Sideways, the box is centred on the torso, because a box
# centred on the outline would shift the whole body whenever an arm was raised.
#
# A frame remembers the canvas that it came from. `crop` goes in and `paste` comes back out, which
# is why a generated picture lies exactly over your drawing, wherever on the page you drew.

# %%
source(Frame.around)
block = np.zeros((400, 600), np.uint8)
block[100:300, 420:480] = Region.DRESS  # 200 tall, 60 wide
frame = Frame.around(block)
back = frame.paste_labels(frame.crop_labels(block, (512, 256)))
print(frame)
print("there and back, the IoU is above 0.95:", iou(back > 0, block > 0) > 0.95)

# %% [markdown]
# ## Making few photos go far
#
# A network can memorise 1,700 people. So each time that a person is drawn for a batch, they are
# mirrored, leaned and bent a little, some garments are dyed, and sometimes the skin is darkened.
# The rule is that picture and map must stay in agreement: both get the *same* warp, with smooth
# sampling for the colours and nearest-pixel sampling for the names. Dyeing has a second purpose. If
# coats are always black in the data, a generator will tie colour to shape, and we want to set the
# two separately.
#
# No warp turns a coat into a ball gown, though. Street photos are mostly coats and bags, while
# people draw dresses and bare arms. The library fills that gap with *mannequins*, which are region
# maps drawn by a program. They are unlimited and their labels are exact, but they teach only shape.

# %%
torch.manual_seed(3)
copies = torch.as_tensor(regions)[None, ::2, ::2].expand(6, -1, -1)
bend = jitter(copies)
bent = warp(F.avg_pool2d(pixels, 2).expand(6, -1, -1, -1), bend).clamp(-1, 1)
dyed = augment.recoloured(bent, warp(copies, bend), share=0.8)
figures = [random_mannequin(np.random.default_rng(i), (128, 64), novice=0) for i in range(40)]
show(to_pictures(dyed), [REGION_COLOURS[each.regions] for each in figures[:6]], height=160)

# %% [markdown]
# ## Learning from labels that say too little
#
# We need faces, arms and legs, and CCP says only `skin`. Position settles most pixels, since skin
# near the floor is a leg. It cannot settle where a jaw ends, or a hand that rests on a thigh. A
# guess would teach the network our mistakes. Such pixels get a *partial label*, a set $A_i$ of
# allowed regions, and the loss asks only that the probability fall somewhere in that set:
#
# $$L = -\frac{1}{N} \sum_{i=1}^{N} \log \sum_{k \in A_i} p_{k,i}.$$
#
# $N$ is the number of pixels, and $p_{k,i}$ the predicted probability of region $k$ at pixel $i$.
# When the set has one member, this is ordinary cross-entropy. A network that knows nothing should
# pay $\log 18 \approx 2.89$ for a face, but only $\log(18/4) \approx 1.50$ for "any of the four
# kinds of skin".

# %%
ALLOWED = torch.as_tensor(skin.ALLOWED).float()  # one row for each label, with 1 where allowed


def partial_loss(logits, labels):
    belief = logits.softmax(1).permute(0, 2, 3, 1)
    return -((belief * ALLOWED[labels.long()]).sum(3) + 1e-6).log().mean()


for name, label in (("face", Region.FACE), ("any skin", skin.ANY_SKIN)):
    print(f"{name}: {partial_loss(torch.zeros(1, 18, 1, 1), torch.tensor([[[label]]])):.2f}")

# %% [markdown]
# ## A live run: train a parser
#
# We paint 32 mannequins in colours that change at every step, with one tone for all skin, and train
# a tiny U-Net to recover their regions. A U-Net shrinks the picture until it sees the whole figure,
# then enlarges it again with the help of its earlier, sharper layers. Half of each batch is
# labelled as CCP would do it, with plain `skin`. Eight more mannequins are kept back for the test.

# %%
maps = torch.as_tensor(np.stack([resize_labels(each.regions, (64, 32)) for each in figures]))


def dressed(maps):
    colours = 1.6 * torch.rand(len(maps), len(Region), 3) - 1
    tone = 0.6 * torch.rand(len(maps), 1, 1)
    colours[:, list(SKIN)] = torch.tensor([0.8, 0.4, 0.2]) - tone
    colours[:, Region.BACKGROUND] = 1
    return paint(colours, one_hot(maps, len(Region)))


def draw():
    chosen = maps[torch.randint(32, (6,))]
    vague = torch.isin(chosen, torch.tensor(SKIN)) & (torch.arange(6) < 3)[:, None, None]
    return {"pictures": dressed(chosen), "labels": chosen.masked_fill(vague, skin.ANY_SKIN)}


def loss(batch):
    return {"partial": partial_loss(student(batch["pictures"]), batch["labels"])}


torch.manual_seed(0)
student = UNet(UNetConfig(inputs=3, outputs=len(Region), widths=(16, 24, 32), height=64))
run = fit([Phase(adam(student.parameters(), 0.02), loss)], draw, range(100))
losses = [terms["partial"].item() for terms in run]

unseen, truth = dressed(maps[32:]), maps[32:].numpy()
found = student.eval()(unseen).argmax(1).numpy()
show(to_pictures(unseen), REGION_COLOURS[found], REGION_COLOURS[truth], height=128)
curves({"partial cross-entropy": losses})
print("the loss fell to under a third:", losses[-1] < losses[0] / 3)
print("silhouette IoU on unseen figures is above 0.8:", iou(found > 0, truth > 0) > 0.8)

# %% [markdown]
# **What to look at.** The rows are the input, the prediction and the truth. The silhouette is easy.
# Faces and legs have the same colour, so the network must tell them apart by place and shape.
# Garments are the hard part: whether a patch of cloth is a dress or a skirt depends on what happens
# far away, at the waist.
#
# Real photos are much harder than these, and 800 of them are too few to learn about cloth, hair and
# streets from nothing. The shipped parser therefore trains only a small head on top of DINOv2, a
# frozen network that was pretrained on many millions of pictures. It then labels all of CCP's
# training photos afresh, with or without a mask, and the tenth that it is least sure of is dropped.
# Every later network thus learns from **model-labelled** regions, and inherits the parser's
# mistakes. Its scores are under [results](../docs/results.md).
#
# ## Where we depart from the paper
#
# - **Data.** The paper's generator learned from SHHQ, with over a hundred times as many photos. CCP
#   is small enough to fetch and to train on, but it is narrow, with mostly slim adults in dark city
#   clothes. Dyeing and darkening widen its colours. They do not add the faces, ages and bodies that
#   it lacks.
# - **Parser.** The paper uses an off-the-shelf parser (Section III-A1). We train our own, so that
#   it speaks our regions.
# - **Mannequins** are our addition. They widen the range of shapes, and lend those shapes a
#   doll-like regularity.
#
# ## Exercises
#
# **1. Measure an outfit.** What share of the mannequin's *body*, leaving out the background, does
# the paper call `garment`? Use `STROKE_OF`, and no bare numbers for labels.

# %% tags=["exercise"]
areas = np.bincount(mannequin.regions.ravel(), minlength=len(Region))
share = ...
check(share, (areas[Region.TOP] + areas[Region.SKIRT]) / areas[1:].sum())

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# labels = STROKE_OF[mannequin.regions]
# share = (labels == Stroke.GARMENT).sum() / (labels != Stroke.PAPER).sum()
# ```
#
# Indexing a table with a whole map converts every pixel at once.
#
# </details>

# %% [markdown]
# **2. Predict a frame.** A figure with spread arms is 200 pixels tall and 150 wide. How tall is its
# frame? What does that do to the size of its face in the training picture?

# %% tags=["exercise"]
spread = np.zeros((400, 400), np.uint8)
spread[100:300, 125:275] = Region.DRESS
height = ...
check(height, Frame.around(spread).height)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# height = max(1.1 * 200, 2 * 1.04 * 150)
# ```
#
# The width decides, and gives 312 in place of 220. The figure, face and all, shrinks to about 70%
# of the usual size.
#
# </details>

# %% [markdown]
# **3. Count the doubt.** A pixel's label is `skin.JAW`, which allows face or torso-skin. A parser
# gives it 0.5 for face, 0.3 for torso-skin and 0.2 for hair. What is the loss? Would it change if
# the first two were 0.1 and 0.7?

# %% tags=["exercise"]
belief = np.zeros(len(Region))
belief[[Region.FACE, Region.TORSO_SKIN, Region.HAIR]] = 0.5, 0.3, 0.2
cost = ...
check(cost, -np.log(belief @ skin.ALLOWED[skin.JAW]))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# cost = -np.log(0.5 + 0.3)
# ```
#
# Only the sum counts, so it would not. The choice within the set is learned from other pixels,
# whose labels are sure.
#
# </details>
