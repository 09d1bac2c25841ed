"""What the page's buttons do. Each returns the new values of its widgets."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gradio as gr

from ..errors import EXPECTED_ERRORS, one_line
from ..photos.photo import Photo
from .service import BEST, OVERVIEW_SIDE, Result, Service

MAX_FILES = 20


def refusal(message: str) -> gr.Error:
    return gr.Error(html.escape(message, quote=False), print_exception=False)  # Gradio shows it as HTML


@contextmanager
def shown_to_user() -> Iterator[None]:
    try:
        yield
    except EXPECTED_ERRORS as error:
        raise refusal(one_line(error)) from error


class Actions:
    def __init__(self, service: Service) -> None:
        self.service = service

    def restore_one(self, file: str | None, task: str, model: str = BEST, strength: float = 1) -> str:
        """Restore one photo, and return the full-size file with its metadata."""
        if not file:
            raise refusal("Give a photo.")
        with shown_to_user():
            return str(self.service.restore(Path(file), task, model, strength)[0].restored)

    def restore_all(
        self, files: list[str] | None, task: str, model: str, strength: float, progress: gr.Progress = gr.Progress()
    ) -> tuple[Any, ...]:
        if not files or len(files) > MAX_FILES:
            raise refusal(f"Add from 1 to {MAX_FILES} photos first.")
        results: list[Result] = []
        lines, view = [], (None,) * 4
        for number, source in enumerate(map(Path, files)):

            def report(share: float, number: int = number) -> None:
                progress((number + share) / len(files), f"Photo {number + 1} of {len(files)}")

            try:
                report(0)
                result, before, after = self.service.restore(source, task, model, strength, report)
                view = view if results else self._view(before, after)
            except Exception as error:  # a spent GPU quota, for one, must not cost the photos that are done
                lines.append(f"Not restored: {source.name}: {one_line(error).removeprefix(f'{source.name}: ')}")
                continue
            results.append(result)
            lines.append(f"{source.name}: {result.size[0]} x {result.size[1]}, restored in {result.seconds:.1f} s")
        names = [(result.source.name, index) for index, result in enumerate(results)]
        chooser = gr.Dropdown(choices=names, value=0 if results else None, visible=len(results) > 1)
        return results, "\n".join(lines), [str(result.restored) for result in results] or None, chooser, *view

    def show(self, results: list[Result], index: int) -> tuple[Any, ...]:
        with shown_to_user():
            return self._view(*self.service.reopen(_chosen(results, index)))

    def look_closer(self, results: list[Result], index: int, click: gr.SelectData) -> list[str]:
        with shown_to_user():
            result = _chosen(results, index)
            scale = min(1, OVERVIEW_SIDE / max(result.size))
            centre = click.index[0] / (result.size[0] * scale), click.index[1] / (result.size[1] * scale)
            return [self.service.detail(photo, centre) for photo in self.service.reopen(result)]

    def _view(self, before: Photo, after: Photo) -> tuple[Any, ...]:
        overviews = self.service.overview(before), self.service.overview(after)
        return overviews, overviews[1], *(self.service.detail(photo, (0.5, 0.5)) for photo in (before, after))


def _chosen(results: list[Result], index: int | None) -> Result:
    if index is None or not 0 <= index < len(results):
        raise ValueError("restore a photo first")
    return results[index]
