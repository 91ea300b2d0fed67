"""The description of a mannequin. The defaults give a woman in a knee-length dress.

Hems are *levels*: distances down from the crown of a figure eight heads tall. A level keeps its
place on the body whatever the proportions. Pairs are (left, right) as seen in the picture.
"""

from dataclasses import dataclass
from typing import Literal

CHIN, SHOULDER, ARMPIT, WAIST, HIP, CROTCH, KNEE, ANKLE = 1.0, 1.5, 2.0, 2.85, 3.7, 4.05, 5.65, 7.55

Neckline = Literal["round", "v", "square", "collar", "off-shoulder", "strapless"]
Cut = Literal["straight", "mermaid", "ball"]
Hair = Literal["bald", "short", "bob", "long", "bun", "ponytail", "pigtails", "curly"]
Hat = Literal["brimmed", "cap", "beanie", "toque"]
Shoes = Literal["flats", "heels", "laced", "boots"]


@dataclass(frozen=True)
class Body:
    """Proportions."""

    heads: float = 7.8  # the figure's height, in heights of its own head
    male: float = 0.0  # 0 to 1
    weight: float = 0.0  # -0.3 slim, 1 heavy
    novice: float = 0.0  # 1 is a child's drawing: round head, boxy torso, stick limbs
    jointed: bool = False  # with lines at the wrists and elbows, as on a lay figure


@dataclass(frozen=True)
class Arm:
    """Angles in degrees from hanging straight down; positive is away from the body."""

    upper: float = 8.0
    fore: float = 9.0
    on_hip: bool = False  # overrides the angles


@dataclass(frozen=True)
class Leg:
    """Offsets in heads; positive is to the right."""

    foot: float = 0.0  # from the figure's axis
    knee: float = 0.0  # from the line between hip and foot
    lift: float = 0.0  # of the foot, up the page
    toe: float = 0.0  # -1 points left, 0 at the viewer, 1 right


@dataclass(frozen=True)
class Pose:
    """How the figure stands. It turns towards the right, unless `mirrored`."""

    arms: tuple[Arm, Arm] = (Arm(), Arm())
    legs: tuple[Leg, Leg] = (Leg(-0.22, 0.03, toe=-0.2), Leg(0.22, -0.03, toe=0.2))
    sway: float = 0.0  # contrapposto: 1 pushes the hip out to the right, -1 to the left
    turn: float = 0.0  # degrees: 0 front, 35 three-quarter, 90 side
    back: bool = False
    mirrored: bool = False


@dataclass(frozen=True)
class Head:
    """Hair, features and headwear."""

    hair: Hair = "long"
    length: float = 1.0  # scales hair that hangs
    volume: float = 0.0  # -1 to 1
    parting: float = 0.4  # -1 to 1
    fringe: bool = False
    tilt: float = 0.0  # degrees
    features: bool = False
    glasses: bool = False
    hat: Hat | None = None
    brim: float = 0.85  # half its width, in heads


@dataclass(frozen=True)
class Sleeve:
    """One of a pair of sleeves. Widths are in heads, on top of the arm's own."""

    length: float = 2.0  # 1 reaches the elbow, 2 the wrist
    ease: float = 0.03
    puff: float = 0.0
    bell: float = 0.0


@dataclass(frozen=True)
class Top:
    """A top, or the bodice of a dress."""

    hem: float = WAIST
    neckline: Neckline = "round"
    depth: float = 0.4  # of the neckline
    sleeve: Sleeve | None = None
    loose: float = 0.0  # 0 follows the waist, 1 hangs from the bust
    buttons: bool = False
    folds: int = 0


@dataclass(frozen=True)
class Skirt:
    """A skirt, or the lower part of a dress. Without flare, a straight cut is a pencil skirt."""

    hem: float = KNEE
    flare: float = 0.6
    cut: Cut = "straight"
    folds: int = 4
    slit: bool = False


@dataclass(frozen=True)
class Trousers:
    """Trousers or shorts."""

    hem: float = ANKLE
    width: float = 0.2  # half the width of a leg at the ankle: 0.1 skinny, 0.6 very wide
    crease: bool = False
    cuffs: bool = False
    pockets: bool = True


@dataclass(frozen=True)
class Coat:
    """A jacket or coat."""

    hem: float = 3.9
    gap: float = 0.0  # share of the front left open
    flare: float = 0.05
    loose: float = 0.3
    sleeve: Sleeve = Sleeve(ease=0.06)
    lapels: bool = True
    pockets: bool = True


@dataclass(frozen=True)
class Outfit:
    """Everything worn below the head."""

    top: Top = Top()
    skirt: Skirt | None = Skirt()
    dress: bool = True  # the top and skirt, if there is one, are one garment
    trousers: Trousers | None = None
    waistline: float = WAIST
    coat: Coat | None = None
    shoes: Shoes = "heels"
    shaft: float = 0.5  # of boots: 1 reaches the knee
    straps: bool = False
    belt: bool = False
    legwear: bool = False
    scarf: bool = False
    bag: bool = False


@dataclass(frozen=True)
class Figure:
    """All that is needed to draw one mannequin."""

    body: Body = Body()
    pose: Pose = Pose()
    head: Head = Head()
    outfit: Outfit = Outfit()
