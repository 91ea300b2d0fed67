"""One participant's way through a study. The answers file is the only state."""

import base64
import json
import re
from pathlib import Path
from typing import Any

from s2hlib.errors import InputError
from s2hlib.files import replacing
from s2hlib.study.design import GLIMPSE, QUESTIONS, VERSION, Study, read_versioned

PAGE = Path(__file__).parent / "static"


class Sitting:
    """Shows the first question that has no answer yet, and saves each answer as it is given."""

    def __init__(self, study: Study, participant: str) -> None:
        if not re.fullmatch(r"\w[\w-]{0,39}", participant):
            advice = "use up to 40 letters, digits, hyphens and underscores"
            raise InputError(f"{participant}: not a name for a participant; {advice}")
        self.study, self.participant = study, participant.lower()
        self.path = study.folder / "answers" / f"{self.participant}.json"
        self.steps = study.steps(self.participant)

    def answers(self) -> list[dict[str, Any]]:
        """What has been saved, in order: each answer's trial, question, choice and its place."""
        if not self.path.exists():
            return []
        answers: Any = read_versioned(self.path).get("answers")
        try:
            if answers == [self._answer(n, each["place"]) for n, each in enumerate(answers)]:
                return answers
        except (KeyError, TypeError, IndexError):
            pass
        raise InputError(f"{self.path}: these answers do not fit this study and participant")

    def _answer(self, step: int, place: int) -> dict[str, Any]:
        trial, question, choices = self.steps[step]
        return {"trial": trial, "question": question, "choice": choices[place], "place": place}

    def answer(self, step: int, place: int) -> None:
        """Save the choice at `place`. A repeated click, or one in a stale window, is ignored."""
        answers = self.answers()
        if step != len(answers) or step == len(self.steps):
            return
        if type(place) is not int or not 0 <= place < len(self.steps[len(answers)].choices):
            raise InputError(f"{place}: not one of the choices")
        saved = {"version": VERSION, "answers": [*answers, self._answer(len(answers), place)]}
        with replacing(self.path) as scratch:
            scratch.write_text(json.dumps(saved, indent=1) + "\n")

    def view(self) -> dict[str, Any]:
        """What the page is to show. Nothing in it says which system made a picture."""
        study, step = self.study, len(self.answers())
        view = {"step": step, "steps": len(self.steps)}
        if step == len(self.steps):
            return view
        trial, question, choices = self.steps[step]
        if study.protocol == "realism":
            text = "Was that a photo, or generated?"
            return view | {"question": text, "glimpse": self._url(trial, 0), "time": GLIMPSE}
        return view | {
            "question": QUESTIONS[question],
            "inputs": {"Sketch": self._url(trial, 0), "Reference": self._url(trial, 1)},
            "choices": [self._url(trial, 2 + study.systems.index(name)) for name in choices],
        }

    def reply(self, message: Any) -> dict[str, Any]:
        """The next `view` for a page that sent {"step", "place"} or {}, or else an "error"."""
        try:
            if isinstance(message, dict) and message.keys() >= {"step", "place"}:
                self.answer(message["step"], message["place"])
            return self.view()
        except InputError as error:
            return {"error": str(error)}

    def _url(self, trial: int, column: int) -> str:
        path = self.study.picture(trial, column)
        try:
            return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
        except OSError as error:
            raise InputError(f"{path}: cannot read it ({error.strerror})") from error
