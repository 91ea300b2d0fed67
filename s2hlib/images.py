"""Reading and writing pictures. Inside the library a picture is RGB uint8 (H, W, 3)."""

import io
import os
import warnings
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

from s2hlib.errors import InputError
from s2hlib.files import check_writable, replacing

pillow_heif.register_heif_opener(thumbnails=False)

Source = str | os.PathLike[str] | Image.Image | np.ndarray | io.BytesIO
MAX_PIXELS = 150_000_000


def describe(source: Source, role: str) -> str:
    """How messages refer to an input: its path, or else its role, such as "the sketch"."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"the {role}"


def read(source: Source, role: str = "image", enough: int | None = None) -> np.ndarray:
    """Any image as it looks in a viewer: upright, in sRGB, with transparency on white.

    One whose longer side is several times `enough` pixels is reduced that many times.
    """
    name = describe(source, role)
    if not isinstance(source, str | os.PathLike | Image.Image | np.ndarray | io.BytesIO):
        raise InputError(
            f"{name}: expected a path, an image or an array, not {type(source).__name__}"
        )
    try:
        if isinstance(source, np.ndarray):
            return _as_seen(_from_array(source), enough)
        if isinstance(source, Image.Image):
            return _as_seen(source, enough)
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(source) as image,
        ):
            _check_size(image)
            if enough and (times := max(image.size) // enough) > 1:  # a JPEG can decode small
                image.draft(None, (max(1, image.width // times), max(1, image.height // times)))
            return _as_seen(image, enough)
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: larger than {MAX_PIXELS // 10**6} megapixels") from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{name}: not an image, or in a format that cannot be read") from error
    except (OSError, ValueError, SyntaxError, TypeError, EOFError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{name}: cannot read the {role} ({cause})") from error


def _from_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.size == 0 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise ValueError(f"its shape is {array.shape}, not (H, W), (H, W, 3) or (H, W, 4)")
    if array.dtype == np.uint8:
        return Image.fromarray(array)
    white = 65535 if array.dtype == np.uint16 else 255 if array.dtype.kind in "iu" else 1
    if not (array.min() >= 0 and array.max() <= white):
        raise ValueError(f"{array.dtype} values must lie between 0 and {white}")
    return Image.fromarray(np.rint(array * (255 / white)).astype(np.uint8))


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError


def _as_seen(image: Image.Image, enough: int | None) -> np.ndarray:
    _check_size(image)
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA", "CMYK") else None
    if image.mode.startswith(("I", "F")):  # Pillow would clip deep grey, not scale it
        image = _eight_bits(image)
    if image.mode not in ("RGB", "RGBA", "CMYK") or "transparency" in image.info:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    if enough and (times := max(image.size) // enough) > 1:
        image = image.reduce(times)
    if profile:
        mode = "RGBA" if image.mode == "RGBA" else "RGB"
        srgb = ImageCms.createProfile("sRGB")
        with suppress(ImageCms.PyCMSError):  # viewers, too, ignore a profile that does not fit
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode)
                or image
            )
    if image.mode == "RGBA":
        image = _flattened(image)
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def _eight_bits(image: Image.Image) -> Image.Image:
    """Such a file does not say what white is, so its lightest pixel has to."""
    values = np.asarray(image)
    whites = (1, 255, 65535) if image.mode == "F" else (255, 65535)
    white = next((white for white in whites if values.max() < 1.5 * white), values.max())
    grey = Image.fromarray(np.rint((values * np.float32(255 / white)).clip(0, 255)).astype("u1"))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _flattened(image: Image.Image) -> Image.Image:
    """On white; but white lines, which would vanish there, on black."""
    seen = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    if np.asarray(seen).min() > 235 and 0 < np.asarray(image)[..., 3].mean() < 64:
        return Image.alpha_composite(Image.new("RGBA", image.size, "black"), image)
    return seen


def paletted(labels: np.ndarray, colours: np.ndarray) -> Image.Image:
    """A label map (H, W) as a palette image, whose indices are the labels."""
    image = Image.fromarray(labels.astype(np.uint8))
    image.putpalette(colours.tobytes())
    return image


def palette_of(source: Source) -> bytes:
    """The palette of an image that `read` has accepted, or nothing if it has none."""
    if isinstance(source, np.ndarray):
        return b""
    with nullcontext(source) if isinstance(source, Image.Image) else Image.open(source) as image:
        return bytes(image.getpalette() or ()) if image.mode == "P" else b""


def save(image: Image.Image, path: str | os.PathLike[str]) -> None:
    """Write atomically, in the format of the suffix. A PNG keeps the text in `image.info`."""
    check_output(Path(path), [])
    with replacing(path) as scratch:
        image.save(scratch, pnginfo=png_text(image), quality=95)


def png_text(image: Image.Image) -> PngImagePlugin.PngInfo:
    """The text in `image.info`, as chunks for a PNG."""
    text = PngImagePlugin.PngInfo()
    for key, value in image.info.items():
        if isinstance(key, str) and isinstance(value, str):
            text.add_text(key, value)
    return text


def check_output(path: Path, inputs: Iterable[Path | None], lossless: bool = False) -> None:
    """Refuse, before any work is done, a picture that cannot or should not be written here."""
    suffixes = (
        (".png",) if lossless else (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp")
    )
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {', '.join(suffixes)}")
    check_writable(path)
    for other in filter(None, inputs):
        if _same_file(path, other):
            raise InputError(f"{path}: writing here would overwrite {other}; choose another name")


def _same_file(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:  # one of them is not there yet
        return os.path.realpath(path) == os.path.realpath(other)


def listed(folder: Path) -> list[Path]:
    """The image files in a folder, by name. Hidden files and folders are left out."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    readable = {end for end, kind in Image.registered_extensions().items() if kind in Image.OPEN}
    files = [f for f in sorted(folder.iterdir()) if not (f.name.startswith(".") or f.is_dir())]
    if not (found := [file for file in files if file.suffix.lower() in readable]):
        raise InputError(f"{folder}: no images in this folder")
    return found
