# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 4. Sketch extraction
#
# **Nobody has drawn thousands of labelled sketches of people for us. Can we make them from
# pictures, and in a way that a gradient can pass through?**
#
# Sketch2Human learns to read sketches without ever training on one that a person drew. It makes its
# own, by turning pictures into lines and colouring each line by the part of the body that it
# belongs to (Section III-A1). This chapter builds that extractor twice: first from fixed rules, and
# then as a network that imitates the rules. Why the second is needed when the first already works
# is the main thing to take away.
#
# You need region maps from [chapter 1](01_people_as_data.ipynb), and the idea of a critic from the
# [primer](00b_primer.ipynb).

# %% tags=["setup"]
import numpy as np
import torch
import torch.nn.functional as F

from s2hlib import Sketch2Human, edges, metrics, sketching, strokes
from s2hlib.course import check, curves, diagram, show, source
from s2hlib.data.mannequin import Figure, random_mannequin, render
from s2hlib.data.sample_drawings import SAMPLES
from s2hlib.device import ink_on_paper, seeded, to_pictures, to_tensor
from s2hlib.fabric import from_swatch
from s2hlib.frame import Frame
from s2hlib.labels import REGION_COLOURS, STROKE_COLOURS, Region
from s2hlib.layout import Layout
from s2hlib.nets.critics import PatchCritic
from s2hlib.nets.pix2pixhd import Pix2PixHD, Pix2PixHDConfig
from s2hlib.samples import SWATCHES
from s2hlib.stages.sketcher import SketcherStage
from s2hlib.training import Phase, adam, fit

model = Sketch2Human.load(device="cpu")


def on_paper(ink):
    """Ink (H, W) in [0, 1], as a black-on-white picture."""
    return to_pictures(ink_on_paper(torch.as_tensor(ink).float()[None, None]))[0]


# %% [markdown]
# ## The result first
#
# From left to right: a picture, its regions, and its semantic sketch, all from saved weights. Our
# "photo" is a stand-in, painted by the renderer of [chapter 7](07_guided_rendering.ipynb), since
# the dataset's photos are not ours to print. The path of any full-body photo works in its place.
# The first run downloads the parser's backbone, DINOv2-small (88 MB).

# %% tags=["nbval-ignore-output"]
cloth = from_swatch(SWATCHES["leopard"])
clothes = {"top": cloth, "skirt": "#7f9fc4"}
regions, folds = render(SAMPLES["skirt"])
layout = Layout(regions, folds, Frame(0, 0, *regions.shape, regions.shape))
photo = np.array(model.generate(layout, wear=clothes, size=512))
show([photo, model.parse(photo), model.sketch(photo)], height=320)

# %% [markdown]
# The sketch keeps the outline, the hem and the neckline. It drops the colours, and should drop the
# print: any specks on the top are a leak. That division is the premise of the whole paper: **a
# sketch says where things are, and the reference says what they look like.** Any appearance that
# leaks into the training sketches is something that the encoder may learn to rely on, and that a
# user will never draw.

# %%
diagram(
    {
        "picture I": (0, 1),
        "[Sobel]": (1, 0),
        "[simplify]": (2, 0),
        "target lines": (3, 0),
        "[Pix2PixHD]": (1.5, 1),
        "sketch S": (3, 1),
        "[parser]": (1.5, 2),
        "parsing P": (3, 2),
        "[×]": (4, 1.5),
        "semantic\nsketch PS": (5, 1.5),
    },
    "picture I > [Sobel] > [simplify] > target lines",
    "picture I > [Pix2PixHD] > sketch S > [×] > semantic\nsketch PS",
    "picture I > [parser] > parsing P > [×]",
)

