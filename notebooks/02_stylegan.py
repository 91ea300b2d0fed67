# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 2. StyleGAN for whole bodies
#
# **How can one network keep a person's pose and their colours on separate controls?**
#
# The generator in the [primer](00b_primer.ipynb) took its code at the input, and everything after
# that was one tangle. StyleGAN starts from a learned constant, and feeds the code in from the side,
# once at *every layer*. Since each layer works at its own scale, we can give different layers
# different codes, and so take the coarse facts from one person and the fine ones from another. All
# of Sketch2Human rests on this.
#
# This chapter takes a StyleGAN2 generator apart, checks its central equation, and trains a tiny
# one. It ends with how ours was trained, which is not how the paper's was.

# %% tags=["setup"]
import torch
import torch.nn.functional as F

from s2hlib.course import check, curves, diagram, show, source
from s2hlib.device import to_pictures
from s2hlib.latent import on_white
from s2hlib.stylegan.generator import STYLEGAN_HUMAN, Generator, GeneratorConfig, Mapping
from s2hlib.stylegan.layers import StyledConv, activate
from s2hlib.stylegan.mixing import CUTS, mix
from s2hlib.training import Phase, adam, fit
from s2hlib.weights import Models

generator = Models(device="cpu").load(Generator, "generator")  # saved weights, frozen
config = generator.config

# %% [markdown]
# ## The result first
#
# Here are six people who do not exist, from the saved weights. They are soft and flat-coloured,
# with simple faces and no prints, as you would expect after about two hours on one CPU core.
# The architecture is that of StyleGAN-Human, with two blocks fewer and narrower layers.

# %%
codes = generator.sample(6, truncation=0.8, seed=0)
samples = generator(codes)
show(on_white(samples))
for name, each in (("ours", config), ("StyleGAN-Human", STYLEGAN_HUMAN)):
    print(f"{name}: {each.size} pixels, {each.styles} styles of {each.w_dim} numbers")
diagram(
    {
        "noise z": (0, 0), "[mapping]": (1, 0), "code w": (2.5, 0),
        "constant": (0, 1.2), "[4×2]": (1, 1.2), "[8×4]": (2, 1.2), "[…]": (3, 1.2),
        "[256×128]": (4, 1.2), "[toRGB, enlarge, add]": (2.5, 2.4), "picture": (4.2, 2.4),
    },
    "noise z > [mapping] > code w",
    "constant > [4×2] > [8×4] > […] > [256×128]",
    *(f"code w > [{b}] > [toRGB, enlarge, add]" for b in ("4×2", "8×4", "…", "256×128")),
    "[toRGB, enlarge, add] > picture",
)  # fmt: skip

# %% [markdown]
# ## From noise to a code
#
# Gaussian noise is a round cloud, and people are not. Some combinations, such as a ball gown with a
# baseball cap, hardly occur. If the noise steered the layers directly, they would have to do that
# bending as well as the painting. StyleGAN gives the bending to a small network of its own, the
# *mapping network* $f$:
#
# $$w = \bar{w} + \psi (f(z) - \bar{w}).$$
#
# Here $z$ is the noise and $w$ the code. The space of such codes is called $W$, and $\bar{w}$ is
# their average. With $\psi = 1$ the equation is just $w = f(z)$. A smaller $\psi$ is the
# *truncation trick*: it pulls every code towards the average, where the generator has had the most
# practice, and so trades variety for safety.

# %%
source(Mapping.forward)
z = torch.randn(1, config.z_dim, generator=torch.Generator().manual_seed(4))
truncated = torch.cat([generator.mapping(z, psi) for psi in (0, 0.5, 1, 2)])
away = (truncated - generator.mapping.w_avg).norm(dim=1)
print("distance from the average, relative to ψ = 1:", *(f"{d:.1f}" for d in away / away[2]))
show(on_white(generator(generator.broadcast(truncated))))

