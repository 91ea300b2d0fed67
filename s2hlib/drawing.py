"""From any drawing to what the networks expect: one framed figure, in an even pen.

Lengths are shares of the figure's height unless they say pixels. Masks are uint8 (H, W), 0 or 1.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from s2hlib import images
from s2hlib.errors import InputError
from s2hlib.frame import Frame, Size
from s2hlib.ink import (
    Ink,
    find_ink,
    is_photograph,
    label_strokes,
    on_light,
    points_of,
    shrink,
    square,
    strongest,
)

SIZE: Size = (512, 256)
WORKING_SIDE = 1200  # pixels; longer pages are reduced first
SMALLEST_FIGURE = 24  # pixels; anything shorter is a speck
DRIFT = np.array([[-0.2], [0.3]])  # how far thinning moves a stroke down and across, on average
WIDEST_PEN = 0.033  # anything wider is a filled area: a forearm is about 0.04


@dataclass(frozen=True)
class Drawing:
    """A figure's strokes, and where on the original canvas they came from."""

    strokes: np.ndarray  # uint8 (512, 256) of `Stroke`, in a 2-pixel pen
    frame: Frame
    shades: np.ndarray  # uint8 (512, 256): how dark the figure is, in the pen that it was drawn in


def read_drawing(source: images.Source) -> Drawing:
    """Find the figure in a drawing, frame it, and redraw it in labelled, even strokes."""
    return find_figure(images.read(source, "sketch"), images.describe(source, "sketch"))


