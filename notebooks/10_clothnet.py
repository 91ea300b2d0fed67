# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 10. ClothNet
#
# **Can a model invent people in clothing with no drawing and no reference, and dress a body that we
# pose?**
#
# In 2017, Lassner, Pons-Moll and Gehler's *A Generative Model of People in
# Clothing* split that task in two. First invent *where* everything is, as a map of labels. Then
# paint the map. They call the map a **sketch**, and so does this chapter, though it has no lines.
#
# You need region maps from [chapter 1](01_people_as_data.ipynb). The painter is a relative of the
# renderer in [chapter 7](07_guided_rendering.ipynb).

# %% tags=["setup"]
import numpy as np
import torch
import torch.nn.functional as F

from s2hlib import ClothNet, Sketch2Human, synthetic
from s2hlib.clothnet import annotate, sketch
from s2hlib.clothnet.body import POSES, Body
from s2hlib.clothnet.fitting import fit_bodies
from s2hlib.clothnet.labels import LABEL_COLOURS, LABELS, PART_COLOURS, Part
from s2hlib.clothnet.portray import Portray, median_colours
from s2hlib.course import check, curves, diagram, show, source
from s2hlib.data.mannequin import STANCES, Figure, Outfit, Skirt, Trousers, render
from s2hlib.device import one_hot, seeded, to_pictures
from s2hlib.experiments.clothnet import measures
from s2hlib.fabric import from_swatch
from s2hlib.frame import Frame
from s2hlib.labels import GARMENTS, REGION_COLOURS, Region, name_of
from s2hlib.metrics import iou
from s2hlib.samples import SWATCHES
from s2hlib.training import Phase, adam, fit
from s2hlib.widgets import fitting_room

clothnet = ClothNet.load(device="cpu")


def coloured(logits):
    """Logits (B, 22, H, W) as pictures of the likeliest labels."""
    return LABEL_COLOURS[logits.max(1).indices.numpy()]


# %% [markdown]
# ## The result first
#
# Seeds 0 to 5, from saved weights. The top row is **ClothNet-full**, which is given nothing. The
# bottom row is **ClothNet-body**, which is given the body on its left.

# %%
people = [clothnet.sample(seed) for seed in range(6)]
body = POSES["hand-on-hip"]
dressed = [clothnet.sample(seed, body) for seed in range(6)]
show(
    [people[0].labels(), *(person.picture for person in people)],
    [PART_COLOURS[body.draw()], *(person.picture for person in dressed)],
)
diagram(
    {
        "body $Y$": (0, 0),
        "[Cond]": (1, 0),
        "$y$": (2, 0),
        "real sketch $x$": (0, 1),
        "[Enc]": (1, 1),
        "code $z$": (2, 1),
        "[Dec]": (3, 1),
        "new sketch": (4, 1),
        "colours": (5, 0),
        "[portray]": (5, 1),
        "picture": (6, 1),
    },
    "real sketch $x$ > [Enc] > code $z$ > [Dec] > new sketch > [portray] > picture",
    "body $Y$ > [Cond] > $y$ > [Dec]",
    "[Cond] > [Enc]",
    "colours > [portray]",
)

# %% [markdown]
# Why two steps? One body can wear a thousand outfits. A network that is trained to go straight from
# body to photo has to answer with one picture, and the safest is their average: a grey ghost. So
# the choice is given to a model that is good at chance and bad at detail, and the detail to a model
# that is the reverse. Enc is needed only in training.
#
# ## The data (Section 3)
#
# **Holes.** Label maps have pinholes, which a generative model would faithfully learn. To *close* a
# mask $M$ is to grow it by a disc $D$ and shrink it again, and the *blackhat* is what that adds:
#
# $$\text{holes} = \big((M \oplus D) \ominus D\big) \setminus M.$$
#
# Anything narrower than the disc's 7 pixels is filled. Watch the gap between the legs as it grows.

# %%
source(annotate.fill_holes)
regions = render(Figure()).regions
holed = regions.copy()
for y, x in np.random.default_rng(0).integers((100, 90), (380, 165), (50, 2)):
    holed[y : y + 4, x : x + 4] = Region.BACKGROUND
