# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Primer: GANs and VAEs
#
# **How can a network learn to make new examples, when nobody tells it which example to make?**
#
# A classifier has a right answer for each input. A generator has none. We hand it a random vector
# $z$ and want *some* believable person back, and a different one for the next $z$. The training set
# contains people, but it does not say which $z$ belongs to whom. Generative adversarial networks
# (GANs) and variational autoencoders (VAEs) are two ways round that missing link. Sketch2Human is
# built on a GAN, and this library's small generator borrows from the VAE, so you need both.
#
# Pictures have too many dimensions to plot and take hours to learn. Here every "picture" is a point
# in the plane, so that you can see a whole distribution at a glance and train in seconds. Nothing
# in this chapter comes from saved weights.

# %% tags=["setup"]
import math

import torch
from matplotlib.figure import Figure
from torch import nn

from s2hlib.course import check, curves, diagram, plot, source
from s2hlib.losses import fooling, hinge
from s2hlib.training import Phase, adam, fit

angles = torch.arange(6) * math.tau / 6
CENTRES = 2 * torch.stack([angles.cos(), angles.sin()], 1)


def real(count):
    """Points (count, 2) from six tight clusters on a circle of radius 2."""
    return CENTRES[torch.randint(6, (count,))] + 0.1 * torch.randn(count, 2)


def draw():
    return {"x": real(128)}


def network(inputs, outputs):
    hidden = nn.Linear(inputs, 64), nn.LeakyReLU(0.2), nn.Linear(64, 64), nn.LeakyReLU(0.2)
    return nn.Sequential(*hidden, nn.Linear(64, outputs))


def miss(points):
    """The median distance from a point to its nearest cluster's centre."""
    return torch.cdist(points, CENTRES).min(1).values.median().item()


def scatter(clouds):
    """One panel for each named set of points, with the clusters as rings."""
    figure = Figure(figsize=(2.1 * len(clouds), 2.1))
    for axes, (name, points) in zip(figure.subplots(1, len(clouds)), clouds.items(), strict=True):
        axes.scatter(*points.detach().T, s=3)
        axes.scatter(*CENTRES.T, s=170, facecolors="none", edgecolors="darkorange")
        axes.set(title=name, xlim=(-3, 3), ylim=(-3, 3), xticks=[], yticks=[], aspect=1)
    plot(figure)


# %% [markdown]
# ## The goal
#
# On the left is what we can draw for free: Gaussian noise. On the right is the data. Think of each
# cluster as a kind of outfit, and of the empty space between them as pictures that show nobody,
# such as a garment that is half skirt and half trousers. We want a function $G$ that carries the
# left cloud onto the right one. It must do two things, which pull in different directions: put its
# points *only* where the data is, and put them *everywhere* that the data is.

# %%
torch.manual_seed(0)
noise, data = torch.randn(600, 2), real(600)
scatter({"noise z": noise, "data x": data})

# %% [markdown]
# ## One loop for everything
#
# Every model in this library is trained by the function below. A `Phase` is an optimiser together
# with a loss, which returns named terms that are added up. At each step `fit` draws one batch and
# lets the phases take turns on it. While one phase runs, the other phases' parameters are frozen.
# An ordinary network needs one phase, and a GAN needs two. The options after `seed` are for GPUs
# and for many processes, and you can read past them.

# %%
source(Phase, fit)

# %% [markdown]
# Note that `fit` *yields* its losses. Nothing happens until you iterate over it, and between steps
# you are free to record or draw whatever you like.
#
# ## The obvious idea fails
#
# Why not pair each data point $x$ with a random $z$, and lower the squared error between $G(z)$ and
# $x$? Write $\mathbb{E}$ for the average over many draws, and $\bar{x}$ for the mean of the data.
# Since $z$ says nothing about $x$, the error splits in two:
#
# $$\mathbb{E} \lVert G(z) - x \rVert^2
# = \mathbb{E} \lVert G(z) - \bar{x} \rVert^2 + \mathbb{E} \lVert x - \bar{x} \rVert^2.$$
#
# The last term is the spread of the data, which no network can change. Ours is about $2^2 = 4$. The
# term before it is smallest when $G$ ignores $z$ and always answers $\bar{x}$.

# %%
torch.manual_seed(0)
guesser = network(2, 2)


def squared_error(batch):
    return {"error": (guesser(torch.randn(128, 2)) - batch["x"]).square().sum(1).mean()}


run = fit([Phase(adam(guesser.parameters(), 2e-3), squared_error)], draw, range(100))
errors = torch.stack([terms["error"] for terms in run])
scatter({"data": data, "random pairs": guesser(noise)})
print(f"the error settles at {errors[-50:].mean():.0f}")

