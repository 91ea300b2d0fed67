# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 5. Training the sketch encoder
#
# **The generator turns a code into a person. Given only a sketch, can we find the code?**
#
# Running a generator backwards is called *inversion*. One could search for the code by gradient
# descent, afresh for each drawing, but that takes hundreds of passes through the generator.
# Sketch2Human trains an encoder instead, which answers in one pass (Section III-A). Its loss,
# Equation 1, has five terms. We take them one at a time, see what each can and cannot notice, and
# then train with them.
#
# You need $W+$ from [chapter 2](02_stylegan.ipynb), the semantic branch from [chapter
# 3](03_semantic_branch.ipynb), and semantic sketches from [chapter 4](04_sketch_extraction.ipynb).

# %% tags=["setup"]
import torch
import torch.nn.functional as F
from PIL import Image

from s2hlib import Sketch2Human, losses
from s2hlib.course import check, curves, diagram, show, source
from s2hlib.device import ink_on_paper, one_hot, seeded
from s2hlib.inversion import EncoderWeights, embed, encoder_loss
from s2hlib.labels import REGION_COLOURS
from s2hlib.latent import on_white
from s2hlib.nets.critics import latent_critic
from s2hlib.nets.encoder import Encoder, EncoderConfig
from s2hlib.samples import DRAWINGS
from s2hlib.strokes import semantic_sketch
from s2hlib.training import Phase, adam, fit
from s2hlib.weights import read_card

model = Sketch2Human.load(device="cpu")
generator, sketcher = model.latent.generator, model.sketcher

# %% [markdown]
# ## The result first
#
# Each drawing is followed by the parsing and the picture of the code that the saved encoder finds
# for it. Judge the outline and the kind of garment. Ignore the colours: a sketch says nothing about
# them, and the [next chapter](06_style_mixing.ipynb) replaces them with a reference's.

# %%
row = []
for name in ("dress", "trousers"):
    found = generator(model.latent.geometry(model.layout(DRAWINGS[name])))
    with Image.open(DRAWINGS[name]) as drawing:
        row += [drawing.copy(), REGION_COLOURS[found.regions[0]], on_white(found)[0]]
show(row)

# %% [markdown]
# ## Training data for free
#
# To train an encoder we need sketches whose codes are known. No photo comes with a code, but every
# generated person does. So the paper samples a code $w_g$, where $g$ stands for geometry, and lets
# the generator paint its picture $I_g$ and parsing $P_g$. The sketcher turns the picture into lines
# $S_g$, and parsing times lines is the semantic sketch $PS_g$. The encoder sees only that, and
# guesses $\hat w_g$. A hat always marks something made from the guess.
#
# The supply is endless, and every example has an answer that the generator can paint. A real photo
# may have none, and an encoder that strains to match it finds odd codes, which fall apart when they
# are mixed.

# %%
diagram(
    {
        "code w": (0, 0),
        "[generator]": (1, 0),
        "picture I\nparsing P": (2, 0),
        "[sketcher]": (3, 0),
        "sketch S": (4, 0),
        "PS = P × S": (4, 1),
        "[encoder]": (0, 1),
        "guess ŵ": (0, 2),
        "[same generator]": (1.1, 2),
        "new I\nnew P": (2.1, 2),
        "[same sketcher]": (3.05, 2),
        "new S": (4, 2),
    },
    "code w > [generator] > picture I\nparsing P > [sketcher] > sketch S > PS = P × S",
    "PS = P × S > [encoder] > guess ŵ > [same generator] > new I\nnew P > [same sketcher] > new S",
)

# %% [markdown]
# The loss compares the bottom row with the top one in three places: codes, parsings and sketches.
# It never compares the pictures, for that would punish the encoder for not knowing the colour of a
# shirt. Of the networks drawn here, only the encoder learns. Here are four examples.

# %%
w = generator.sample(4, seed=5)
people = generator(w)
regions, sketch = people.regions, sketcher(people.picture)
semantic = semantic_sketch(regions, sketch)

drawn = torch.einsum("bkhw,kc->bhwc", semantic, 255.0 - torch.tensor(REGION_COLOURS[1:]))
show([*on_white(people), *(255 - drawn).byte().numpy()], height=192)
print("semantic sketches:", tuple(semantic.shape), "codes:", tuple(w.shape))

# %% [markdown]
# ## The encoder
#
# The architecture is that of *Encoder4Editing* (e4e). A trunk halves the sketch again and again. A
# *feature pyramid* then passes what the coarse maps know back to the finer ones. The first styles,
# which act on the generator's smallest maps, read the coarsest level; later styles read finer
# levels.
#
# e4e predicts one base code for all layers, and an offset for each. Its predecessor pSp predicts
# each style independently, which fits more closely but strays further from the codes that the
# generator was trained on. In both, the output is added to the average code, so an untrained
# encoder starts near an ordinary person and not at noise.

