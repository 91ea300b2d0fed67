# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 12. Official checkpoints, speed, and many machines
#
# **What does it take to run all this on the paper's own generator, at 1024×512?**
#
# Four things. We must open its file without trusting it. We must give it what the paper adds to
# it: a semantic branch and encoders. We must make it fast, since it has sixteen times our pixels.
# And we must be able to share the training among many processors.
#
# StyleGAN-Human's files are not ours to ship. So we write our own generator in their layout,
# without its semantic branch, and treat it as a stranger's. If you have
# `stylegan_human_v2_1024.pkl`, the same calls open it. You need [chapter 2](02_stylegan.ipynb) and
# [chapter 3](03_semantic_branch.ipynb).

# %% tags=["setup"]
import pickle
import tempfile
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from s2hlib import InputError, Sketch2Human
from s2hlib.course import check, curves, diagram, show, source
from s2hlib.device import seeded
from s2hlib.experiments.bench import bench, table
from s2hlib.fitting.branch import attach
from s2hlib.fitting.search import Effort, Search, quick_branch
from s2hlib.labels import REGION_COLOURS
from s2hlib.latent import on_white
from s2hlib.samples import DRAWINGS
from s2hlib.stylegan import export, official, pickles, textbook, winograd
from s2hlib.stylegan.generator import STYLEGAN_HUMAN
from s2hlib.training import Phase, fit

# %% [markdown]
# ## The result first
#
# A bare checkpoint has never seen a sketch. Below, it learns a rough semantic branch from twelve of
# its own pictures, and then we *search* for the code whose parsing matches a drawing. All of this
# runs live; only the generator, the parser and the layout model come from saved weights.

# %%
model = Sketch2Human.load(device="cpu")
scratch = tempfile.TemporaryDirectory()
file = Path(scratch.name) / "stranger.pkl"
export.save(export.Persistent(model.latent.generator), file)

stranger = official.load(file)
effort = Effort(people=12, branch_steps=100, shape_steps=50)
with seeded(0):
    attach(stranger, quick_branch(stranger, model.parser, effort))
search, row = Search(stranger, effort), []
for name in ("dress", "trousers"):
    regions = model.layout(DRAWINGS[name]).regions
    person = stranger(search.shape(torch.as_tensor(regions[::2, ::2].copy())[None]))
    row += [REGION_COLOURS[regions], REGION_COLOURS[person.regions[0].numpy()], on_white(person)[0]]
show(row)

# %% [markdown]
# **What to look at.** Each group is the drawing's regions, the parsing that the search reached, and
# the picture. Watch the bent arms: this generator's samples all let theirs hang, so the search has
# to go furthest there. The colours are whatever the nearest sample wore.
#
# ## A pickle is a program
#
# A `.pkl` file does not hold objects. It holds instructions for making them, of the form "call this
# function with these arguments", and *any* function may be named. Here is a harmless one:


# %%
class Surprise:
    def __reduce__(self):
        return print, ("This line was printed by the file.",)


trap = Path(scratch.name) / "trap.pkl"
trap.write_bytes(pickle.dumps(Surprise()))
pickle.loads(trap.read_bytes())
try:
    official.load(trap)
except InputError as error:
    print("Our loader:", str(error).removeprefix(f"{trap}: "))

# %% [markdown]
# It could as well have deleted your files. The official checkpoints even depend on this: each layer
# carries its Python source, which the official loader executes. But all that we want from a layer
# is its tensors. Every name in a pickle passes through one method, `find_class`, and ours answers
# from a short table of harmless stand-ins. A layer becomes a `Record`, which keeps the tensors and
# drops the source.

# %%
source(pickles.Record, pickles._Reader)

# %% [markdown]
# The sizes are then read from the tensors' shapes. Loading is *strict*: a missing or surplus tensor
# is an error, since a generator with one layer left at random still paints, only wrongly.

# %%
loaded, ws = official.load(file), stranger.sample(2, seed=0)
print("size:", loaded.config.size, "channels:", loaded.config.channels)
print("the same pictures:", torch.equal(loaded(ws).picture, model.latent.generator(ws).picture))

