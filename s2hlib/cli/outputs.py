"""Where each command writes, so that a bad place is refused before anything is even imported."""

import os
from argparse import Namespace

from s2hlib.files import cache_folder, check_writable

FILES = ("generate", "tune", "sketch", "parse", "demo", "bench")  # the others' `-o` is a folder


def check(arguments: Namespace) -> None:
    """Refuse any output that could not be written."""
    given, command = vars(arguments), arguments.command
    files = [given.get("save_layout"), given.get("reconstruction")]
    folders = []
    if command == "study":
        places = {"tally": None, "run": arguments.folder / "answers"}
        folders = [places.get(arguments.action, arguments.folder)]
    elif command == "evaluate":
        folders = [arguments.export] if arguments.export else [arguments.output, arguments.sheets]
    elif command == "data":
        folders = [arguments.output, cache_folder()]
    else:
        inputs = filter(None, (given.get("sketch"), given.get("reference")))
        one = command in FILES and not any(map(os.path.isdir, inputs))
        (files if one else folders).append(arguments.output)
    for path in filter(None, files):
        check_writable(path)
    for path in filter(None, folders):
        check_writable(path, folder=True)
