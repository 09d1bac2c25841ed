"""DWT-FFC dehazing: the network, its losses and its gamma matching. Stands alone: it never imports uhddip."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .modeling_dwt_ffc import DWTFFCConfig, DWTFFCForImageRestoration

__all__ = ["DWTFFCConfig", "DWTFFCForImageRestoration"]


def __getattr__(name: str) -> Any:
    # Gamma matching needs no torch, so the network is imported on first use.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".modeling_dwt_ffc", __name__), name)