# %% [markdown]
# **What to look at.** On the left, at $\psi = 0$, is the average person, the same for every $z$.
# Then come 0.5, 1 and 2. The last exaggerates whatever makes this person different, and may leave
# the range that the generator knows.
#
# ## From a code to a layer: modulation
#
# How can a vector steer a convolution? Think of each input channel as a map of one kind of feature,
# such as "a hem runs here". The code turns each channel up or down. A learned affine layer computes
# the *style* $s$, with one number for each input channel, and the style scales the kernel:
#
# $$s = A w + b, \qquad K'_{oip} = s_i K_{oip}, \qquad
# K''_{oip} = \frac{K'_{oip}}{\sqrt{\sum_{i,p} (K'_{oip})^2 + \epsilon}}.$$
#
# $A$ and $b$ are the affine layer's weights and bias. $K$ is the kernel, in which $o$ counts output
# channels, $i$ input channels, and $p$ the nine positions of the 3×3 window. The tiny $\epsilon$
# prevents a division by zero. The second equation is *modulation*. The third, *demodulation*,
# rescales each output channel's filter to length one. Without it, a few large styles in a row would
# blow up the activations. With it, inputs that are independent and of unit variance give outputs of
# unit variance, whatever the style.
#
# Notice that a style has no position. It is the same across the whole picture, so it can say "more
# of this feature", but never "put this stripe here". A code can only call up patterns that the
# weights already know how to paint, which is why a reference's own print gets lost.

# %%
source(StyledConv.forward)

# %% [markdown]
# The code does not look like the equation. Read literally, the equation gives each person in a
# batch a kernel of their own, which is slow. But convolution is linear, so we may scale the *input*
# by $s$, apply the one shared kernel, and divide the *output*. Only a single large picture takes
# the literal way. Do not take that on trust:

# %%
torch.manual_seed(0)
layer = StyledConv(inputs=32, outputs=16, w_dim=8, size=(32, 32), up=False).requires_grad_(False)
x, w = torch.randn(1, 32, 32, 32), torch.randn(1, 8)

modulated = layer.weight * layer.affine(w).view(1, -1, 1, 1)
demodulated = modulated / (modulated.square().sum((1, 2, 3), keepdim=True) + 1e-8).sqrt()
literal = F.conv2d(x, demodulated, padding=1)
print("the layer equals the equation:", activate(literal).allclose(layer(x, w, "none"), atol=1e-4))
print(f"spread with demodulation: {literal[..., 1:-1, 1:-1].std():.1f}")
print("without it, over ten times that:", F.conv2d(x, modulated).std().item() > 10)

# %% [markdown]
# Two details remain. After the convolution, the layer adds a map of random *noise* with a learned
# strength. In a large GAN this supplies accidents, such as the lie of single hairs, so that the
# code need not. And the weights start at size 1 and are scaled down at each use. Adam takes steps
# of about the same size in every weight, so this *equalised learning rate* makes all layers change
# at the same relative speed. It is also why the learning rates below look so large.
#
# ## From layers to a picture
#
# The layers come in *blocks*, one for each resolution. A block doubles the size with one styled
# convolution and refines it with another. A 1×1 convolution called *toRGB* then turns its features
# into a correction to the picture so far:
#
# $$I_l = \text{up}(I_{l-1}) + \text{toRGB}_l(x_l).$$
#
# Here $x_l$ holds the features of block $l$, $I_l$ is the picture after it, and "up" doubles the
# size. Every block thus has a short path to the output, and so to the gradient. You can ignore
# `toseg` and `logits` until chapter 3. The only change that whole bodies demand is the constant's
# shape: it is 4×2, where a generator of faces has 4×4.

# %%
source(Generator.begin, Generator._added)
stages = [
    generator(codes[:1], blocks=count).picture for count in range(1, len(config.channels) + 1)
]
print(*(f"{stage.shape[2]}×{stage.shape[3]}" for stage in stages))
show([to_pictures(F.interpolate(stage, config.size))[0] for stage in stages], height=192)