# %% [markdown]
# All of the points land in the middle, where there is no data at all. Remember this picture.
# **Whenever a network is unsure which answer is wanted, a pixel loss makes it give the average**,
# and the average of many sharp pictures is a blur. The two cures are to judge the samples without
# pairing them, or to pair them better.

# %%
diagram(
    {
        "noise z": (0, 0), "[generator]": (1, 0), "fake x": (2, 0), "real x": (2, 0.8),
        "[critic]": (3, 0.4), "GAN: a score": (4.2, 0.4),
        "data x": (0, 2), "[encoder]": (1, 2), "noisy z": (2, 2), "[decoder]": (3, 2),
        "VAE: x again": (4.2, 2),
    },
    "noise z > [generator] > fake x > [critic] > GAN: a score",
    "real x > [critic]",
    "data x > [encoder] > noisy z > [decoder] > VAE: x again",
)  # fmt: skip

# %% [markdown]
# ## The GAN: learn the loss
#
# A GAN adds a second network, the *critic* or discriminator $D$, which gives a point one score:
# high if it looks real. The critic learns to tell data from samples, while the generator learns to
# raise its samples' scores. In the *hinge* form that this library uses, their losses are
#
# $$L_D = \mathbb{E}_x \max(0, 1 - D(x)) + \mathbb{E}_z \max(0, 1 + D(G(z))),$$
#
# $$L_G = -\mathbb{E}_z D(G(z)).$$
#
# The critic is content once real points score above 1 and fakes below −1, so it spends its effort
# on the doubtful cases. The generator never sees the data. It only feels the slope of $D$ at its
# own samples, and moves them uphill. The mean is no longer a safe answer, because a critic quickly
# learns that nothing real lies there.

# %%
source(hinge, fooling)
real_scores, fake_scores = torch.tensor([2.0, 0.5]), torch.tensor([-3.0, 0.0])
print("critic:", hinge([real_scores], [fake_scores]).item())
print("generator:", fooling([fake_scores]).item())

# %% [markdown]
# Check these by hand. The scores 2 and −3 are beyond the margins and cost the critic nothing. The
# others cost 0.5 and 1, and each is one of two, which makes 0.75. Both functions take lists because
# image models often use several critics at once.
#
# Now the game itself. The generator's phase leaves its samples in the batch for the critic's phase,
# detached so that no gradient flows back. Adam gets little momentum, since each player's target
# keeps moving.

# %%
torch.manual_seed(0)
generator, critic = network(2, 2), network(2, 1)


def generator_loss(batch):
    fake = generator(torch.randn(128, 2))
    batch["fake"] = fake.detach()
    return {"generator": fooling([critic(fake)])}


def critic_loss(batch):
    return {"critic": hinge([critic(batch["x"])], [critic(batch["fake"])])}


phases = [
    Phase(adam(generator.parameters(), 1e-3, momentum=0.5), generator_loss),
    Phase(adam(critic.parameters(), 4e-3, momentum=0.5), critic_loss),
]
film, history = {"step 0": generator(noise).detach()}, []
for step, terms in enumerate(fit(phases, draw, range(900)), 1):
    history.append(terms)
    if step in (100, 300, 900):
        film[f"step {step}"] = generator(noise).detach()
scatter(film)
curves({name: [terms[name].item() for terms in history] for name in history[0]})
print("samples are over twice as near the data:", miss(film["step 900"]) < miss(film["step 0"]) / 2)

# %% [markdown]
# **What to look at.** The cloud spreads out and then gathers at the clusters. Trails remain between
# them. Longer training thins them but cannot remove them: $G$ is continuous and the noise is one
# connected blob, so some $z$ has to land in each gap. In a generator of people, these are the
# samples with half a sleeve.
#
# The losses do not fall steadily, and should not. Each is measured against an opponent who is also
# improving. A critic that cannot tell the two sets apart has a loss of 2, so a *rising* critic's
# loss is often good news. Judge a GAN by its samples.
#
# Look also for a cluster that is thin or empty. $L_G$ asks only that each sample look real, and
# never that every kind of data be made. Dropping whole kinds is called *mode collapse*. With few
# training examples there is a second danger, which is that the critic memorises them and its slope
# stops meaning anything.
#
# ## The VAE: learn the pairing
#
# A VAE keeps the squared error and repairs the pairs. An *encoder* looks at $x$ and chooses its
# $z$, and the generator, now called a *decoder*, rebuilds $x$ from that. By itself this is an
# autoencoder, and we could not sample from it, since we would not know where its codes lie. So the
# encoder must name a small Gaussian cloud, with mean $\mu$ and standard deviation $\sigma$, and
# pays for that cloud's difference from the standard noise:
#
# $$z = \mu + \sigma \epsilon, \qquad L = \lVert G(z) - x \rVert^2 + \beta \cdot \text{KL},$$
#
# $$\text{KL} = \frac{1}{2} \sum_j (\mu_j^2 + \sigma_j^2 - 1 - \log \sigma_j^2).$$
#
# Here $\epsilon$ is fresh standard noise, and $j$ runs over the code's dimensions. Writing $z$ as a
# sum is the *reparameterisation trick*: the randomness sits in $\epsilon$, so gradients can reach
# $\mu$ and $\sigma$. KL is the Kullback–Leibler divergence, which is zero only for $\mu = 0$ and
# $\sigma = 1$. You can read it as the amount of information that the code carries about $x$, and
# the weight $\beta$ as the price of that information. We train twice, at a low and at a high price.