show(REGION_COLOURS[[holed, *(annotate.fill_holes(holed, kernel) for kernel in (3, 7, 25))]])

# %% [markdown]
# **Faces.** With one label for the whole face, a painter does not know where the eyes are, and
# paints none. So a matcher marks eyes, nose and lips. It proposes several faces, and we keep the
# one whose box $B$ best overlaps the face's pixels $P$. If even that one has
#
# $$\text{IoU} = |B \cap P| \,/\, |B \cup P| < 0.3,$$
#
# the photo is dropped. Here the matcher reads a rendered face, and then we push its answer aside.

# %%
model = Sketch2Human.load(device="cpu")
photo = synthetic.dressed(model, people[0], None, seed=0)
face, _ = annotate.find_face(*photo)
head = Frame.around_head(photo.regions)
marks = face.features(photo.regions.shape)
marked = np.where(marks[..., None] > 0, LABEL_COLOURS[marks], photo.picture)
show([head.cut(each, 255) for each in (photo.picture, marked)], height=130)
for shift in (0, 30):
    box = face._replace(x=face.x + shift).box(photo.regions.shape)
    print(f"moved by {shift} pixels, it passes:", iou(box, photo.regions == Region.FACE) > 0.3)

# %% [markdown]
# **Bodies.** Each photo also needs the naked body in it, drawn in six parts. The paper fits SMPL,
# which we may not ship. Ours is a flat skeleton that carries discs, with 21 parameters $\beta$ for
# pose and shape. Gradient descent lowers
#
# $$E(\beta) = E_{\text{body inside the person}} + E_{\text{skin on the body}}
# + E_{\text{sleeves and trousers near it}} + \lambda \lVert (\beta - \beta_0) / s \rVert^2,$$
#
# where $\beta_0$ is an ordinary body and $s$ is how far each parameter usually strays. The third
# term may move a limb but not thicken it, and no term pulls towards a skirt. That matters: if wide
# skirts gave wide legs, the model would read the outfit off the body, and never need its code.

# %%
outfits = [Outfit(skirt=None, trousers=Trousers(hem=4.4)), Outfit(skirt=Skirt(6.6, flare=1.2))]
drawn = [render(Figure(pose=STANCES["easy"], outfit=outfit)).regions for outfit in outfits]
sketches = np.stack([annotate.annotate(each) for each in drawn])
bodies = np.stack([placed.draw() for placed in fit_bodies(sketches)])
show(np.stack([LABEL_COLOURS[sketches], PART_COLOURS[bodies]], 1).reshape(4, 256, 128, 3))
print("the same legs under both:", iou(*(bodies >= Part.LEFT_LEG)) > 0.7)

# %% [markdown]
# ## The latent sketch module (Section 4.1)
#
# It is a *variational autoencoder*. The encoder turns a sketch $x$ into a small cloud of codes,
# $q(z \mid x) = \mathcal N(\mu, \sigma^2)$, and the decoder turns a code into a probability for
# each label at each pixel, $p(x \mid z)$. Training raises Equation 1:
#
# $$\mathbb E_{z \sim q}\big[\log p(x \mid z)\big]
# - \gamma \, D_{KL}\big(q(z \mid x) \,\Vert\, \mathcal N(0, I)\big).$$
#
# The first term is minus the cross-entropy: any code from the cloud should give the sketch back.
# The second is a fee, in nats, for a cloud that differs from plain noise, and $\gamma$ is its rate.
# It packs the clouds together, so that noise is likely to land in one. It has a closed form, and
# the draw is written so that a gradient can pass through it:
#
# $$D_{KL} = \tfrac12 \sum_d \big(\mu_d^2 + \sigma_d^2 - 1 - \log \sigma_d^2\big), \qquad
# z = \mu + \sigma \, \epsilon, \quad \epsilon \sim \mathcal N(0, I).$$

