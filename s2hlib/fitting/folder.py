"""What `--generator` names: a checkpoint, or the folder that `s2h train fit` made for one."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import torch

from s2hlib import weights
from s2hlib.errors import InputError
from s2hlib.files import read_json, replacing
from s2hlib.fitting.branch import SemanticBranch, attach
from s2hlib.stylegan import official
from s2hlib.stylegan.generator import Generator
from s2hlib.weights import M, Models

VERSION = 1
MANIFEST = "fitted.json"
BASE = "base-generator.safetensors"
FITTED = ("semantic-branch", "sketch-encoder", "photo-encoder")  # of no use with another generator


@dataclass(frozen=True)
class WithGenerator(Models):
    """`Models`, but with `source` for the generator and for all that depends on it."""

    source: Path = Path()

    def path(self, name: str) -> Path:
        """The file that `name` stands for. A fitted part's file may not exist yet."""
        if name == "generator":
            return self.source / BASE if self.source.is_dir() else self.source
        fitted = self.source / f"{name}.safetensors"
        return fitted if name in FITTED or fitted.exists() else super().path(name)

    def load(self, kind: type[M], name: str) -> M:
        """A fresh, frozen copy of a model. The generator has its branch, if one has been fitted."""
        if name != "generator":
            return super().load(kind, name)
        generator = open_generator(self.path(name), self.device)
        if self.path("semantic-branch").exists():
            attach(generator, super().load(SemanticBranch, "semantic-branch"))
        return cast(M, generator)


def open_generator(path: Path, device: torch.device | str = "cpu") -> Generator:
    """The generator in an official pickle, or in one of our weight files."""
    if path.suffix == ".safetensors":
        return weights.load(Generator, path, device)
    return official.load(path, device)


def choose_models(
    folder: str | os.PathLike[str] | None,
    generator: str | os.PathLike[str] | None,
    device: torch.device | str,
) -> Models:
    """The weights for `--models` and `--generator`. A fitted folder may be given as either."""
    if folder is not None and (Path(folder) / MANIFEST).exists():
        folder, generator = None, generator or folder
    if generator is None:
        return Models(folder, device)
    source = Path(generator)
    if not source.exists():
        raise InputError(f"{source}: no such generator")
    if source.is_dir():
        read_manifest(source)
    return WithGenerator(folder, device, source)


def read_manifest(folder: Path) -> dict[str, Any]:
    """A fitted folder's version, and the name and digest of the file that it was made for."""
    return read_json(folder / MANIFEST, VERSION, f"{folder}: not a folder from `s2h train fit`")


def check_folder(folder: Path, source: Path) -> None:
    """Refuse a folder that holds the work of another generator, or of other training."""
    if (folder / MANIFEST).exists():
        manifest = read_manifest(folder)
        if not source.samefile(folder) and manifest.get("sha256") != digest(source):
            raise InputError(f"{folder}: was fitted to another generator; choose a new folder")
    elif any(path.name != BASE for path in folder.glob("[!.]*.safetensors")):
        raise InputError(f"{folder}: holds other weight files; choose a new folder")


def create(folder: Path, source: Path) -> None:
    """Begin a fitted folder, with an exact copy of the generator: it then needs no other file."""
    if (folder / MANIFEST).exists():
        return
    weights.save(open_generator(source), folder / BASE, [], exact=True)
    manifest = {"version": VERSION, "generator": source.name, "sha256": digest(source)}
    with replacing(folder / MANIFEST) as scratch:
        scratch.write_text(json.dumps(manifest, indent=2) + "\n")


def digest(path: Path) -> str:
    """A file's SHA-256."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror})") from error