# %%
def train_vae(beta, steps):
    torch.manual_seed(0)
    encoder, decoder = network(2, 4), network(2, 2)

    def encode(x):
        mean, log_variance = encoder(x).chunk(2, 1)
        kl = (mean.square() + log_variance.exp() - 1 - log_variance).sum(1).mean() / 2
        return mean + (log_variance / 2).exp() * torch.randn_like(mean), kl

    def loss(batch):
        z, kl = encode(batch["x"])
        return {"error": (decoder(z) - batch["x"]).square().sum(1).mean(), "kl": beta * kl}

    optimizer = adam([*encoder.parameters(), *decoder.parameters()], 5e-3)
    list(fit([Phase(optimizer, loss)], draw, range(steps)))
    return *encode(data), decoder(noise)


codes, kl, samples = train_vae(beta=0.3, steps=500)
_, dear_kl, dear_samples = train_vae(beta=10, steps=100)
scatter({"codes, β = 0.3": codes, "samples, β = 0.3": samples, "samples, β = 10": dear_samples})
print("β = 0.3: the code carries information:", kl.item() > 1)
print("β = 0.3: samples lie near the data:", miss(samples) < 1)
print("β = 10: the code is ignored:", dear_kl.item() < 0.1)

# %% [markdown]
# **What to look at.** On the left, the encoder has packed the six clusters into something like the
# Gaussian blob, a slice for each. That is why fresh noise decodes to sensible points in the middle
# panel. No cluster can be missing, because every training point has to be rebuilt. Where two slices
# meet, the decoder is unsure and averages, which is the VAE's typical blur. On the right,
# information costs more than it saves. The code says nothing, and we are back at the random pairs.
# This is called *posterior collapse*.
#
# | | GAN | VAE |
# |---|---|---|
# | Training | A game, which may oscillate | One loss, which falls |
# | Typical fault | Leaves out kinds of data | Blurs between them |
# | The code of a given example | Must be searched for | Comes from the encoder |
#
# ## Where we depart from the paper
#
# Sketch2Human starts from StyleGAN-Human, a pure GAN trained on about 230,000 photos. StyleGAN uses
# a smooth, logistic relative of the hinge loss, with a penalty on the critic's slope. With 1,700
# photos and a CPU, we take the other road. Our generator has StyleGAN's layers but is trained as a
# decoder, and its mapping network, which turns noise into codes, is fitted with the very VAE loss
# above. We gain stable training in hours and an encoder for free, and we pay with soft pictures.
# [Chapter 2](02_stylegan.ipynb) shows how.
#
# ## Exercises
#
# **1. A critic in the dark.** Suppose that the generator is perfect, and the critic gives every
# point the same score, 0.3. Work out its loss on paper. Would another constant between −1 and 1 do
# better?

# %% tags=["exercise"]
scores = [torch.full((8,), 0.3)]
predicted = ...
check(predicted, hinge(scores, scores))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# predicted = (1 - 0.3) + (1 + 0.3)
# ```
#
# The score cancels, so every constant between the margins costs 2.
#
# </details>

# %% [markdown]
# **2. The price of a code.** Write the KL term for one code, from its means and standard
# deviations. The check uses PyTorch's general formula. Which of the three dimensions is free of
# charge?

# %% tags=["exercise"]
mu, sigma = torch.tensor([0.0, 1.0, 0.0]), torch.tensor([1.0, 1.0, 0.1])
cloud, standard = torch.distributions.Normal(mu, sigma), torch.distributions.Normal(0.0, 1.0)
price = ...
check(price, torch.distributions.kl_divergence(cloud, standard).sum())

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# price = (mu**2 + sigma**2 - 1 - (sigma**2).log()).sum() / 2
# ```
#
# The first is free and carries nothing. Moving a cloud costs something, and so does making it
# precise.
#
# </details>

# %% [markdown]
# **3. Fool the metric.** `miss` rewards points that lie near the data. Make 600 points that get a
# perfect score, although they would be a useless generator's output.

# %% tags=["exercise"]
cheat = None
check(None if cheat is None else miss(cheat), 0.0, tolerance=0.01)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# cheat = CENTRES[0].expand(600, 2)
# ```
#
# This is total mode collapse. A measure of quality always needs a measure of variety beside it.
#
# </details>