# %%
source(sketch.reparameterise, sketch.kl_divergence)
mean, log_variance = torch.tensor([[1.5]]), torch.tensor([[0.25]]).log()
with seeded(0):
    z = sketch.reparameterise(mean.expand(200_000, 1), log_variance)
q, p = torch.distributions.Normal(1.5, 0.5), torch.distributions.Normal(0.0, 1.0)
print(f"closed form: {sketch.kl_divergence(mean, log_variance):.2f} nats")
print(f"mean of log q(z) - log p(z) over draws: {(q.log_prob(z) - p.log_prob(z)).mean():.1f} nats")

# %% [markdown]
# ### A live run
#
# We train three tiny VAEs from random weights, on 48 mannequins at 32×16 pixels. They differ only
# in $\gamma$. The cross-entropy here is the mean over pixels.

# %%
rng = np.random.default_rng(0)
wardrobe = [Outfit(skirt=Skirt(*rng.uniform((4.5, 0), (7.5, 1.3)))) for _ in range(24)]
wardrobe += [Outfit(skirt=None, trousers=Trousers(rng.uniform(4.4, 7.5))) for _ in range(24)]
small = np.stack([render(Figure(outfit=each), (128, 64)).regions[2::4, 2::4] for each in wardrobe])
x = one_hot(torch.as_tensor(small), len(Region))


