"""What the app does with an upload, apart from any widget."""

import os
import secrets
import shutil
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..hub.checkpoints import TASKS
from ..inference.restorer import Restorer
from ..inference.sweep import Progress
from ..photos.formats import PhotoError, result_suffix
from ..photos.photo import Photo
from ..photos.previews import detail_png, overview_jpeg
from ..photos.reading import read_photo
from ..photos.writing import write_photo

MAX_MEGAPIXELS = 64
OVERVIEW_SIDE = 1600
DETAIL_SIZE = (720, 400)
BEST = "best"
KEEP_SECONDS = 3600


@dataclass(frozen=True)
class Result:
    source: Path
    restored: Path
    size: tuple[int, int]
    seconds: float


class Service:
    """Its files go in `folder`, inside Gradio's cache. Gradio only deletes those that it served since it started."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.delete_old_files()
        self.restorer = cache(Restorer.from_pretrained)
        self.on_zero_gpu = os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "true")

        def restore_photo(name: str, photo: Photo, strength: float, progress: Progress | None) -> Photo:
            return self.restorer(name).restore_photo(photo, strength, progress=progress)

        self.restore_photo = restore_photo
        if self.on_zero_gpu:
            import spaces

            # ZeroGPU wants every model on CUDA before the first request, and runs each call in a forked worker.
            self.restorer = cache(lambda name: Restorer.from_pretrained(name, "cuda", "bfloat16"))
            self.restore_photo = spaces.GPU(duration=30)(restore_photo)
        for names in TASKS.values():
            for name in names if self.on_zero_gpu else names[:1]:
                self.restorer(name)

    def restore(
        self, source: Path, task: str, model: str = BEST, strength: float = 1, progress: Progress | None = None
    ) -> tuple[Result, Photo, Photo]:
        """The result, with the photo before and after."""
        if task not in TASKS or model not in (BEST, *TASKS[task]):
            raise ValueError(f"{model} is not a model for {task}")
        self.delete_old_files()
        started = time.perf_counter()
        before = read_photo(source, source.name, MAX_MEGAPIXELS)
        name = TASKS[task][0] if model == BEST else model
        after = self.restore_photo(name, before, strength, None if self.on_zero_gpu else progress)
        restored = self._new_path(f"{source.stem[:50]}-restored{result_suffix(source)}")
        try:
            write_photo(after, restored)
        except PhotoError as error:  # users need not see where the server keeps things
            raise PhotoError(str(error).replace(str(restored), restored.name)) from error
        return Result(source, restored, before.pixels.shape[1::-1], time.perf_counter() - started), before, after

    def delete_old_files(self) -> None:
        for entry in self.folder.glob("*"):
            if entry.stat().st_mtime < time.time() - KEEP_SECONDS:
                shutil.rmtree(entry, ignore_errors=True)

    def reopen(self, result: Result) -> tuple[Photo, Photo]:
        if not (result.source.exists() and result.restored.exists()):
            raise ValueError("this photo has been deleted from the server; upload it again")
        return read_photo(result.source), read_photo(result.restored)

    def overview(self, photo: Photo) -> str:
        return self._keep("overview.jpg", overview_jpeg(photo, OVERVIEW_SIDE))

    def detail(self, photo: Photo, centre: tuple[float, float]) -> str:
        return self._keep("detail.png", detail_png(photo, centre, *DETAIL_SIZE))

    def _keep(self, name: str, content: bytes) -> str:
        path = self._new_path(name)
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
        return str(path)

    def _new_path(self, name: str) -> Path:
        return self.folder / secrets.token_hex(16) / name  # whoever knows a path can fetch it