# %%
source(embed, Encoder)

# %% [markdown]
# ## Equation 1
#
# $$L_{encoder} = \lambda_1 L_{adv_w}(\hat w_g) + \lambda_2 L_{l_2}(w_g, \hat w_g)
# + \lambda_3 L_{lpips}(S_g, \hat S_g)
# + \lambda_4 L_{ce}(P_g, \hat P_g) + \lambda_5 L_{dice}(P_g, \hat P_g)$$
#
# The weights $\lambda_1$ to $\lambda_5$ are 0.1, 10, 2, 1 and 1. The first two terms keep the code
# plausible, the third puts the lines in the right places, and the last two give each area the right
# label.
#
# ### Terms 1 and 2: a plausible code, and the right one
#
# $$L_{adv_w} = \operatorname{mean}_i \log(1 + e^{-D(\hat w_i)}), \qquad
# L_{l_2} = \operatorname{mean}_{i,j} (w_{ij} - \hat w_{ij})^2$$
#
# $\hat w_i$ is the guess's $i$-th style vector, and $j$ counts the numbers within it. $D$ is a
# small critic that is trained alongside, to give high scores to sampled styles and low ones to the
# encoder's. The function $\log(1 + e^x)$ is called softplus. The term is $\log 2$ when the critic
# is undecided, grows steadily when it is sure of a fake, and fades when it is fooled. It never asks
# whether this is the *right* person, only whether it could be one.
#
# The $l_2$ term does ask, and is cheap, since nothing has to be painted. But it counts every
# direction in the code alike, while the generator does not: one small error moves an arm, and a
# large one elsewhere changes nothing visible. It also charges for colours, which cannot be known,
# so its best answer for them is the average.

# %%
for score in (-3.0, 0.0, 3.0):
    print(f"critic's score {score:+}: adversarial term {F.softplus(torch.tensor(-score)):.2f}")
print(f"every number off by 0.1: l2 term {F.mse_loss(w + 0.1, w):.3f}")

# %% [markdown]
# ### Term 3: the lines
#
# $$L_{lpips} = \sum_l \operatorname{mean}_{y,x} \sum_c
# a_{lc} \big( \phi_{lc}(S_g)_{yx} - \phi_{lc}(\hat S_g)_{yx} \big)^2$$
#
# $\phi_{lc}$ is channel $c$ at stage $l$ of a frozen VGG-16 image classifier, with each position's
# features scaled to unit length, and $y, x$ runs over positions. The weights $a_{lc}$ were fitted
# by LPIPS's authors to people's judgements of similarity.
#
# Why not subtract pixels? Once two thin lines stop overlapping, a pixel loss is the same however
# far apart they are. Worse, drawing no line at all costs half as much as drawing it slightly off. A
# deep feature responds to a line anywhere in its neighbourhood, so it can tell a near miss from a
# wide one.
#
# The next cell needs VGG-16. Unless `s2h data` has fetched it, its first run downloads about 550
# MB.

# %% tags=["nbval-ignore-output"]
perceptual = losses.Perceptual()

# %%
source(losses.Perceptual.against)


def page(column=None):
    ink = torch.zeros(1, 1, 32, 64)
    if column is not None:
        ink[..., column : column + 2] = 1
    return ink_on_paper(ink)


attempts = {"the same": page(16), "4 pixels off": page(20), "24 off": page(40), "blank": page()}
for name, attempt in attempts.items():
    print(f"{name:12} pixel loss {F.l1_loss(attempt, page(16)):.4f}")
same, near, far, _ = (float(perceptual(attempt, page(16))) for attempt in attempts.values())
print("LPIPS is zero for the same line:", same < 1e-6, "and prefers the near miss:", near < far)

# %% [markdown]
# ### Terms 4 and 5: the labels
#
# Lines are sparse, and tight trousers have almost the same lines as bare legs. The semantic branch
# gives a dense signal instead, a probability for every region at every pixel:
#
# $$L_{ce} = -\operatorname{mean}_n \sum_k P_{nk} \log \hat P_{nk}, \qquad
# L_{dice} = 1 - \operatorname{mean}_k
# \frac{2 \sum_n P_{nk} \hat P_{nk} + 1}{\sum_n (P_{nk} + \hat P_{nk}) + 1}$$
#
# $n$ runs over the batch's pixels and $k$ over regions. $P_{nk}$ is 1 for the true region and 0 for
# the rest, and $\hat P_{nk}$ is the predicted probability. The added ones keep a region that is
# absent from both maps from dividing zero by zero.
#
# The difference lies in what is averaged. Cross-entropy gives each *pixel* a vote, so a coat
# outweighs a pair of shoes many times over. Dice gives each *region* a vote. Take a toy map with 40
# pixels of background, 56 of coat and 4 of shoe, and mislabel four pixels as background: first a
# bit of the coat, then the whole shoe.

