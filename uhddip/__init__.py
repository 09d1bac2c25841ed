"""Remove snow, rain, haze and darkness from large photos."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .inference.restorer import Restorer
    from .models.registry import TurboConfig, TurboForImageRestoration, UHDDIPConfig, UHDDIPForImageRestoration

__all__ = ["Restorer", "TurboConfig", "TurboForImageRestoration", "UHDDIPConfig", "UHDDIPForImageRestoration"]


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which `uhddip --help` and `uhddip synth` should not pay.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".inference.restorer" if name == "Restorer" else ".models.registry", __name__), name)
