"""The `s2h` command. `arguments` declares it without importing torch; `commands` does the work."""

import logging
import sys
from collections.abc import Sequence

from s2hlib.cli import outputs
from s2hlib.cli.arguments import parser
from s2hlib.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    arguments = parser().parse_args(argv)
    logging.basicConfig(format="s2h: %(message)s")
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        outputs.check(arguments)
        from s2hlib.cli import commands

        getattr(commands, arguments.command)(arguments)
    except InputError as error:
        print(f"s2h: {error}", file=sys.stderr)
        return 1
    except OSError as error:  # such as a folder that may not be entered
        if error.filename is None:
            raise
        print(f"s2h: {error.filename}: {error.strerror}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