# %% [markdown]
# The top row runs only to train Pix2PixHD, whose sketch should match the target lines.
#
# ## Edges by rule
#
# An edge is a place where brightness changes quickly, so finding one means taking a derivative. The
# Sobel filter does that with a 3×3 kernel:
#
# $$K = \begin{pmatrix} -1 & 0 & 1 \\ -2 & 0 & 2 \\ -1 & 0 & 1 \end{pmatrix},
# \qquad g_x = K \star I, \quad g_y = K^\top \star I, \quad m = \sqrt{g_x^2 + g_y^2}.$$
#
# Here $I$ is the picture in grey, and $\star$ slides a kernel over it, multiplying and adding at
# each pixel. Each row of $K$ subtracts the left neighbour from the right one, and the three rows
# average that difference along the edge, which calms noise. So $g_x$ and $g_y$ are the slopes
# across and down, and $m$ is the edge's strength in whichever direction it runs. Try it on a
# picture that steps from 0 to 1.

# %%
kernel = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
step = torch.tensor([0.0, 0, 0, 1, 1, 1]).expand(1, 1, 3, 6)
gx, gy = (F.conv2d(step, k[None, None]).flatten() for k in (kernel, kernel.T))
print("across:", gx.tolist(), "down:", gy.tolist(), "strength:", torch.hypot(gx, gy).tolist())

# %% [markdown]
# The response is 1 + 2 + 1 on both sides of the step, and zero elsewhere. But a map of $m$ is not
# yet a drawing. A soft shadow gives a wide smear where a pen would leave one line, and woven cloth
# responds everywhere. The paper cleans this up with a pretrained sketch-simplification network. We
# use three rules:
#
# 1. **Keep the crest.** Canny's method keeps a pixel only where $m$ peaks across the edge, and
#    keeps a faint crest only if it connects to a strong one.
# 2. **Drop thickets.** Where lines crowd together they are probably a print, which is appearance.
# 3. **Drop crumbs.** Nobody would lift a pen for a mark that is a few pixels long.

# %%
source(edges.sobel, edges.simplify, edges.tidied)

# %% [markdown]
# Here are the picture, its edge strength, and what the rules leave. Look at the top: most spots are
# gone, and have taken some of the outline with them. Below it, a test card with one feature for
# each rule checks the same thing in numbers.

# %%
dx, dy = edges.sobel(photo)
strength = np.hypot(dx, dy).clip(0, 120) / 120
show([photo, on_paper(strength), on_paper(edges.simplify(dx, dy))], height=256)