def find_figure(picture: np.ndarray, name: str) -> Drawing:
    """`read_drawing`, for a picture (H, W, 3) that is already open. Errors call it `name`."""
    canvas = picture.shape[0], picture.shape[1]
    picture = on_light(picture)
    ink, step = _reduced_ink(picture)
    if is_photograph(ink):
        raise InputError(
            f"{name}: this is a photograph, not a drawing; "
            "the sketch and the reference may be swapped"
        )
    figure, corner = isolate(ink.mask), np.zeros((2, 1), int)
    left, top, width, height = cv2.boundingRect(figure)
    if step > 1 and 0 < max(height, 2 * width) < 0.8 * SIZE[0]:  # small on a large page: look again
        corner = np.maximum(np.array([[top], [left]]) - height // 4, 0) * step
        bottom, right = (np.array([top + height, left + width]) + height // 4) * step
        ink, step = _reduced_ink(picture[corner[0, 0] : bottom, corner[1, 0] : right])
        figure = isolate(ink.mask)
        left, top, width, height = cv2.boundingRect(figure)
    if not height:
        cause = "it holds only specks or writing" if ink.mask.any() else "the page is blank"
        raise InputError(f"{name}: no figure in the sketch; {cause}")

    # From here on, work in a box around the figure, at least as fine as the frame.
    box = Frame(top - 4, left - 4, height + 8, width + 8, figure.shape)
    corner += np.array([[box.top], [box.left]]) * step
    ink = Ink(box.cut(ink.absorbed), box.cut(figure))
    zoom = int(np.ceil(0.9 * SIZE[0] / max(height, 2 * width)))
    lines = centre_lines(ink, zoom)
    rows, columns = points_of(lines)
    labels = label_strokes(ink.absorbed, (rows // zoom, columns // zoom))

    near, scale = Frame.around(silhouette(lines)), step / zoom
    y, x = corner[:, 0] + scale * np.array([near.top + near.height / 2, near.left + near.width / 2])
    frame = Frame.centred(y, x, near.height * scale, SIZE[0] / SIZE[1], canvas)
    on_canvas = corner + (np.stack([rows, columns]) + 0.5) * scale
    in_frame = (on_canvas - [[frame.top], [frame.left]]) * SIZE[0] / frame.height
    return Drawing(_redraw(in_frame - DRIFT, labels), frame, _shades(ink, near))


def _shades(ink: Ink, frame: Frame) -> np.ndarray:
    """The darkness of the marks and of their soft edges, in a frame on a zoomed copy of the ink."""
    darkness = strongest(ink.absorbed) * cv2.dilate(ink.mask, square(3))
    return frame.scaled(darkness.shape).crop(darkness, SIZE, 0)


def _reduced_ink(picture: np.ndarray) -> tuple[Ink, int]:
    """The ink at a working size, and how many of the picture's pixels lie along one of its own."""
    step = -(-max(picture.shape) // WORKING_SIDE)
    return find_ink(shrink(picture, step)), step


def _redraw(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Draw labelled points (2, N), at the frame's scale, with a 2-pixel pen."""
    strokes = np.zeros(SIZE, np.uint8)
    rows, columns = np.clip(points - 0.5, 0, np.array(SIZE)[:, None] - 1).astype(int)
    strokes[rows, columns] = labels
    strokes *= thin(strokes > 0)
    strokes = cv2.dilate(strokes, np.ones((2, 2), np.uint8))
    # Pencil grain leaves crumbs no bigger than two dabs of the pen.
    _, pieces = cv2.connectedComponents(strokes)
    return strokes * (np.bincount(pieces.ravel()) > 8).take(pieces)


def silhouette(mask: np.ndarray, gap: float = 0.05) -> np.ndarray:
    """Everything that a figure's outline encloses, once gaps up to `gap` are closed."""
    reach = int(gap * cv2.boundingRect(mask)[3] / 2) + 1
    kernel = square(2 * reach + 1)
    grown = cv2.dilate(np.pad(mask, reach + 1), kernel)
    outlines, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(grown, outlines, -1, 1, cv2.FILLED)
    return cv2.erode(grown, kernel)[reach + 1 : -reach - 1, reach + 1 : -reach - 1]


def isolate(mask: np.ndarray) -> np.ndarray:
    """The part of an ink mask that is the figure: empty if there is none."""
    step = 1 + max(cv2.boundingRect(mask)[2:]) // 900  # any coarser, and letters run together
    marks = 1 - shrink(1 - mask, step)
    # Pieces are marks that all but touch, as the grains of a pencil line do.
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(marks, square(3)))
    sizes = stats[:, 2:4].max(axis=1)
    sizes[0] = 0
    wanted = sizes > max(7, 0.015 * sizes.max())  # specks must not link the figure to a note
    wanted &= ~_page_edges(pieces, stats)
    wanted &= ~_writing(marks, pieces, stats, wanted)
    figure = _gather(marks * wanted.take(pieces))
    if cv2.boundingRect(figure)[3] * step < max(SMALLEST_FIGURE, 0.03 * min(mask.shape)):
        return np.zeros_like(mask)
    # Whatever lies within the outline comes back: eyes, buttons, a slogan.
    inside = cv2.dilate(silhouette(figure), square(3))
    inside = cv2.resize(inside, None, fx=step, fy=step, interpolation=cv2.INTER_NEAREST)
    return mask & inside[: mask.shape[0], : mask.shape[1]]


def _page_edges(pieces: np.ndarray, stats: np.ndarray) -> np.ndarray:
    """Which pieces (N,) are slivers along the picture's edge, or empty boxes around much of it."""
    start, size = stats[:, :2], stats[:, 2:4]
    at_edge = (start == 0) | (start + size == pieces.shape[::-1])
    found = (at_edge & (8 * size < size[:, ::-1])).any(axis=1)
    for index in 1 + np.flatnonzero(stats[1:, 2] * stats[1:, 3] > 0.25 * pieces.size):
        piece = (pieces == index).astype(np.uint8)
        hull = cv2.convexHull(cv2.findNonZero(piece))
        within = cv2.fillConvexPoly(np.zeros_like(piece), hull, 1)
        within = cv2.erode(within, square(0.5 * stats[index, 2:4].min()), borderValue=0)
        boxy = cv2.contourArea(hull) > 0.85 * np.prod(cv2.minAreaRect(hull)[1])
        empty = (piece & within).sum() < 0.05 * stats[index, 4]
        content = cv2.boundingRect(within * (pieces > 0))[3]  # a boxy coat frames no figure
        found[index] |= boxy and empty and content > 0.6 * cv2.boundingRect(within)[3]
    return found


def _writing(
    marks: np.ndarray, pieces: np.ndarray, stats: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """Which pieces (N,) are notes: low, wide rows of upright strokes, and marks among them."""
    heights = stats[:, 3] * wanted
    tallest = max(heights.max(), 0.3 * len(marks))
    letters = marks * (wanted & (heights < 0.12 * tallest)).take(pieces)
    joined = cv2.dilate(letters, np.ones((1, int(0.03 * tallest) | 1), np.uint8))
    count, rows, boxes, _ = cv2.connectedComponentsWithStats(joined)
    starts = np.bincount(rows[:, 1:][letters[:, 1:] > letters[:, :-1]], minlength=count)
    # A level cut meets four strokes in a pair of shoes, and more in a word or two.
    is_text = (boxes[:, 2] > 2.5 * boxes[:, 3]) & (starts > 5 * boxes[:, 3])
    if not is_text.any():
        return np.zeros_like(wanted)
    zone = cv2.dilate(is_text.take(rows).astype(np.uint8), square(0.1 * tallest))
    covered = np.bincount(pieces[zone > 0], minlength=len(stats))
    low = heights < 0.4 * tallest
    found = low & (covered > 0.5 * stats[:, 4])
    # Lines of text that touch each other, or a rule, make one tall piece at the zone's edge. A head
    # may be there too, but it encloses most of its box, which writing never does.
    for index in np.flatnonzero(wanted & low & ~found & (covered > 0)):
        left, top, width, height = stats[index, :4]
        piece = (pieces[top : top + height, left : left + width] == index).astype(np.uint8)
        wide = width > 0.3 * tallest or covered[index] > 0.15 * stats[index, 4]
        found[index] = wide and silhouette(piece, 0.1).mean() < 0.45
    return found


def _gather(marks: np.ndarray) -> np.ndarray:
    """The largest group of marks, with the loose parts that belong to it."""
    if not marks.any():
        return marks
    reach = square(0.03 * cv2.boundingRect(marks)[3])  # the gaps that a quick hand leaves
    pad = len(reach)
    marks = np.pad(marks, pad)
    count, groups, stats, centres = cv2.connectedComponentsWithStats(cv2.dilate(marks, reach))
    widths, heights = stats[:, 2] - pad + 1, stats[:, 3] - pad + 1
    chosen = np.zeros(count, bool)
    chosen[1 + np.argmax((heights * np.sqrt(stats[:, 4] * np.minimum(widths, heights)))[1:])] = True
    while True:
        figure = marks * chosen.take(groups)
        left, _, width, height = cv2.boundingRect(figure)
        # A head or a shoe may float well above or below the body. A hand stays closer.
        around = cv2.dilate(figure, np.ones((int(0.16 * height) | 1, int(0.1 * height) | 1), "u1"))
        near = np.bincount(groups[(around & marks) > 0], minlength=count) > 0
        beside = abs(centres[:, 0] - left - width / 2) > width / 2
        neighbour = beside & (heights > 0.6 * height) & (widths > 0.6 * width)  # a second figure
        stray = (np.maximum(widths, heights) < 0.03 * height) | (widths > 8 * heights)
        joining = near & ~(chosen | neighbour | stray)
        if not joining.any():
            return figure[pad:-pad, pad:-pad]
        chosen |= joining


def centre_lines(ink: Ink, zoom: int = 1) -> np.ndarray:
    """One-pixel lines along strokes and around filled areas, `zoom` times the size of the ink."""
    mask, absorbed = ink.mask, ink.absorbed
    height = cv2.boundingRect(mask)[3] * zoom
    mask = _without_pinholes(mask, height / zoom)
    if zoom > 1:  # a threshold below a half keeps one-pixel diagonals in one piece
        mask = (cv2.resize(mask * 255, None, fx=zoom, fy=zoom) > 100).astype(np.uint8)
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    ridge = (mask > 0) & (depth >= cv2.dilate(depth, square(3)))
    pen = 2 * float(np.median(depth[ridge]))
    # In a figure that is solid ink, the thinnest parts are arms and ankles, and no pen at all.
    solid = depth.max() > 0.04 * height and mask.sum() > 0.85 * silhouette(mask, 0).sum()
    if solid or pen > WIDEST_PEN * height + 1:
        pen = 2
    # A filled area is deeper than two strokes side by side. Hollow it, leaving a rim of one pen.
    radius = max(1.1 * pen, 0.009 * height)
    if depth.max() > radius:
        away = cv2.distanceTransform((depth <= radius).astype(np.uint8), cv2.DIST_L2, 3)
        hollow = (depth > pen) & (away < radius)
        if hollow.sum() > 0.05 * np.count_nonzero(mask):  # only then is there room for detail
            hollow &= ~_seams(cv2.resize(absorbed, None, fx=zoom, fy=zoom), hollow, 0.012 * height)
        mask = mask * ~hollow
    return thin(mask)


def _without_pinholes(mask: np.ndarray, height: float) -> np.ndarray:
    """Fill the holes in grainy ink, in a figure `height` pixels tall: each would thin to a loop."""
    outlines, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    inked = cv2.blur(mask * 255, square(0.05 * height).shape) / np.float32(255)
    grain = []
    for outline, (*_, parent) in zip(outlines, tree[0], strict=True):
        x, y = outline[0, 0]
        side = 0.025 if inked[y, x] > 0.7 else 0.006  # crayon leaves larger holes than a line does
        button = max(cv2.boundingRect(outlines[parent])[2:]) < 0.025 * height
        if parent >= 0 and not button and cv2.contourArea(outline) < (side * height) ** 2 + 2:
            grain.append(outline)
    return cv2.drawContours(mask.copy(), grain, -1, 1, cv2.FILLED)


def _seams(absorbed: np.ndarray, filled: np.ndarray, pen: float) -> np.ndarray:
    """In `filled` areas: where darker lines up to `pen` pixels wide run, or two colours meet."""
    smooth = cv2.blur(absorbed, (3, 3))
    fills = cv2.morphologyEx(smooth, cv2.MORPH_OPEN, square(pen))
    steps = cv2.morphologyEx(fills, cv2.MORPH_GRADIENT, square(5))
    change = strongest(cv2.max(cv2.subtract(smooth, fills), steps))
    # From 400000 to 800000 is a step of 64. In crayon, a seam must also stand out from the grain.
    return change > 48 + 3 * np.median(change[filled][::7])


def _removable() -> np.ndarray:
    """Guo and Hall's (1989) test for both half-steps (2, 256), by a pixel's eight neighbours."""
    n, ne, e, se, s, sw, w, nw = (np.arange(256) >> np.arange(8)[:, None]) & 1
    crossings = (~n & (ne | e)) + (~e & (se | s)) + (~s & (sw | w)) + (~w & (nw | n))
    pairs = np.minimum(
        (nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw)
    )
    sheltered = np.stack([(s | sw | ~nw) & w, (n | ne | ~se) & e])
    return (crossings == 1) & (pairs >= 2) & (pairs <= 3) & (sheltered == 0)


_REMOVABLE = _removable()


def thin(mask: np.ndarray) -> np.ndarray:
    """Peel a mask down to connected one-pixel lines, visiting only the pixels that are set."""
    padded = np.pad(mask > 0, 1).view(np.uint8)
    flat, row = padded.ravel(), padded.shape[1]
    around = (-row, 1 - row, 1, row + 1, row, row - 1, -1, -row - 1)
    left, before = np.flatnonzero(flat.view(bool)), -1
    while len(left) != before:
        before = len(left)
        for removable in _REMOVABLE:
            peeled = removable.take(sum(flat.take(left + d) << i for i, d in enumerate(around)))
            flat[left[peeled]] = 0
            left = left[~peeled]
    return flat.reshape(padded.shape)[1:-1, 1:-1].copy()
