"""A user study in a notebook."""

import os
from typing import Any

import anywidget

from s2hlib.study import Sitting, Study
from s2hlib.study.sitting import PAGE

GLUE = """
function render({ model, el }) {
  const show = mount(el, (message) => model.send(message));
  model.on("msg:custom", show);
  return () => model.off("msg:custom", show);
}
export default { render };
"""


class Ballot(anywidget.AnyWidget):
    """Takes a participant through the study in `folder`, from wherever they left off."""

    _esm = (PAGE / "study.js").read_text("utf-8") + GLUE
    _css = (PAGE / "study.css").read_text("utf-8")

    def __init__(self, folder: str | os.PathLike[str], participant: str) -> None:
        self.sitting = Sitting(Study.open(folder), participant)
        super().__init__()
        self.on_msg(self._received)

    def __repr__(self) -> str:
        return "Ballot()"

    def _received(self, _: object, message: Any, buffers: object) -> None:
        self.send(self.sitting.reply(message))
