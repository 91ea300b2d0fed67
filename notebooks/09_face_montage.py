# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 9. Face montage
#
# **A whole-body generator has a few hundred pixels for a face. Can the person still be someone in
# particular?**
#
# Sketch2Human takes the face's shape from one input and its colours from the other, so the result
# is neither person. Section IV-B repairs that with InsetGAN (Frühstück et al., 2022): a second
# generator paints just the face, and the two codes are changed until the pictures fit together.

# %% tags=["setup"]
import numpy as np
import torch

from s2hlib import Sketch2Human
from s2hlib.course import check, curves, diagram, show, source
from s2hlib.device import to_pictures
from s2hlib.experiments.montage import face_distance
from s2hlib.frame import resize
from s2hlib.montage.inset import JOINT_BODY, JOINT_FACE, SCHEDULE, Code, Montage
from s2hlib.montage.portrait import Portrait, box_around, face_in
from s2hlib.samples import DRAWINGS, REFERENCES
from s2hlib.stylegan.mixing import mix

model = Sketch2Human.load(device="cpu")
latent = model.latent
SIZE = (768, 384)

# %% [markdown]
# ## The result first
#
# The face's owner is a stand-in from the guided method, as we have no photo that we may publish.
# A real photo makes a far more striking example: pass its path to `model.face`.

# %% tags=["nbval-ignore-output"]
owner = model.face(model.generate(DRAWINGS["trousers"], seed=3))
layout, reference = model.layout(DRAWINGS["dress"]), model.prepare(REFERENCES["seed-0003"])
code = mix(latent.geometry(layout), latent.appearance(reference), latent.cuts.output)

montage = model.montage.begin(latent.generator, code, layout.regions, owner)
plain, pasted, first_seam = (
    resize(latent.paint(code, code), SIZE),
    montage.picture(SIZE),
    montage.seam(),
)
history = montage.run()
joined = montage.picture(SIZE)

# %% [markdown]
# That was a live run, and the whole of `generate(..., method="latent", face=photo)`. From the left:
# the wanted face, the body's own, the wanted face simply pasted on, and the montage.

# %%
portrait = montage.portrait
wanted = box_around(face_in(owner, "owner"), portrait.share, owner.regions.shape).cut(
    owner.photo, 255
)
heads = [montage.box.scaled(SIZE).cut(picture, 255) for picture in (plain, pasted, joined)]
show([wanted, *heads, plain, joined], height=200)

# %% [markdown]
# ## First, a code for the face
#
# The face generator $G_F$ has to be able to paint this face. We project it as
# [chapter 8](08_generator_tuning.ipynb) projected a body: encoder, refinement, pivotal tuning. Why
# not paste the photo's own pixels? Because pixels cannot adapt. A code can be nudged towards other
# light or another skin tone, and still give a face.
#
# Below are the projected face, the opacity $\alpha$ with which it is laid on, and the *rim*
# $4\alpha(1-\alpha)$, which is 1 where both pictures show equally and 0 where only one does.

# %%
source(Portrait.of)

masks = [
    to_pictures(2 * mask.expand(-1, 3, -1, -1) - 1)[0] for mask in (montage.alpha, montage.rim)
]
show([to_pictures(portrait.generator(portrait.code).picture)[0], *masks], height=128)

# %% [markdown]
# ## Then, make them agree
#
# Let $F = G_F(w_F)$ be the face, and $B$ the same square cut from the body $G_B(w_B)$. The final
# picture there is $\alpha F + (1 - \alpha) B$. All of InsetGAN's losses use one distance, under
# different masks $m$:
#
# $$d_m(x, y) = a \, \frac{\sum m \, |x - y|}{\sum m} + b \, \mathrm{LPIPS}(m x, m y),$$
#
# $$L = \underbrace{d_\alpha(F{\downarrow}, B{\downarrow})}_{\text{coarse}}
# + \underbrace{d_{rim}(F, B)}_{\text{border}}
# + \underbrace{d_{keep}(G(w), G(w_0))}_{\text{preserve}}
# + \underbrace{c \, \overline{s^2}}_{\text{prior}}.$$
#
# Each term has its own weights $a$ and $b$. The arrow shrinks a picture, so **coarse** asks for
# the same tone and light, and not for the same eyelashes. **Border** asks for equal pixels where
# the two meet. Those two alone could be met by two blank pictures. So **preserve** holds the
# generator whose turn it is to its first picture: the face inside its rim, or the body outside its
# head. A code is its start $w_0$, plus a shift $s$ for all styles, plus a delta for each. The
# **prior** keeps the shift small.

# %%
places = {
    "w_F": (0, 0),
    "[face generator]": (1.1, 0),
    "F": (2.2, 0),
    "[coarse, border]": (3.3, 0.5),
}
places |= {"w_B": (0, 1), "[body generator]": (1.1, 1), "B": (2.2, 1)}
diagram(
    places,
    "w_F > [face generator] > F > [coarse, border]",
    "w_B > [body generator] > B > [coarse, border]",
)
source(Code, Montage.gap, Montage.loss, Montage.take)