# %%
source(losses.cross_entropy, losses.dice)

# %%
truth = torch.tensor([0] * 40 + [1] * 56 + [2] * 4).view(1, 1, 100)
masks = one_hot(truth, 3)
for name, start in {"some coat lost": 40, "the shoe lost": 96}.items():
    labels = truth.clone()
    labels[..., start : start + 4] = 0
    guessed = one_hot(labels, 3)
    entropy, overlap = losses.cross_entropy(10 * guessed, masks), losses.dice(guessed, masks)
    print(f"{name:14}  cross-entropy {entropy:.2f}  dice {overlap:.2f}")

# %% [markdown]
# Cross-entropy sees two equal mistakes. Dice finds the lost shoe about ten times worse, and so
# would anyone who had drawn it. This is why the paper credits the semantic terms with keeping rare
# things such as hats and glasses. Cross-entropy stays because it pulls hardest on pixels that are
# confidently wrong, just where the softmax has saturated and dice's gradient is faint.
#
# ### All five together
#
# Three of the terms lie on the far side of the generator, and one also beyond the sketcher and VGG.
# A single `detach` on that path would silence it without any error. So we test: take the average
# person as a guess at our first example, and ask each term alone for a gradient.

# %%
source(encoder_loss)

with seeded(0):
    critic = latent_critic(generator.config.w_dim)
guess = generator.broadcast(generator.mapping.w_avg[None]).clone().requires_grad_()
judges = (generator, sketcher, perceptual, critic)
terms = encoder_loss(guess, w[:1], regions[:1], sketch[:1], *judges, EncoderWeights())
for name, term in terms.items():
    (gradient,) = torch.autograd.grad(term, guess, retain_graph=True)
    print(f"{name:13} reaches the code:", bool(gradient.abs().sum() > 0))

# %% [markdown]
# ## A live run
#
# A new, narrow encoder now learns our four examples, against the saved generator and sketcher.
# Painting a person and sending a gradient back costs many times more than the encoder itself, so we
# ration it. The first steps use only the two terms on codes. The last two use all of Equation 1,
# and paint one of the four. The critic trains throughout, in a phase of its own.

# %%
network = generator.config
narrow = {"widths": (8, 16, 16, 24, 32), "pyramid": 16}
with seeded(0):
    encoder = Encoder(EncoderConfig(styles=network.styles, w_dim=network.w_dim, **narrow))
    critic = latent_critic(network.w_dim)
weights = EncoderWeights()


def code_terms(batch):
    guess = embed(encoder, generator, batch["semantic"])
    batch["guess"] = guess.detach()
    return {
        "adversarial": weights.adversarial_weight * F.softplus(-critic(guess)).mean(),
        "latent": weights.latent_weight * F.mse_loss(guess, w),
    }


def all_terms(batch):
    guess = embed(encoder, generator, batch["semantic"])
    batch["guess"] = guess.detach()
    judges = (generator, sketcher, perceptual, critic)
    return encoder_loss(guess, w, regions, sketch[:1], *judges, weights)


def critic_loss(batch):
    return {"critic": F.softplus(-critic(w)).mean() + F.softplus(critic(batch["guess"])).mean()}


@torch.no_grad()
def parsings():
    return REGION_COLOURS[generator(embed(encoder, generator, semantic)).regions]


before, history = parsings(), []
judging = Phase(adam(critic.parameters(), 3e-4, 0.5), critic_loss)
for loss, rate, steps in ((code_terms, 3e-3, 14), (all_terms, 1e-4, 2)):
    learning = Phase(adam(encoder.parameters(), rate), loss)
    history += fit([learning, judging], lambda: {"semantic": semantic}, range(steps))

curves({name: [float(terms[name]) for terms in history] for name in history[0]})
show(before, parsings(), REGION_COLOURS[regions], height=160)
first, last = history[0], history[-1]
print("the latent term fell by more than half:", bool(last["latent"] < first["latent"] / 2))
print("the last step used:", ", ".join(last))