# %% [markdown]
# **What to look at.** These are the running sums $I_l$. Only the last is meant to be seen, and the
# first few need not resemble a person: those blocks pass on their work as features. Find the block
# at which the colours arrive, and see how much is left for the later ones. They arrive abruptly
# because we set up the 64×32 block to carry them. In a GAN they tend to build up over several
# blocks.
#
# ## W+, and mixing
#
# `forward` takes a whole stack of codes, two for each block. Sampling fills the stack with copies
# of one $w$. If we let the rows differ, we get the larger space called $W+$, which can describe
# people whom no single $w$ does. The paper's encoder works there. It also allows *style mixing*,
# where the first rows come from one person and the rest from another.

# %%
cut = CUTS[config.styles].output
mixed = generator(mix(codes[:1], codes[1:5], cut))
parents = on_white(samples)
show([parents[0] * 0 + 255, *parents[1:5]], [parents[0], *on_white(mixed)], height=192)

# %% [markdown]
# The person on the left gives the early styles, and each person above gives the late ones. The
# lower row should keep one shape and change its colours. For StyleGAN-Human, the paper reports that
# styles 1–4 set the pose, 5–8 the type of clothing and the face, and 9–18 the colours (Section
# III-B). [Chapter 6](06_style_mixing.ipynb) measures ours.
#
# ## A live run: a generator as a decoder
#
# The quickest way to teach a generator is to give each picture a code and ask for that picture
# back:
#
# $$L = \frac{1}{n} \sum_{j=1}^{n} \lvert G(w_j) - I_j \rvert.$$
#
# The sum is over $n$ pictures $I_j$ with codes $w_j$, and the bars are the mean absolute difference
# over pixels, or *L1 loss*. We build a new generator of four blocks, and teach it the six people
# above at 32×16. Their codes are random and fixed, so all that distinguishes one person from
# another has to pass through modulation.

# %%
torch.manual_seed(0)
tiny = Generator(GeneratorConfig(channels=(24, 24, 16, 12), z_dim=16, w_dim=16))
targets, keys = F.avg_pool2d(samples.picture, 8), tiny.broadcast(torch.randn(6, 16))


def rebuild(batch):
    return {"l1": F.l1_loss(tiny(batch["codes"]).picture, batch["pictures"])}


phase = Phase(adam(tiny.synthesis.parameters(), 0.06), rebuild)
losses, film = [], []
for terms in fit([phase], lambda: {"codes": keys, "pictures": targets}, range(120)):
    losses.append(terms["l1"].item())
    if len(losses) in (15, 120):
        film.append(to_pictures(tiny(keys).picture))
between = torch.lerp(keys[0], keys[1], torch.linspace(0, 1, 6)[:, None, None])
show(*film, to_pictures(targets), to_pictures(tiny(between).picture), height=112)
curves({"L1": losses})
print("the loss fell to under a quarter:", losses[-1] < losses[0] / 4)
own, swapped = (F.l1_loss(tiny(k).picture, targets).item() for k in (keys, keys.roll(1, 0)))
print("a person's own code fits better than another's:", own < swapped)