# %% [markdown]
# ## Searching for a code, or learning to guess it
#
# The search above lowers the last two terms of the paper's Equation 1 for one drawing, by changing
# the code itself:
#
# $$\hat w_g = \arg\min_w \; L_{ce}(P(w), P_g) + L_{dice}(P(w), P_g) + \lambda \lVert u \rVert^2,
# \qquad w = w_0 + u S.$$
#
# $P(w)$ is the generator's parsing and $P_g$ the drawing's. $w_0$ is the sample that fits best to
# begin with. The matrix $S$ stretches a step $u$ along the directions in which people's codes
# really differ, and the small weight $\lambda$ keeps the step short. The late styles come from a
# different person at every step, so that the shape cannot lean on them: mixing will replace them.

# %%
source(Search.shape)

# %% [markdown]
# A search pays for every picture anew. An encoder pays once, in training, and then needs a single
# pass. `s2h train fit --generator FILE -o DIR` trains what the paper trains, in this order:

# %%
diagram(
    {
        "checkpoint": (0, 1), "samples": (1, 1), "[sketcher]": (2.2, 0), "[parser]": (2, 2),
        "[semantic branch]": (3.3, 2), "[sketch encoder]": (4.6, 0), "[photo encoder]": (4.8, 2),
    },
    "checkpoint > samples > [sketcher] > [sketch encoder]",
    "samples > [parser] > [semantic branch] > [sketch encoder]",
    "[semantic branch] > [photo encoder]",
)  # fmt: skip

# %% [markdown]
# ## Where the time goes
#
# A 3×3 convolution from $I$ channels to $O$ makes $9\,I\,O$ multiplications for each pixel. From 64
# pixels up, StyleGAN-Human halves its channels whenever it doubles its sides:

# %%
for level, channels in enumerate(STYLEGAN_HUMAN.channels):
    height = 4 << level
    billions = 9 * channels**2 * height * (height // 2) / 1e9
    print(f"{height:>4} pixels, {channels:>3} channels: {billions:.1f} billion in conv1")

# %% [markdown]
# So the last five blocks cost the same, and there is no one slow layer to fix. A library's
# convolution already keeps a CPU's multipliers busy. To go faster we have to *multiply less*.
#
# Take four inputs $d$ and a kernel $g$ of three taps. Their two outputs seem to need six products.
# Winograd's way needs four:
#
# $$m_1 = (d_0 - d_2)\,g_0, \quad m_2 = (d_1 + d_2)\,\tfrac{g_0 + g_1 + g_2}{2}, \quad
# m_3 = (d_2 - d_1)\,\tfrac{g_0 - g_1 + g_2}{2}, \quad m_4 = (d_1 - d_3)\,g_2,$$
#
# $$y_0 = m_1 + m_2 + m_3, \qquad y_1 = m_2 - m_3 - m_4.$$
#
# In general $y = A\,[(G g) \odot (B d)]$, where $\odot$ multiplies entry by entry, and the fixed
# matrices $B$, $G$ and $A$ transform the input, the kernel and the output. For $n$ outputs there
# are $n + 2$ products. The transforms look like more work than they save. But they are done once
# for each channel, and the products once for each *pair* of channels.

# %%
source(winograd.transforms)
torch.manual_seed(0)
errors = []
for n in range(1, 17):
    B, G, A = winograd.transforms(n)
    d, g = torch.randn(n + 2, 500), torch.randn(3, 1)
    direct = F.conv1d(d.T[:, None], g.T[None])[:, 0].T
    errors.append(((A @ ((G @ g) * (B @ d)) - direct).norm() / direct.norm()).log10().item())
curves({"Winograd against direct": [np.nan, *errors]}, "outputs in a tile", "log10 of the error")

# %% [markdown]
# **What to look at.** The identity is exact, but floating point is not, and the error grows
# exponentially with the tile. We stop at 8 rows by 4 columns: $10 \cdot 6 = 60$ products for 32
# pixels, where the direct way needs 288.
#
# Three plainer savings go with it. Tensors are stored *channels-last*, so that a pixel's channels
# lie side by side. A layer works in strips, and each gets its noise and activation while it is
# still in the CPU's cache. And tuning keeps the frozen early layers' output (`Generator.begin`).
# Fast code is easy to get subtly wrong, so the slow form stays in the library as an *oracle*, which
# the tests compare with:

# %%
source(textbook.styled_conv)
slow, fast = textbook.synthesis(loaded, ws), loaded(ws).picture
print("equal to four digits:", bool((fast - slow).abs().max() < 1e-4 * slow.abs().max()))

# %% [markdown]
# The next cell times both on our small generator. Your figures will differ from these. Its narrow
# layers gain less than those at 1024×512, which `s2h bench` times. The two take turns, so that a
# busy moment hurts both.

# %% tags=["nbval-ignore-output"]
print(table(bench(loaded, torch.device("cpu"), batch=4, repeats=3)))

# %% [markdown]
# On a GPU the trouble is the opposite. Multiplying is cheap, and Python cannot start the hundreds
# of small operations quickly enough. There we record them once as a *CUDA graph*, and replay it
# (`stylegan/graphs.py`).
#
# ## Many processes, one step
#
# The gradient of a mean is the mean of the gradients. If each of $N$ processes draws a batch $b_n$
# and finds the gradient of its own loss $L$, then
#
# $$\nabla \frac{1}{N} \sum_n L(b_n) = \frac{1}{N} \sum_n \nabla L(b_n),$$
#
# and one exchange of numbers gives them all the step of a batch $N$ times as large. One process can
# take that same step by *accumulating* $N$ batches in turn. Let us check it on a line fit:


# %%
def train(draw, accumulate):
    slope = torch.zeros((), requires_grad=True)

    def loss(batch):
        return {"error": (slope * batch["x"] - 3 * batch["x"]).square().mean()}

    list(fit([Phase(torch.optim.SGD([slope], 0.1), loss)], draw, [0], accumulate=accumulate))
    return slope.item()


drawn = []
shared = train(lambda: drawn.append(torch.randn(8)) or {"x": drawn[-1]}, accumulate=4)
whole = train(lambda: {"x": torch.cat(drawn)}, accumulate=1)
print(f"four batches of 8: {shared:.4f}; one batch of 32: {whole:.4f}")

# %% [markdown]
# `torchrun --nproc-per-node 4 -m s2hlib train ...` gives the four batches to four processes. Each
# batch's seed depends on its number and not on who draws it, so the run is the same either way.
#
# ## Where we depart from the paper
#
# - **The paper has no search.** Ours only bridges the time until the encoders are trained, and it
#   ignores the strokes inside a garment.
# - **The semantic branch stops at 256 pixels**, and the encoders' losses look at 256×128. Our
#   parser's labels are no finer. The picture itself stays full size.
# - **The photo encoder also learns from samples**, whose codes are known, so that fitting needs no
#   dataset. With `--data` it sees real photos too, as e4e does.
# - **The released files and GPUs are untried.** The loader was checked on files that the official
#   classes wrote with random weights. [The manual](../docs/official.md) says what was measured.
#
# ## Exercises
#
# **1. Four products.** Compute the two outputs from $m_1$ to $m_4$.

# %% tags=["exercise"]
d, g = torch.tensor([1.0, 2.0, 4.0, 7.0]), torch.tensor([3.0, -1.0, 2.0])
y = ...

check(y, F.conv1d(d[None], g[None, None])[0])

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# m1, m4 = (d[0] - d[2]) * g[0], (d[1] - d[3]) * g[2]
# m2 = (d[1] + d[2]) * (g[0] + g[1] + g[2]) / 2
# m3 = (d[2] - d[1]) * (g[0] - g[1] + g[2]) / 2
# y = torch.stack([m1 + m2 + m3, m2 - m3 - m4])
# ```
#
# The sums of `g` are made once for a whole picture, so they do not count.
#
# </details>
#
# **2. Fold the blur.** A doubling layer is a transposed 3×3 convolution, then a 4×4 blur of each
# channel alone. The two can be folded into one transposed 6×6 convolution. For 64 channels in and
# 32 out, predict how many times more multiplications that takes. One input pixel becomes four.

# %% tags=["exercise"]
ratio = ...

check(ratio, 3.6, tolerance=0.05)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# ratio = (36 * 64 * 32) / (9 * 64 * 32 + 4 * 16 * 32)
# ```
#
# The blur is cheap because it does not mix channels, and folding makes it mix them. Fewer steps are
# not always less work.
#
# </details>
#
# **3. A loss that is no mean.** Dice is a ratio of sums over the batch. One process has an overlap
# of 90 and areas that add up to 200; another has 0 and 20. By how much does the mean of their
# scores, 2·overlap/areas, fall short of the score of one large batch?

# %% tags=["exercise"]
gap = ...

check(gap, 0.368, tolerance=0.002)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# gap = 2 * (90 + 0) / (200 + 20) - (2 * 90 / 200 + 2 * 0 / 20) / 2
# ```
#
# So two processes equal one that *accumulates* two batches, but not one with a batch twice as
# large. The same holds for batch normalisation.
#
# </details>
#
# Back to the [index](README.md).
