"""What the explorer and the fitting room share: controls that repaint a picture."""

import html
from collections.abc import Iterator
from contextlib import contextmanager

import ipywidgets as ui

from s2hlib.widgets.transfer import explain


class Panel(ui.VBox):
    """A subclass gives `_paint`, and a `message` in which errors show."""

    message: ui.HTML
    _busy = False

    def _paint(self) -> None:
        raise NotImplementedError

    @contextmanager
    def _updating(self) -> Iterator[None]:
        """Paint once, however many controls the block changes, or else show what went wrong."""
        if self._busy:
            yield
            return
        self._busy = True
        try:
            yield
            self._paint()
            self.message.value = ""
        except Exception as error:
            self.message.value = f'<p role="alert">{html.escape(explain(error))}</p>'
        finally:
            self._busy = False

    def _changed(self, _: object) -> None:
        with self._updating():
            pass