def train(rate):
    nn, size = torch.nn, x[0].numel()
    encoder = nn.Sequential(nn.Flatten(), nn.AvgPool1d(4), nn.Linear(size // 4, 4))
    decoder = nn.Sequential(
        nn.Linear(2, 16), nn.ReLU(), nn.Linear(16, size), nn.Unflatten(1, x.shape[1:])
    )

    def loss(batch):
        mean, log_variance = (0.2 * encoder(batch["x"] - x.mean(0))).chunk(2, 1)
        logits = decoder(sketch.reparameterise(mean, log_variance - 2))
        fee = rate * sketch.kl_divergence(mean, log_variance - 2)
        return {"cross-entropy": F.cross_entropy(logits, batch["x"]), "fee": fee}

    phase = Phase(adam([*encoder.parameters(), *decoder.parameters()], 0.03), loss)
    history = list(fit([phase], lambda: {"x": x[torch.randint(48, (12,))]}, range(200)))
    return decoder, [float(terms["fee"]) / rate for terms in history]


with seeded(0):
    runs = {rate: train(rate) for rate in (1e-4, 0.01, 1.0)}
    noise = torch.randn(12, 2)

curves({f"γ = {rate}": nats for rate, (_, nats) in runs.items()}, y="KL, in nats")
rows = [coloured(decoder(noise)).repeat(4, 1).repeat(4, 2) for decoder, _ in runs.values()]
show(*rows, height=128)
low, middle, high = (np.mean(nats[-20:]) for _, nats in runs.values())
print("a higher fee buys a shorter code:", low > middle > high)

# %% [markdown]
# ### What to look at
#
# Each row decodes the same twelve noise vectors. In the last the fee is so high that the code says
# nothing, and every sample is the average person. That is *posterior collapse*. In the first the
# code is nearly free, so the clouds drift far apart, and noise lands between them: look for
# garments that are part dress and part trousers. The middle row is the compromise.
#
# The shipped module keeps the fee low, for sharp sketches, and so has such gaps. We therefore fit a
# mixture of 24 Gaussians to where its codes really lie, and draw from that. Below, from saved
# weights, the paper's $\mathcal N(0, I)$ is above and the mixture is below.

# %%
latent = clothnet.latent
codes = torch.cat([clothnet.draw(seed, truncation=1.0)[0] for seed in range(90)])
with seeded(0):
    show(coloured(latent(torch.randn_like(codes[:9]))), coloured(latent(codes[:9])), height=160)

# %% [markdown]
# ### A walk (Figure 6)
#
# Which direction in the code changes the most? The paper first maps each number through the normal
# distribution's CDF, $u = \Phi(z)$, which spreads it evenly over $[0, 1]$ and tames outliers. With
# $v$ the first principal axis of the $u$, and $s$ their standard deviation along it, the walk is
#
# $$z_t = \Phi^{-1}(\bar u + t \, s \, v), \qquad -1 \le t \le 1.$$
#
# The paper uses the codes of its test photos. With no dataset at hand, we use the 90 drawn above.

# %%
source(measures.walk)
show(coloured(latent(measures.walk(codes)[0])), height=160)

# %% [markdown]
# ## The conditional sketch module (Section 4.2)
#
# A third network encodes the body, $y = \text{Cond}(Y)$, and the decoder gets both:
# $\bar x = \text{Dec}(y, z)$. The loss is still Equation 1, and the fee is charged on $z$ alone.
# Nothing tells $z$ to mean "outfit". But the pose comes free through $y$, so paying to send it
# through $z$ would be a waste. The encoder has to see the body to know what it may leave out, and
# so Cond's first layer is concatenated to its own.
#
# Each row below keeps one code, and each column one body.

# %%
source(sketch.SketchModule.encode)
shapes = [POSES[name] for name in ("standing", "akimbo", "walking", "waving")] + [Body(weight=1.0)]
silhouettes = np.stack([shape.draw() for shape in shapes])
parts = one_hot(torch.as_tensor(silhouettes), len(Part))
outfit_codes = [clothnet.draw(seed, conditional=True)[0].expand(5, -1) for seed in (0, 1)]
logits = [clothnet.conditional(z, parts) for z in outfit_codes]
show(PART_COLOURS[silhouettes], *map(coloured, logits), height=150)
covered = measures.coverage(logits[0].max(1).indices.numpy(), silhouettes)
print("the sketches cover nine tenths of the bodies:", covered > 0.9)

# %% [markdown]
# ## The portray module (Sections 4.3 and 5.3)
#
# A U-Net paints the sketch. To steer it, training also shows it each region's *median* colour in
# the photo that it has to rebuild:
#
# $$c_r = \operatorname{median}_{n \in r} I_n, \qquad \text{input} = \Big[M, \sum_r M_r c_r\Big].$$
#
# $I_n$ is the photo's pixel $n$, and $M_r$ is the mask of region $r$. A median ignores a strap or a
# sliver of backdrop that a mean would blend in. Afterwards we may put any colour in its place. Here
# is one sketch with no colours given, and then with three choices for its largest garment. With
# none, the network plays safe and paints grey, which is why `sample` draws colours from a palette.

# %%
source(Portray.paint)
garment = max(GARMENTS, key=lambda region: (people[0].sketch == region).sum())
wishes = [{}, *({name_of(garment): colour} for colour in ("#b02030", "#e0b040", "#305090"))]
painted = [clothnet.sample(0, colours=wish, palette=False) for wish in wishes]
show([person.picture for person in painted])
found = median_colours(np.array(painted[1].picture), painted[1].sketch)[garment]
print("its median is within 20 levels of the wish:", abs(found - (0xB0, 0x20, 0x30)).max() < 20)

# %% [markdown]
# ### One differentiable model (Section 4.4)
#
# Picking the likeliest label has no gradient. So the chain passes on
# $\text{hard} + (\text{soft} - \text{stop}(\text{soft}))$, where *stop* blocks gradients. Its value
# is the hard masks, and its gradient is that of the probabilities. A wish about the *picture* can
# then move the *code*. Let us ask for less ink around the knees, with no word about garments.

# %%
source(ClothNet.__call__)
z, colours = clothnet.draw(0)
z.requires_grad_()
steps = []


def ink(_):
    picture, _ = clothnet(z, None, colours)
    steps.append(picture.detach())
    return {"ink": (1 - picture[:, :, 150:200]).mean()}


amounts = [float(terms["ink"]) for terms in fit([Phase(adam([z], 0.1), ink)], dict, range(7))]
show(to_pictures(torch.cat(steps[::2])))
print("the gradient reached the code, and the ink fell:", amounts[-1] < amounts[0])

# %% [markdown]
# ## The fitting room
#
# It needs a running kernel. Raise an arm, add some weight, and try new outfits.

# %% tags=["nbval-ignore-output"]
fitting_room(clothnet)

# %% [markdown]
# ## Joining the two papers
#
# ClothNet invents the shape that Sketch2Human has to be given. A sample's borders are a semantic
# sketch, and its layout can go straight to the guided renderer, with real cloth. On a random
# background it is a training example whose labels cost nothing; `s2h dataset` writes any number.

# %%
person = dressed[1]
cloth = max(GARMENTS, key=lambda region: (person.sketch == region).sum())
guided = model.generate(person.layout(), wear={name_of(cloth): from_swatch(SWATCHES["floral"])})
example = synthetic.on_background(synthetic.portrayed(person), synthetic.clutter((256, 128), 0))
show([person.picture, person.drawing(), guided, example.picture, REGION_COLOURS[example.regions]])

# %% [markdown]
# That gives the paper a measure of realism (Section 5.4.1). Train a segmenter on synthetic people,
# test it on real ones, and see how much of its score survives. [The ClothNet
# page](../docs/clothnet.md#results) has that table and the others, with the commands that make
# them. `s2h evaluate clothnet-baselines` draws Figure 10, grey ghosts included.
#
# ## Where we depart from the paper
#
# | | ClothNet | Here | The cost |
# |---|---|---|---|
# | Data | 14,411 photos, labelled by people | 1,703, model-labelled | mistakes are learned |
# | Body | SMPL, fitted to joints | flat discs, fitted to labels | hidden arms are guesses |
# | Code | 512 numbers (32 in its code) | 64, or 32 with a body | smooth outlines |
# | $\gamma$ | 6.55 (7 in its code) | an eighth of that, in like units | gaps between codes |
# | Sampling | $\mathcal N(0, I)$ | a fitted mixture | rare outfits get rarer |
# | $y$ | one vector | Cond's maps, at every size | no single code for a pose |
# | Portray | two networks, with a critic | one, with no critic | plain cloth, soft faces |
#
# ## Exercises
#
# **1. The fee.** A code has 64 numbers. The encoder uses 10 of them, each with $\mu = 1$ and
# $\sigma = 0.1$, and leaves the rest at $\mu = 0$, $\sigma = 1$. How many nats does it pay?

# %% tags=["exercise"]
nats = ...

used = (torch.arange(64) < 10).float()[None]
check(nats, sketch.kl_divergence(used, used * np.log(0.1**2)), tolerance=0.05)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# nats = 10 * 0.5 * (1 + 0.01 - 1 - np.log(0.01))
# ```
#
# About 23. Unused numbers are free, so the fee decides how much a code holds, and its length is
# only a ceiling. That is why 512 numbers and 32 can both work.
#
# </details>
#
# **2. An easy accuracy.** A person fills 30% of our 2:1 frame. What accuracy does a model that
# always answers "background" get in the paper's square, which is twice as wide?

# %% tags=["exercise"]
accuracy = ...

truth = (np.arange(100) < 30).astype(np.uint8)
counts = measures.square_confusion(0 * truth, truth, len(LABELS))
check(accuracy, measures.table_row(counts)["accuracy"])

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# accuracy = 1 - 0.3 / 2
# ```
#
# So read Table 1's 0.95 against 0.85, and not against 0. Its F1 is averaged over labels, where an
# eye counts as much as the background, and is far harder to raise.
#
# </details>
#
# **3. Straight through.** Return a tensor with the value of `soft.round()` and the gradient of
# `soft`.


# %% tags=["exercise"]
def straight_through(soft):
    return None


def value_and_gradient(function):
    soft = torch.tensor([0.2, 0.7], requires_grad=True)
    if (result := function(soft)) is None:
        return None
    return torch.cat([result, *torch.autograd.grad(result.sum(), soft)])


check(value_and_gradient(straight_through), [0, 1, 1, 1])

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def straight_through(soft):
#     return soft.round() + (soft - soft.detach())
# ```
#
# The bracket is zero, but only its first half has a gradient. The painter sees the hard masks that
# it was trained on, and the decoder still learns which way to lean.
#
# </details>
#
# Next: [evaluation](11_evaluation.ipynb).