# %% [markdown]
# Try the two kinds of agreement on made-up heads. One differs from plain grey by fine detail, and
# the other by a faint tint. Which would you notice as a pasted patch?

# %%
grey = torch.zeros(1, 3, 64, 64)
detailed, tinted = grey + 0.5 * (-1) ** torch.arange(64), grey + 0.1
for name, head in {"detail": detailed, "tint": tinted}.items():
    small = torch.nn.functional.avg_pool2d(head, 4)
    print(f"{name}: {head.abs().mean():.1f} at full size, {small.abs().mean():.1f} when shrunk")

# %% [markdown]
# The coarse term lets the detail through and objects to the tint, as your eye does.
#
# The codes take turns. The face moves a little first, then the body does most of the adapting, and
# then they alternate.

# %%
for turn in SCHEDULE:
    print(
        f"{turn.who}: {turn.steps:2} steps, border {turn.border[0]:5}, preserve {turn.preserve[0]}"
    )

weights = np.concatenate([[turn.border[0]] * turn.steps for turn in SCHEDULE])
seam = 127.5 * np.array([float(terms["border"]) for terms in history]) / weights
curves({"difference across the rim": seam}, y="levels of 255")
print("the seam is lower:", montage.seam() < 0.8 * first_seam)
far, near = (face_distance(montage.perceptual, heads[i], owner) for i in (0, 2))
print("the distance to the wanted face has halved:", near < far / 2)

# %% [markdown]
# ## What to look at
#
# **Compare the pasted head with the montage, at the jaw and the hairline.** The face is much the
# same. It is the body that has come to meet it: its neck has taken the face's colour. No blending
# of pixels could have done that, since it reaches far outside the inset.
#
# **Look at the arms.** They have the new face's tone too.
#
# **Look for what is still wrong.** The face is sharper than its body, because its generator spends
# 128 pixels on a head. And a face is never turned, so a profile does not suit a frontal drawing.
#
# ## Whose face?
#
# The paper's Figure 9 shows both choices, and each is one option here.
#
# | To keep | Use |
# |---|---|
# | the appearance's face | `--face reference` |
# | the face of the photo that the sketch came from | `--face PHOTO` |
#
# ## Where we depart from the paper
#
# - **Our face generator is small**, and its codes alone give only near-average faces. Identity
#   comes from pivotal tuning. `--face-generator` takes an FFHQ checkpoint in its place.
# - **The inset has the face's outline and a soft rim.** InsetGAN pastes a square with hard edges,
#   which takes generators that can agree on every strand of hair.
# - **We take 37 steps and not 675**, and move the face more slowly.
# - **The prior pulls towards the starting code**, not the average one, which would undo the sketch.
# - **The body keeps its outline** through one more term, and its skin is preserved in the new
#   face's tone.
#
# ## Exercises
#
# **1. Set it in.** Write the final picture, from a face, a body and an opacity.


# %% tags=["exercise"]
def set_in(face, body, alpha):
    return None


face, body, alpha = torch.ones(4), -torch.ones(4), torch.tensor([0, 0.25, 0.5, 1])
check(set_in(face, body, alpha), torch.lerp(body, face, alpha))

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def set_in(face, body, alpha):
#     return alpha * face + (1 - alpha) * body
# ```
#
# A soft rim turns a step into a ramp, but the ramp is as high as the step was. Only the
# optimisation lowers it.
#
# </details>
#
# **2. Who gives way?** Take one pixel of the face that both the border and the preserve term see
# with equal masks. It starts at 0, and the body's pixel is 1. With the weights of a joint face
# turn, printed above, at which value is its L1 loss lowest?

# %% tags=["exercise"]
value = ...

x = torch.linspace(0, 1, 101)
check(value, x[(JOINT_FACE.border[0] * (1 - x) + JOINT_FACE.preserve[0] * x).argmin()])

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# value = 1.0
# ```
#
# L1 does not compromise: the heavier term wins outright. That closes a seam completely, and it is
# why the two masks must hardly overlap.
#
# </details>
#
# **3. Shift or deltas?** Adding 0.1 to every number of the body's code can be done through the
# shift or through the deltas. What is the prior, in a joint body turn, if the shift does it?

# %% tags=["exercise"]
prior = ...

check(prior, JOINT_BODY.prior * 0.1**2, tolerance=0.5)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# prior = 25000 * 0.1**2
# ```
#
# Through the deltas it would be free. The shift moves pose and colour at once, and so it is the
# riskier of the two.
#
# </details>
#
# Next: [ClothNet](10_clothnet.ipynb), which needs neither a drawing nor a photo.