# %% [markdown]
# **What to look at.** The rows are step 15, step 120, the targets, and a walk from the first code
# to the second. Blobs come first, then outlines and garments. The walk passes through codes that
# the network never saw. It changes smoothly, but nothing has asked its middle to look like a
# person. But six memorised people are not a generator: a random new code means nothing to it. For
# that, we need codes with a meaning, and a way to draw them.
#
# ## Where we depart from the paper
#
# StyleGAN-Human is a GAN, trained against a critic on about 230,000 photos. Nobody told its layers
# what to control. Their division of labour emerged, and that is why it is imperfect. **The shipped
# generator has the same layers, but met critics only in its last 20 minutes.** It is the run
# above, grown up, in four steps.
#
# 1. **Decode.** An image encoder computes each person's $w$. One half describes the region map, and
#    the other lists each region's colour and texture. The generator learns to rebuild photos from
#    these codes at 64×32, where steps are cheap. Early layers are given the right shape with a
#    stranger's look, and late layers the right look with a stranger's shape, so each learns to
#    ignore the foreign half. The cut between them varies from 5 to 7.
# 2. **Imitate.** A code never fixes an outline to the pixel, so at full size the safest copy of a
#    photo is a blur, as in the primer. Critics can cure that, given far more time. We change the
#    target: it becomes what the renderer of chapter 7 paints for the generator's *own* region map,
#    which always lines up, with the average of CCP's faces set in. This is `Teacher.lesson`.
# 3. **Polish.** The early layers and the codes are then frozen. The target gains shadows at each
#    region's rim, and two small critics compare the body with photos of plain clothes. That
#    sharpens outlines and hems. Faces are kept from the critics, who in so short a run twist them.
# 4. **Map.** The mapping network learns which codes are people. It is fitted as the decoder
#    of a VAE whose data are the codes. You know this loss from the primer, with the error weighted
#    separately for the two halves:

# %%
from s2hlib.stages.mapping import MappingStage  # noqa: E402
from s2hlib.stages.teacher import Teacher  # noqa: E402

source(Teacher.lesson, MappingStage.loss)

# %% [markdown]
# The gain is a generator that trains on a CPU, and comes with an encoder for photos. There are
# three costs. It is no more lifelike than its teacher. It cannot paint a print, since a few
# numbers for each region cannot describe one. And its clean split between shape and colour was
# *taught*, so it is no evidence that a GAN would find such a split by itself. The recipe is under
# [training](../docs/training.md), and the scores under [results](../docs/results.md).
#
# ## Exercises
#
# **1. Count the styles.** The first block is 4 pixels tall, and each further one doubles that. How
# many styles has a generator of 512×256 pictures? Why can it not simply reuse the paper's cut of 8
# "out of 18" as a fraction?

# %% tags=["exercise"]
styles = ...
check(styles, GeneratorConfig(channels=(8,) * 8).styles)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# styles = 2 * len([4, 8, 16, 32, 64, 128, 256, 512])
# ```
#
# There are 16. A smaller generator loses its *last* blocks, and the early ones keep their scale, so
# a cut belongs to a resolution and not to a fraction. Each generator's cut has to be measured.
#
# </details>

# %% [markdown]
# **2. Shout the style.** We multiply a layer's whole style by ten. By what factor does the size of
# its output change? Predict it from the equations.

# %% tags=["exercise"]
torch.manual_seed(0)
probe = StyledConv(8, 8, 4, (8, 8), up=False).requires_grad_(False)
inputs = torch.randn(1, 8, 8, 8), torch.randn(1, 4), "none"
quiet = probe(*inputs).norm()
probe.affine.weight *= 10
probe.affine.bias *= 10
factor = ...
check(factor, probe(*inputs).norm() / quiet)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# factor = 1
# ```
#
# Demodulation divides the ten out again. Only the *ratios* within a style matter. toRGB has no
# demodulation, since there the size is the colour.
#
# </details>

# %% [markdown]
# **3. Truncate only the shape.** Given full-strength codes, pull the first six styles halfway to
# the average and leave the others alone. This gives safe poses in bold colours.

# %% tags=["exercise"]
bold, average = generator.sample(2, seed=1), generator.mapping.w_avg
careful = ...
check(careful, mix(generator.sample(2, truncation=0.5, seed=1), bold, 6))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# careful = bold.clone()
# careful[:, :6] = average + 0.5 * (bold[:, :6] - average)
# ```
#
# The result lies in $W+$ but not in $W$, because its rows are no longer all the same.
#
# </details>