card = np.full((64, 192, 3), 200, np.uint8)
card[:, :24] = 60  # one long edge
card[31:33, 63:65] = 60  # a crumb
card[:, 112:][:, np.arange(80) // 4 % 2 == 0] = 60  # a thicket of stripes
lines = edges.simplify(*edges.sobel(card))
for name, columns in {"edge": (16, 32), "crumb": (56, 72), "thicket": (130, 170)}.items():
    print(f"the {name} is drawn:", lines[:, slice(*columns)].any())

# %% [markdown]
# Rules have a price. A finely pleated skirt is a thicket too, and loses its pleats. A few large
# dots are no thicket, and get outlined as if they were pockets. A white shirt on a white background
# has no edge at all, and a print can swallow the edge beside it. This is why we always add the
# borders of the region map to the lines.
#
# ## From a sketch to a semantic sketch
#
# Lines alone are ambiguous. Two long strokes below the waist may be a bare leg or tight trousers.
# The paper therefore labels each stroke, by multiplying the sketch with the parsing map:
#
# $$PS_k(y, x) = P_k(y, x) \cdot S(y, x).$$
#
# $S(y, x)$ is the ink at a pixel, from 0 to 1. $P_k(y, x)$ is 1 if that pixel belongs to region
# $k$, and 0 otherwise. The result $PS$ has a channel for each region, holding just that region's
# strokes. The background's channel is left out.
#
# Follow one row of pixels through a top and then a skirt, with a faint fold in the skirt.

# %%
source(strokes.borders, strokes.semantic_sketch)

row = torch.tensor([[[0] + [Region.TOP] * 4 + [Region.SKIRT] * 5 + [0]]])
ink = torch.zeros(1, 1, 1, 11)
ink[..., 7] = 0.5
semantic = strokes.semantic_sketch(row, ink)
print("shape:", tuple(semantic.shape))
for region in (Region.TOP, Region.SKIRT):
    print(f"{region.name:5}", semantic[0, region - 1, 0].tolist())

# %% [markdown]
# A border is two pixels wide, one on each side. The waist thus appears in both channels, and each
# region gets a closed outline of its own. The fold appears only in the skirt's channel, at its own
# strength.
#
# That tensor is what the encoder reads. A person needs an ordinary image instead, in which a stroke
# has just one colour. `sketching.extract`, which made the first picture, writes that form. It uses
# the paper's nine labels, and at a shared border the worn thing wins over the bare one: a hem is
# drawn as garment, and not as leg.

# %%
source(sketching.extract)

# %% [markdown]
# ## Why teach a network what the rules already do?
#
# The [next chapter](05_sketch_encoder.ipynb) trains an encoder by a round trip: sketch to code,
# code to picture, picture back to sketch. The loss compares the two sketches, so its gradient has
# to travel backwards through the extractor. The Sobel filter would let it through, being a
# convolution. The rules would not. Each one is a yes-or-no decision, and a small change to the
# picture almost never changes a decision, so the derivative is zero almost everywhere.
#
# A network that imitates the rules gives *soft* ink, and can say how the picture should change to
# make a line a little darker. Compare the saved sketcher with the same sketcher followed by a
# threshold.

# %%
for name, finish in {"soft ink": lambda ink: ink, "rounded ink": torch.round}.items():
    patch = to_tensor(photo[192:256, 96:160]).requires_grad_()
    finish(model.sketcher(patch)).mean().backward()
    print(f"{name}: the picture gets a gradient:", bool(patch.grad.abs().sum() > 0))

# %% [markdown]
# Notice that the second case raised no error. It would train for hours and learn nothing from its
# sketch loss. Notice too that the sketcher is frozen, and still passes a gradient. Freezing stops a
# network's *weights* from changing; `no_grad`, `detach` and NumPy cut the path itself.
#
# The network is Pix2PixHD's global generator. It shrinks the picture, works on it with residual
# blocks, and enlarges it again. Instance normalisation rescales each feature by its spread within
# one picture, which helps it to treat dim and bright photos alike.

# %%
source(Pix2PixHD)

# %% [markdown]
# ## The sketcher's loss
#
# Ink is rare. A network that is graded only pixel by pixel can do well by leaving the page blank,
# and where it is unsure of a line's position, its safest answer is a grey smear. Pix2PixHD adds a
# critic, which sees the picture together with a sketch, and learns to score the true pair 1 and the
# network's pair 0. A smear is easy to tell from a line. The sketcher lowers
#
# $$L = \operatorname{mean}\,(D(I, \hat S) - 1)^2
# + \lambda_f \operatorname{mean}_l \operatorname{mean} |D_l(I, \hat S) - D_l(I, S)|
# - \lambda_p \operatorname{mean}\,[\,2 S \log \hat S + (1 - S) \log (1 - \hat S)\,].$$
#
# $S$ is the target from the rules, and $\hat S$ is the network's sketch of picture $I$. $D$ gives a
# score for each patch, and $D_l$ is the critic's feature map at layer $l$. The first term asks to
# be scored as real. The second, *feature matching*, asks to excite the critic's inner layers as the
# target does, a far steadier signal than one score. The third is a cross-entropy in which ink
# counts twice. The weights are $\lambda_f = 10$ and $\lambda_p = 20$. The full stage can add the
# perceptual distance that the next chapter explains.

# %%
source(SketcherStage.sketcher_loss, SketcherStage.critic_loss)

# %% [markdown]
# ## A live run
#
# We train a very small sketcher from random weights, with those three terms and one critic. Its
# pictures are crops of mannequins in random colours, and its targets come from the rules above. No
# saved weights take part. `fit` gets two phases, which take turns on each batch: the sketcher
# leaves its drawing in the batch, and the critic picks it up from there.

# %%
rng, pairs = np.random.default_rng(0), []
for _ in range(13):
    regions, folds = random_mannequin(rng, (256, 128), novice=0)
    colours = rng.integers(30, 220, (len(Region), 3))
    colours[Region.BACKGROUND] = 255
    picture = np.uint8(colours[regions] * (1 - 0.4 * folds[..., None]))
    target = torch.as_tensor(edges.simplify(*edges.sobel(picture)))
    pairs.append(torch.cat([to_tensor(picture)[0], target[None]]))
seen, unseen = torch.stack(pairs[:-1]), pairs[-1][None]

with seeded(0):
    student = Pix2PixHD(Pix2PixHDConfig(width=8, downsamplings=1, blocks=1))
    critic = PatchCritic(4, 8, 16)


def draw():
    top, left = int(torch.randint(256 - 48, ())), int(torch.randint(16, 64, ()))
    crops = seen[torch.randint(len(seen), (4,)), :, top : top + 48, left : left + 48]
    return {"pictures": crops[:, :3], "real": crops[:, 3:]}


def critique(batch, ink):
    return critic(torch.cat([batch["pictures"], 2 * ink - 1], 1))


def student_loss(batch):
    real, fake = batch["real"], student(batch["pictures"])
    batch["fake"] = fake.detach()
    (*ours, score), (*theirs, _) = critique(batch, fake), critique(batch, real)
    return {
        "gan": (score - 1).square().mean(),
        "matching": 10 * torch.stack(list(map(F.l1_loss, ours, theirs))).mean(),
        "pixels": 20 * F.binary_cross_entropy(fake, real, weight=1 + real),
    }


def critic_loss(batch):
    real, fake = (critique(batch, batch[key])[-1] for key in ("real", "fake"))
    return {"critic": (real - 1).square().mean() + fake.square().mean()}


phases = [
    Phase(adam(student.parameters(), 1e-2, 0.8), student_loss),
    Phase(adam(critic.parameters(), 1e-3, 0.5), critic_loss),
]
before = student(unseen[:, :3]).detach()[0, 0]
history = list(fit(phases, draw, range(80)))
after, target = student(unseen[:, :3]).detach()[0, 0], unseen[0, 3]

curves({name: [float(terms[name]) for terms in history] for name in history[0]})
show([to_pictures(unseen[:, :3])[0], *map(on_paper, (target, before, after))], height=256)
on_lines, elsewhere = (float(after[target == value].mean()) for value in (1, 0))
print("the target's lines get over three times as much ink as the rest:", on_lines > 3 * elsewhere)

# %% [markdown]
# ## What to look at
#
# The pictures are a figure that the student never saw, its target, and the student's sketch before
# and after training. It starts as a grey haze and ends with a dark outline, though the inner lines
# are still faint. It saw only small crops, yet it draws a whole figure, since a convolution applies
# the same rule everywhere.
#
# In the plot, the pixel term does most of the early work. Do not expect the GAN term to fall: it
# measures the student against a critic that is improving too. Look for places where the target has
# a gap and the student draws a line anyway. Whether an edge is a crumb depends on how far it
# continues, and so small a network cannot see that far.
#
# ## Sketches that people draw
#
# Extracted sketches are too good. Their lines are closed, steady and correctly labelled, and a
# model that has seen nothing else fails on the first real drawing. `strokes.simulate` spoils them
# on purpose, with wobble, gaps, doubled strokes and hatching, and takes away some or all of the
# labels. The layout model of chapter 7 trains on these. Below, one mannequin is drawn ever more
# carelessly.
#
# To say how far one sketch is from another, overlap is of little use: move a thin line by its own
# width, and the overlap is zero. The paper's Table I uses the symmetric Chamfer distance,
#
# $$CD(A, B) = \frac{1}{2} \Big( \frac{1}{|A|} \sum_{a \in A} \min_{b \in B} \|a - b\|
# + \frac{1}{|B|} \sum_{b \in B} \min_{a \in A} \|a - b\| \Big),$$
#
# where $A$ and $B$ are the two sets of inked pixels, $|A|$ counts a set, and $\|a - b\|$ is a
# distance in pixels. One half punishes strokes that are missing and the other strokes that are
# invented.

# %%
regions, folds = (torch.as_tensor(part)[None] for part in render(Figure()))
drawings = []
for settings in ((0.0, 1.0), (0.5, 1.0), (1.0, 0.5), (1.0, 0.0)):  # roughness, share labelled
    with seeded(1):
        drawings.append(strokes.simulate(regions, folds, *torch.tensor(settings).view(2, 1, 1, 1)))
show([REGION_COLOURS[regions[0]], *(STROKE_COLOURS[d[0]] for d in drawings)], height=256)

line = np.zeros((8, 8), bool)
line[:, 1] = True
moved = np.roll(line, 3, axis=1)
print(f"a line moved by 3: IoU {metrics.iou(line, moved)}, CD {metrics.chamfer(line, moved):.1f}")

# %% [markdown]
# ## Where we depart from the paper
#
# - **Three rules replace the simplification network.** They need no further weights and can be read
#   in a minute. They cannot join a broken contour as a learned simplifier can.
# - **Region borders always count as ink.** Outlines are then closed, even where two garments have
#   one colour. In return, a parser's mistake becomes a stroke.
# - **Our Pix2PixHD is small, and has an extra pixel term.** The paper retrains the original
#   unchanged, on SHHQ. Ours trains on CCP, and the pixel term gets it started within a CPU's
#   budget.
# - **The encoder's sketch has 17 channels**, one for each region, where the paper has nine labels.
#   A top and a skirt stay apart. Sketch files still use the paper's nine colours.
# - **The stroke simulator is our own.** The paper relies on its latent space to absorb rough
#   drawing.
#
# ## Exercises
#
# **1. A ramp.** A picture gets brighter by 3 with each pixel from left to right. Predict $g_x$ at a
# pixel in its middle, without running the filter.

# %% tags=["exercise"]
slope = ...

sobel = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
check(slope, (sobel * 3 * torch.arange(3)).sum())

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# slope = (1 + 2 + 1) * 2 * 3
# ```
#
# The neighbours are two pixels apart and the rows' weights add up to 4, so Sobel reports eight
# times the true slope. Its thresholds have to be read in those units.
#
# </details>
#
# **2. Label the strokes.** Write $PS = P \cdot S$ yourself, for `regions` (B, H, W) and `ink` (B,
# 1, H, W). Use `F.one_hot`, which puts its new axis last, and leave out the background.


# %% tags=["exercise"]
def label_strokes(regions, ink):
    return None


figure = torch.as_tensor(render(Figure(), (64, 32)).regions)[None]
outline = strokes.borders(figure)[:, None].float()
check(label_strokes(figure, outline), strokes.semantic_sketch(figure, outline))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def label_strokes(regions, ink):
#     return F.one_hot(regions.long(), len(Region)).permute(0, 3, 1, 2)[:, 1:] * ink
# ```
#
# The ink's single channel broadcasts over the 17 masks. Multiplying by the region *numbers* would
# be wrong: it would make a skirt twelve times a hat.
#
# </details>
#
# **3. A stray stroke.** Sketch $A$ is one upright line. Sketch $B$ is the same line, and a second
# one of the same length 8 pixels to its right. Predict their Chamfer distance.

# %% tags=["exercise"]
distance = ...

one, two = np.zeros((2, 16, 16), bool)
one[:, 2] = two[:, 2] = two[:, 10] = True
check(distance, metrics.chamfer(one, two))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# distance = (0 + (0 + 8) / 2) / 2
# ```
#
# All of $A$ lies on $B$, so that direction gives 0; half of $B$ is 8 away, so the other gives 4. A
# one-way distance would have called a page of scribbles a perfect match.
#
# </details>
#
# Next: [training the sketch encoder](05_sketch_encoder.ipynb), which uses these sketches both as
# its input and in its loss.
