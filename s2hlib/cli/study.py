"""`s2h study`."""

import json
import webbrowser
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from s2hlib import results
from s2hlib.errors import InputError
from s2hlib.pipeline import Sketch2Human
from s2hlib.study import Sitting, Study, preference, realism, tally
from s2hlib.study.server import server_for


def study(arguments: Namespace) -> None:
    """Make a study of either protocol, run it, or tally it."""
    if arguments.action == "run":
        _run(Sitting(Study.open(arguments.folder), arguments.participant), arguments)
    elif arguments.action == "tally":
        _tally(Study.open(arguments.folder), arguments.json)
    else:
        made = _make(arguments)
        print(f"{len(made.trials)} trials; begin with s2h study run {made.folder} PARTICIPANT")


def _make(arguments: Namespace) -> Study:
    folder, count, seed = arguments.folder, arguments.count, arguments.seed
    if arguments.action == "realism":
        read = Sketch2Human.load().parser.read
        return realism(folder, arguments.real, arguments.generated, read, count, seed)
    systems = {name: Path(path) for name, path in arguments.system}
    if len(systems) < len(arguments.system):
        raise InputError("two systems have the same name")
    return preference(folder, arguments.sketches, arguments.references, systems, count, seed)


def _run(sitting: Sitting, arguments: Namespace) -> None:
    done = len(sitting.answers())
    server, address = server_for(sitting, arguments.port)
    print(f"{done} of {len(sitting.steps)} answered. Open {address}; Ctrl-C stops.", flush=True)
    with server, suppress(KeyboardInterrupt):
        if not arguments.no_browser:
            webbrowser.open(address)
        server.serve_forever()


def _tally(counted: Study, as_json: bool) -> None:
    figures = tally(counted)
    if as_json:
        print(json.dumps(figures, indent=2))
        return
    print(
        "participants: {participants}, finished: {finished}, answers: {answers}".format(**figures)
    )
    columns = next(iter(figures["shares"].values()))["intervals"]
    print(results.markdown(figures["shares"], list(columns)))
