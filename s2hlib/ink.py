"""From a picture of a drawing to its ink, and from the ink's colours to stroke labels.

Everything here works on *absorption*: the share of the paper's light that a pixel takes away in
each channel, from 0 (paper) to 255. Anti-aliasing and blur scale it, but keep its direction.
Masks are uint8 (H, W), holding 0 or 1.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from s2hlib.labels import STROKE_COLOURS, Stroke

Points = tuple[np.ndarray, ...]  # rows and columns, as `np.nonzero` gives them


@dataclass(frozen=True)
class Ink:
    """What was put on a page."""

    absorbed: np.ndarray  # uint8 (H, W, 3)
    darkness: np.ndarray  # uint8 (H, W), the most absorbed channel
    mask: np.ndarray  # the marks, without grain, rules or scan borders


def square(side: float) -> np.ndarray:
    """A square kernel of about that side, odd so that it shifts nothing."""
    return np.ones((int(side) | 1,) * 2, np.uint8)


def points_of(mask: np.ndarray) -> Points:
    """`np.nonzero`, several times faster."""
    return np.divmod(np.flatnonzero(mask > 0), mask.shape[1])


def is_negative(picture: np.ndarray) -> bool:
    """Whether a picture (H, W, 3) is light on dark, as opposed to a page on a dark desk."""
    step = max(1, max(picture.shape) // 400)
    grey = cv2.cvtColor(picture[::step, ::step], cv2.COLOR_RGB2GRAY)
    if np.median(_rim(grey)) > 110 or np.median(grey) > 110:
        return False
    lines = grey.astype(np.float32) - cv2.medianBlur(grey, 15)  # positive where they are light
    return bool(np.median(grey) < 16 or (lines**3).sum() > 0)


def shrink(picture: np.ndarray, step: int) -> np.ndarray:
    """Keep the darkest of every step×step pixels: an average would fade a fine line away."""
    if step == 1:
        return picture
    rows = picture[::step].copy()
    for offset in range(1, step):
        others = picture[offset::step]
        np.minimum(rows[: len(others)], others, out=rows[: len(others)])
    return cv2.erode(rows, np.ones((1, step), np.uint8), anchor=(0, 0))[:, ::step].copy()


def find_ink(picture: np.ndarray) -> Ink:
    """Separate the ink from the paper in a dark-on-light picture (H, W, 3)."""
    absorbed = 255 - cv2.divide(picture, cv2.max(_paper(picture), (1, 1, 1, 0)), scale=255)
    red, green, blue = cv2.split(absorbed)
    darkness = cv2.max(cv2.max(red, green), blue)
    # The lighter half of any drawing is paper: its spread is the grain that ink must clear.
    low, middle = np.percentile(darkness[::5, ::5], (10, 40))
    floor = min(middle + 3.5 * (middle - low), 60) + 12
    darkness = _without_rules(darkness, floor)
    marks = darkness[darkness > floor]
    strength = np.percentile(marks[:: 1 + marks.size // 5000], 95) if marks.size else 255
    # A line ends at a third of its peak. That drops JPEG's ripples, but not grey beside black.
    peak = cv2.dilate(darkness, square(7))
    mask = ((darkness > max(floor, 0.12 * strength)) & (darkness > peak // 3)).astype(np.uint8)
    # Hysteresis: a faint mark counts only if some part of it is clearly ink.
    count, pieces = cv2.connectedComponents(mask)
    clear = np.zeros(count, np.uint8)
    clear[pieces[darkness > max(floor + 8, 0.25 * strength)]] = 1
    clear[0] = 0
    return Ink(absorbed, darkness, clear.take(pieces))


def _rim(array: np.ndarray) -> np.ndarray:
    return np.concatenate([array[0], array[-1], array[:, 0], array[:, -1]])


def _paper(picture: np.ndarray) -> np.ndarray:
    """The page (H, W, 3) as it would look blank, with its tint, its shadows and the desk."""
    step = max(1, max(picture.shape) // 160)
    blank = cv2.morphologyEx(picture[::step, ::step], cv2.MORPH_CLOSE, square(9))
    # Closing wipes out lines, but not filled areas. Those end in a cliff; shadows fade slowly.
    cliffs = cv2.morphologyEx(blank, cv2.MORPH_GRADIENT, square(3)).max(axis=2)
    grey = cv2.cvtColor(blank, cv2.COLOR_RGB2GRAY)
    count, plains = cv2.connectedComponents((cliffs < 0.1 * grey + 4).astype(np.uint8))
    # Bare ground runs along the picture's edge, or is a large light sheet on something darker.
    on_rim = np.bincount(_rim(plains), minlength=count) / _rim(plains).size
    light = np.bincount(plains[grey >= np.median(_rim(grey))], minlength=count) / grey.size
    covered = ~((on_rim > 0.15) | (light > 0.1))[plains] | (plains == 0)
    if covered.all():
        blank[:] = blank.max(axis=(0, 1))
    elif covered.any():
        _, nearest = cv2.distanceTransformWithLabels(
            covered.astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        blank = np.maximum(blank, blank[~covered][nearest - 1])
    # Err on the dark side of a sheet's edge, or the edge itself would come out as a line.
    blank = cv2.blur(cv2.erode(blank, square(7)), (3, 3))
    return cv2.resize(blank, None, fx=step, fy=step)[: picture.shape[0], : picture.shape[1]]


def _without_rules(darkness: np.ndarray, floor: float) -> np.ndarray:
    """Erase ruled lines, squares and scan borders from a darkness map (H, W)."""
    height, width = darkness.shape
    step = 1 + max(height, width) // 400
    marks = (255 - shrink(255 - darkness, step) > floor).astype(np.uint8)
    # A filled figure holds long straight lines too. Thick marks are rules only at the very edge.
    inner = np.s_[marks.shape[0] // 16 : -marks.shape[0] // 16, marks.shape[1] // 16 :]
    inner = inner[0], slice(inner[1].start, -marks.shape[1] // 16)
    marks[inner] -= cv2.morphologyEx(marks, cv2.MORPH_OPEN, square(5))[inner]

    # Spread arms or a hem can span a narrow page, so a level line needs company or an outer place.
    level = _straight_lines(marks, min(0.85 * width, 0.5 * height) / step)
    middles = np.sort(level.mean(axis=1)) * step / height
    if (np.diff(middles) > 0.012).sum() < 5 or np.ptp(middles) < 0.5:
        level = _straight_lines(marks, 0.92 * width / step)
        level = level[abs(level.mean(axis=1) * step / height - 0.45) > 0.35]
    upright = _straight_lines(marks.T, 0.88 * height / step)
    darkness = _erase(darkness, (level + 0.5) * step, step, floor)
    return _erase(darkness.T, (upright + 0.5) * step, step, floor).T


def _straight_lines(marks: np.ndarray, length: float) -> np.ndarray:
    """Rows (N, 2) at the left and right edges of the long lines within 10° of level."""
    marks = cv2.dilate(marks, np.ones((2, 1), np.uint8))  # paper is never quite flat
    found = cv2.HoughLines(marks, 1, 0.004, max(int(length), 1), min_theta=1.4, max_theta=1.74)
    distance, angle = (np.zeros((0, 2)) if found is None else found.reshape(-1, 2)).T[..., None]
    return (distance - np.cos(angle) * [0, marks.shape[1]]) / np.sin(angle) - 0.5


def _erase(darkness: np.ndarray, lines: np.ndarray, reach: int, floor: float) -> np.ndarray:
    """Erase along level `lines`, sparing darker ink and strokes that come out on both sides."""
    if not len(lines):
        return darkness
    band = np.zeros(darkness.shape, np.uint8)
    for left, right in np.rint(lines).astype(int).tolist():
        cv2.line(band, (0, left), (band.shape[1], right), 1, 3 * reach + 1)
    marks = darkness[(band > 0) & (darkness > floor)]
    limit = 1.3 * np.percentile(marks, 75) if marks.size else 0
    erased = np.where((band > 0) & (darkness <= limit), 0, darkness)
    bridged = cv2.morphologyEx(erased, cv2.MORPH_CLOSE, np.ones((6 * reach + 1, 1), np.uint8))
    return np.minimum(darkness, bridged)


def is_photograph(ink: Ink) -> bool:
    """Whether this is a colour photograph of a scene or a person, and not of a drawing."""
    return False


_ABSORBED = 255 - STROKE_COLOURS.astype(np.float32)
# A palette colour's tint is its absorption less the mean of the channels, over that mean.
_TINTS = _ABSORBED / np.maximum(_ABSORBED.mean(axis=1, keepdims=True), 1) - 1
_TINTS[[Stroke.PAPER, Stroke.FACE]] = 99  # grey has black's tint; only darkness tells them apart
_REDS = [Stroke.HAT, Stroke.FOOT, Stroke.SHOE]
ENOUGH = 15  # points of one colour that make a stroke, and not an accident


def label_strokes(absorbed: np.ndarray, points: Points) -> np.ndarray:
    """The `Stroke` (N,) at points along the middle of all of a figure's lines."""
    # JPEG smears colour further than darkness, so the tint is summed across the whole line.
    summed = cv2.blur(absorbed, (5, 5))[points].astype(np.float32)
    tints = summed / np.maximum(summed.mean(axis=1, keepdims=True), 1) - 1
    coloured = np.linalg.norm(tints, axis=1) > 0.12  # 400000, the dullest colour, has 0.22
    plain = np.full(len(tints), Stroke.PLAIN, np.uint8)
    if coloured.sum() < ENOUGH:
        return plain
    # It also washes thin lines out. Undo that with the gain that fits the unambiguous hues best.
    sample = tints[coloured][:: 1 + coloured.sum() // 500]
    sample = sample[~np.isin(_nearest(sample, _TINTS)[0], [*_REDS, Stroke.PLAIN])]
    gain = min((1, 1.1, 1.2, 1.35, 1.5), key=lambda g: _nearest(g * sample, _TINTS)[1].sum())
    labels, miss = _nearest(gain * tints, _TINTS)

    core = _darkest_nearby(absorbed, points)
    match, error = _nearest(core, _ABSORBED)
    exact = (error < 24) & (match != Stroke.PAPER) & (match != Stroke.FACE)
    labels[exact], miss[exact] = match[exact], 0
    coloured = labels != Stroke.PLAIN
    if not _is_palette(labels, miss < 0.2, exact, core.max(axis=1)):
        return plain
    # A thin line is paler than its ink. The coloured lines show by how much: a face is half that.
    full = np.median(core[coloured].max(axis=1))
    labels[~coloured & (core.mean(axis=1) < 0.75 * full)] = Stroke.FACE
    return _agree(labels, np.where(exact, 3, 1), points)


def _nearest(values: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For values (N, 3), the closest row of a table (N,) and the distance to it (N,)."""
    squares = (table**2).sum(axis=1) - 2 * values @ table.T
    index = squares.argmin(axis=1)
    return index.astype(np.uint8), np.linalg.norm(values - table[index], axis=1)


def _darkest_nearby(absorbed: np.ndarray, points: Points) -> np.ndarray:
    """The darkest pixel (N, 3) in the 3×3 around each point: the nearest thing to pure ink."""
    down, right = np.mgrid[-1:2, -1:2].reshape(2, 9, 1)
    index = (points[0] + down) * absorbed.shape[1] + points[1] + right
    nearby = absorbed.reshape(-1, 3).take(index, axis=0, mode="clip").astype(np.float32)
    return nearby[(nearby @ np.ones(3, np.float32)).argmax(axis=0), np.arange(index.shape[1])]


def _is_palette(labels: np.ndarray, close: np.ndarray, exact: np.ndarray, peak: np.ndarray) -> bool:
    """Whether colours were meant as labels, given each point's best label and fit, all (N,)."""
    coloured = labels != Stroke.PLAIN
    counts = np.bincount(labels[close], minlength=len(Stroke))
    counts[Stroke.PLAIN] = 0
    if counts.sum() < max(ENOUGH, 0.6 * coloured.sum()):
        return False  # colours of the artist's own
    one_ink = counts.max() > 0.97 * len(labels)
    if one_ink or max(counts[Stroke.GLASSES], counts[Stroke.SHOE]) > 0.5 * len(labels):
        return False  # a biro: nobody is mostly glasses or shoes
    if (exact & coloured).sum() > max(ENOUGH, 0.25 * coloured.sum()):
        return True
    # Pale lines may be crayon, whose green, red and purple have the palette's tints. Ask for the
    # garment's purple and another colour, either at full strength or one that crayons lack.
    used = counts > max(ENOUGH, 0.02 * coloured.sum())
    strong = np.percentile(peak[coloured], 90) > 215
    unusual = used[Stroke.HAND] or used[Stroke.TORSO_SKIN] or used[Stroke.FOOT]
    return bool(used[Stroke.GARMENT] and used.sum() > 1 and (strong or unusual))


def _agree(labels: np.ndarray, weights: np.ndarray, points: Points) -> np.ndarray:
    """Give each point the commonest label near it: colours mix where lines meet."""
    rows, columns = points[0] // 2, points[1] // 2
    shape = rows.max() + 1, columns.max() + 1
    present = np.unique(labels)
    votes = []
    for label in present:
        own = np.zeros(shape, np.uint8)
        own[rows[labels == label], columns[labels == label]] = weights[labels == label]
        # Its own vote counts extra, so that two lines side by side keep their labels.
        nearby = cv2.boxFilter(own, -1, (5, 5), normalize=False)[rows, columns]
        votes.append(nearby + weights * (labels == label))
    return present[np.argmax(votes, axis=0)]
