"""A person's skin tone, from a photo in which no two parts of them have the same light.

A face is often in the shade of a hat or of hair, and a limb may be in a glove or in tights.
Colours are RGB in [0, 255].
"""

import numpy as np

from s2hlib.labels import Region
from s2hlib.reference import Reference

# The logarithm of each part's level over the face's in even light, and its say in the tone.
LEVELS = {Region.FACE: 0.0, Region.ARM: 0.08, Region.LEG: 0.02, Region.TORSO_SKIN: 0.0}
SAYS = {Region.FACE: 0.5, Region.ARM: 1.3, Region.LEG: 1.3}
# How far a bare limb's logarithms stray from the face's: in level, and at each level in hue.
UNCOVERED = ((-0.5, 0, 0.9), (0.25, 0.25, 0.4))
TIGHTS = 0.5  # legs that are this much paler than both the face and the arms wear some
SHADE = 0.1  # a face that is darker than the body's tone by more than this is in the shade
LIFT = 0.75  # and is lifted by this share. With all of it, it would look bleached
DARKEST = 13  # is added before any logarithm, since the hue of black is noise


def body_tone(person: Reference) -> np.ndarray:
    """The colour (3,) that a face would have in the light of the person's bare parts."""
    logs = np.log(127.5 * (person.colours[list(SAYS)] + 1) + DARKEST)
    gaps = logs - logs[0]
    _, arms, legs = levels = gaps.mean(1)
    bare = np.ptp(gaps, axis=1) < np.interp(levels, *UNCOVERED, left=0, right=0)
    bare[1:] &= person.has(Region.ARM), person.has(Region.LEG)
    bare[2] &= legs - max(arms * bare[1], 0) < TIGHTS
    logs -= [[LEVELS[part]] for part in SAYS]
    return np.exp(np.average(logs, 0, bare * list(SAYS.values()))) - DARKEST


def skin_tone(person: Reference, part: Region) -> np.ndarray:
    """The colour (3,) for one of a person's bare parts. A photo's neck is mostly shadow."""
    if part == Region.FACE:
        return unshaded(127.5 * (person.cues[part, :3] + 1), person)
    return np.minimum(body_tone(person) * np.exp(LEVELS[part]), 255)


def unshaded(colours: np.ndarray, person: Reference) -> np.ndarray:
    """The colours (..., 3) of a person's face, out of any shade that their limbs are not in.

    The curve keeps black and white where they are.
    """
    face, tone = 127.5 * (person.colours[Region.FACE] + 1), body_tone(person)
    gap = np.log((tone + DARKEST) / (face + DARKEST)).mean()
    lifted = (face + DARKEST) * np.exp(LIFT * max(gap - SHADE, 0)) - DARKEST
    before, after = np.log(1 - np.clip([face, lifted], 1, 254) / 255)
    return 255 * (1 - (1 - colours / 255) ** (after / before))