# %% [markdown]
# ## What to look at
#
# The rows are the parsings of the guesses before training, the same after it, and the truth. At
# first the encoder gives everyone much the same body. Afterwards each has the right stance and kind
# of garment. Compare hands, hems and shoes closely: what error remains is small in the code, and
# still visible in the picture. Closing that gap is the job of the three painted terms, over far
# more steps than we gave them. In the plot, the critic's loss stays near $2 \log 2$, the value for
# guessing: the codes came right before it had learned to tell them apart.
#
# This encoder has only memorised four people, which is also how it can get their unknowable colours
# right. It shows that the machinery works. An encoder that reads *new* sketches needs new examples
# at every step, which `s2h train sketch-encoder` provides.
#
# The paper's ablation (Table IV) shows what the terms add at full scale. These are its figures, on
# DeepFashion, with the adversarial term always on:
#
# | Terms | Chamfer distance ↓ | mIoU ↑ |
# |---|---|---|
# | $l_2$ | 7.06 | 0.68 |
# | LPIPS | 3.95 | 0.75 |
# | $l_2$ and LPIPS | 4.98 | 0.77 |
# | all | 4.95 | 0.80 |
#
# LPIPS alone has the best Chamfer distance, yet the authors reject it: its codes leave the
# distribution and paint artefacts on the clothes. A measure of lines cannot judge a picture. Our
# own run of these four is in [chapter 11](11_evaluation.ipynb).
#
# ## Where we depart from the paper
#
# - **The encoder is small.** e4e gives each style its own head. Ours share one head for each level
#   of the pyramid, and we use none of e4e's progressive training of the offsets.
# - **LPIPS uses three of VGG's five stages.** Our pictures are a quarter as tall, so the third
#   stage already sees much of a body.
# - **We train on more than samples.** Our generator's samples vary less than StyleGAN-Human's. We
#   add the layouts of photos and mannequins, with codes from the image encoder, and rub out some
#   inner lines, since people draw fewer than the sketcher does.
# - **The semantic terms count 18 regions**, with the background, and not the paper's nine labels.
# - **A drawing goes through the layout model first**, which closes gaps and labels plain pencil.
#   The paper's user labels every stroke.
# - **The costly terms are rationed.** Only part of each batch is painted, and a run on a CPU may
#   switch the sketch term off. The weight file records what each of its runs used:

# %%
card = read_card(model.models.path("sketch-encoder"))
for run in card["training"]:
    used = {name.removesuffix("_weight"): run["config"][name] for name in vars(EncoderWeights())}
    print(run["steps"], "steps with", used)

# %% [markdown]
# One limit is shared with the paper, and no loss removes it. The answer is always a code, so the
# result is always somebody whom the generator could have made up. Draw an unusual dress and you get
# the nearest usual one (the paper's Figure 13b). [Chapter 7](07_guided_rendering.ipynb) takes
# another road.
#
# ## Exercises
#
# **1. An undecided critic.** The critic gives a style the score 0. Predict the derivative of the
# weighted term $\lambda_1 L_{adv_w}$ with respect to that score. The derivative of softplus is the
# sigmoid.

# %% tags=["exercise"]
slope = ...

score = torch.zeros((), requires_grad=True)
(EncoderWeights().adversarial_weight * F.softplus(-score)).backward()
check(slope, score.grad)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# slope = -0.1 * 0.5
# ```
#
# The sigmoid of 0 is one half, and the sign is negative because a higher score lowers the loss. The
# slope never gets steeper than −0.1, so this term nudges the code and leaves the steering to the
# others.
#
# </details>
#
# **2. Write dice.** Both arguments are (B, K, H, W). Follow the equation, and think about which
# axes the sums run over.


# %% tags=["exercise"]
def my_dice(predicted, target):
    return None


with seeded(0):
    soft = torch.randn(2, 3, 4, 4).softmax(1)
    hard = one_hot(torch.randint(2, (2, 4, 4)), 3)
check(my_dice(soft, hard), losses.dice(soft, hard))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def my_dice(predicted, target):
#     both = (predicted * target).sum((0, 2, 3))
#     total = predicted.sum((0, 2, 3)) + target.sum((0, 2, 3))
#     return 1 - ((2 * both + 1) / (total + 1)).mean()
# ```
#
# Sum over the batch and the pixels but not over regions. Summing over regions too would let the
# large ones outvote the small again.
#
# </details>
#
# **3. What cannot be known.** Two people have the same sketch. One number in their codes sets the
# shirt's colour: it is +1 for one and −1 for the other. With the best possible guess, what does
# that number cost, as a mean squared error times $\lambda_2$?

# %% tags=["exercise"]
cost = ...

guesses = torch.linspace(-2, 2, 401)[:, None]
squares = (guesses - torch.tensor([1.0, -1.0])).square().mean(1)
check(cost, EncoderWeights().latent_weight * squares.min())

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# cost = 10 * ((0 - 1) ** 2 + (0 + 1) ** 2) / 2
# ```
#
# The best guess is the mean, 0, which is neither shirt. So on fresh samples the latent term levels
# off well above zero, and the encoder's colours are drab. Both are harmless once a reference
# supplies the late styles.
#
# </details>
#
# Next: [style mixing](06_style_mixing.ipynb), where that happens.
