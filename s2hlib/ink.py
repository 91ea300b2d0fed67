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
    mask: np.ndarray  # the marks, without grain, rules or scan borders


def square(side: float) -> np.ndarray:
    """A square kernel of about that side, odd so that it shifts nothing."""
    return np.ones((int(side) | 1,) * 2, np.uint8)


def strongest(channels: np.ndarray) -> np.ndarray:
    """The largest of three channels (H, W, 3), several times faster than NumPy finds it."""
    red, green, blue = cv2.split(channels)
    return cv2.max(cv2.max(red, green), blue)


def points_of(mask: np.ndarray) -> Points:
    """`np.nonzero`, several times faster."""
    return np.divmod(np.flatnonzero(mask > 0), mask.shape[1])


def _is_negative(picture: np.ndarray) -> bool:
    """Whether a picture (H, W, 3) is light on dark, as opposed to a page on a dark desk."""
    step = max(1, max(picture.shape) // 400)
    grey = cv2.cvtColor(picture[::step, ::step], cv2.COLOR_RGB2GRAY)
    if np.median(_rim(grey)) > 110 or np.median(grey) > 110:
        return False
    lines = grey.astype(np.float32) - cv2.medianBlur(grey, 15)  # positive where they are light
    no_sheet = np.median(grey) < 16 and (grey > 200).mean() < 0.1  # a screenshot has black bars
    return bool(no_sheet or (lines**3).sum() > 0)


def on_light(picture: np.ndarray) -> np.ndarray:
    """A drawing (H, W, 3) as dark on light. The palette on black keeps its colours."""
    if not _is_negative(picture):
        return picture
    step = max(1, max(picture.shape) // 400)
    sample = picture[::step, ::step].reshape(-1, 3).astype(np.float32)
    labels, error = _nearest(sample[sample.max(axis=1) > 32], STROKE_COLOURS.astype(np.float32))
    if (error < 12).sum() > 0.6 * len(error) and Stroke.GARMENT in labels[error < 12]:
        return picture | cv2.inRange(picture, (0, 0, 0), (32, 32, 32))[..., None]
    return 255 - picture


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
    paper = _paper(picture)
    absorbed = cv2.divide(cv2.subtract(paper, picture), paper, scale=255)  # 0 where paper is 0
    darkness = strongest(absorbed)
    # The lighter half of any drawing is paper: its spread is the grain that ink must clear.
    sample = darkness[::5, ::5][paper[::5, ::5, 1] > 0]
    low, middle = np.percentile(sample, (10, 40)) if sample.size else (0, 0)
    floor = min(middle + 3.5 * (middle - low), 60) + 12
    if sample.size:
        left, top, width, height = cv2.boundingRect(cv2.extractChannel(paper, 1))
        sheet = np.s_[top : top + height, left : left + width]
        darkness[sheet] = _without_rules(darkness[sheet], floor)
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
    return Ink(absorbed, clear.take(pieces))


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
    # With a desk on three sides or more, only the sheet counts: black paper can show no ink.
    bright = np.bincount(plains[0.7 * grey > np.percentile(_rim(grey), 75)], minlength=count)
    sheet = (bright > 0.1 * grey.size)[plains] & (plains > 0)
    if sheet.any():
        hull = cv2.convexHull(cv2.findNonZero(sheet.astype(np.uint8)))
        blank *= cv2.fillConvexPoly(np.zeros_like(grey), hull, 1)[..., None]
    # Err on the dark side of a sheet's edge, or the edge itself would come out as a line.
    blank = cv2.blur(cv2.erode(blank, square(7)), (3, 3))
    return cv2.resize(blank, None, fx=step, fy=step)[: picture.shape[0], : picture.shape[1]]


def _without_rules(darkness: np.ndarray, floor: float) -> np.ndarray:
    """Erase ruled lines, squares and scan borders from a darkness map (H, W)."""
    height, width = darkness.shape
    step = 1 + max(height, width) // 400
    marks = (255 - shrink(255 - darkness, step) > floor).astype(np.uint8)
    # A filled figure holds long straight lines too. Thick marks are rules only at the very edge.
    inner = tuple(slice(side // 16, side - side // 16) for side in marks.shape)
    marks[inner] -= cv2.morphologyEx(marks, cv2.MORPH_OPEN, square(5))[inner]

    # No figure has a straight stroke from top to toe.
    darkness = _erase(darkness.T, _straight_lines(marks.T, 0.88 * height / step), step, floor).T
    # Spread arms or a hem can span a narrow page, so a level line needs company or an outer place.
    length = min(0.85 * width, 0.5 * height) / step
    middles = np.sort(_straight_lines(marks, length).mean(axis=1)) * step / height
    if (np.diff(middles) > 0.012).sum() >= 5 and np.ptp(middles) > 0.5:
        darkness = _erase(darkness, _straight_lines(marks, 0.7 * length), step, floor)
    level = _straight_lines(marks, max(0.92 * width, 0.45 * height) / step)
    level = level[abs(level.mean(axis=1) * step / height - 0.45) > 0.35]
    return _erase(darkness, level, step, floor)


def _straight_lines(marks: np.ndarray, length: float) -> np.ndarray:
    """Rows (N, 2) at the left and right edges of the long lines within 10° of level."""
    marks = cv2.dilate(marks, np.ones((2, 1), np.uint8))  # paper is never quite flat
    found = cv2.HoughLines(marks, 1, 0.004, max(int(length), 1), min_theta=1.4, max_theta=1.74)
    distance, angle = (np.zeros((0, 2)) if found is None else found.reshape(-1, 2)).T[..., None]
    return (distance - np.cos(angle) * [0, marks.shape[1]]) / np.sin(angle) - 0.5


def _erase(darkness: np.ndarray, lines: np.ndarray, step: int, floor: float) -> np.ndarray:
    """Erase along level `lines`, found at 1/`step` scale, but spare darker or crossing strokes."""
    if not len(lines):
        return darkness
    height, width = darkness.shape
    ends = np.rint((lines + 0.5) * step).astype(int)
    # How dark a rule is: the usual peak of a cut across one.
    rows = np.linspace(ends[:, 0], ends[:, 1], 32).astype(int)
    rows = rows + np.arange(-step, step + 1)[:, None, None]
    columns = np.linspace(0, width - 1, 32).astype(int)[:, None]
    shades = np.median(darkness[rows.clip(0, height - 1), columns].max(axis=0), axis=0)
    if shades.max() <= floor:  # erased already
        return darkness
    limit = 1.4 * np.median(shades[shades > floor])
    band = np.zeros((height, width), np.uint8)
    for left, right in ends[shades > floor].tolist():
        cv2.line(band, (0, left), (width, right), 1, 3 * step + 1)
    erased = np.where((band > 0) & (darkness <= limit), 0, darkness)
    bridged = cv2.morphologyEx(erased, cv2.MORPH_CLOSE, np.ones((6 * step + 1, 1), np.uint8))
    return np.minimum(darkness, bridged)


def is_photograph(ink: Ink) -> bool:
    """Whether this is a colour photograph of a person, and not a drawing or a photo of one.

    Refusing a drawing is the worse mistake, so every sign must agree. The thresholds lie just
    outside the range of CCP's training photos, whole and cut out on white.
    """
    step = 1 + max(ink.mask.shape) // 300
    colours = cv2.blur(ink.absorbed, (step, step))[::step, ::step]
    marked = 1 - cv2.inRange(colours, (0, 0, 0), (30, 30, 30)) // 255
    solid = cv2.morphologyEx(marked, cv2.MORPH_OPEN, square(7))
    inner = cv2.erode(solid, square(5)) > 0
    if inner.mean() < 0.01 or solid.sum() < 0.35 * marked.sum():
        return False  # lines, not areas
    pixels = ink.absorbed[::step, ::step][inner]
    match, error = _nearest(pixels.astype(np.float32), _ABSORBED)
    if ((error < 30) & ~np.isin(match, (Stroke.PAPER, Stroke.FACE, Stroke.PLAIN))).mean() > 0.35:
        return False  # a fat pen in the palette
    _, counts = np.unique(pixels @ [1, 2**8, 2**16], return_counts=True)
    if np.sort(counts)[-12:].sum() > 0.8 * len(pixels):
        return False  # a dozen colours: made in a paint program
    grey = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    slopes = cv2.morphologyEx(cv2.medianBlur(grey, 5), cv2.MORPH_GRADIENT, square(3))
    shaded = (slopes[inner] > 6).mean() > 0.18  # clip art is flat
    colourful = (np.ptp(colours[inner], axis=1) > 25).mean() > 0.02
    deep = np.percentile(grey[inner], 98) > 195  # crayon never gets as dark as a shadow
    # A coloured-in drawing has an outline: a thin line at its edge, darker than the filling.
    peaks = 255 - shrink(255 - cv2.cvtColor(ink.absorbed, cv2.COLOR_RGB2GRAY), step)
    filling = cv2.dilate(cv2.medianBlur(peaks, 7), square(7))
    lined = cv2.subtract(cv2.dilate(peaks, square(5)), filling) > 25
    edge = solid > cv2.erode(solid, square(3))
    outlined = lined[edge].sum() > 0.5 * edge.sum()
    return bool(shaded and colourful and deep and not outlined)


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
    # Purple over teal has the tint of glasses, but navy is darker than both.
    blend = (labels == Stroke.GLASSES) & ~exact & (core.mean(axis=1) < 0.85 * full)
    labels[blend] = Stroke.GARMENT
    labels[~coloured & (core.mean(axis=1) < 0.75 * full)] = Stroke.FACE
    # Resizing turns one red into another, but a hat is at the top and legs are not.
    level = (points[0] - points[0].min()) / max(1, np.ptp(points[0]))
    labels[np.isin(labels, _REDS) & (level < 0.22)] = Stroke.HAT
    labels[(labels == Stroke.HAT) & ~exact & (level > 0.6)] = Stroke.FOOT
    # The darker side names a seam, so a filled face would lose its whole outline to the hair.
    grey = cv2.erode(cv2.inRange(absorbed, (107, 107, 107), (147, 147, 147)), square(9))
    labels[cv2.dilate(grey, square(15))[points] > 0] = Stroke.FACE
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
