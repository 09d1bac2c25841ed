"""Configuration of Turbo."""

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig


@strict
class TurboConfig(PreTrainedConfig):
    """The defaults build the rain network. Snow's is deeper; low light and haze add the context branch."""

    model_type = "uhddip-turbo"

    # Channels of the dense U-Net at 1/4, 1/8, ... of the photo's size.
    widths: list[int] | tuple[int, ...] = (48, 64, 96)
    # Residual blocks at each level, on the way down and again on the way up.
    depths: list[int] | tuple[int, ...] = (1, 1, 3)
    # How much more the dense network's first layer weighs detail than the mean colour of a 4x4 cell.
    detail_gain: float | int = 4.0

    # The context branch's levels. Empty means no context branch.
    context_widths: list[int] | tuple[int, ...] = ()
    context_depths: list[int] | tuple[int, ...] = ()
    # Side of the square thumbnail that the context branch sees, whatever the photo's size.
    context_size: int = 128
    # Side of the grid of tone curves. A coarse grid cannot draw halos; a fine one follows patchy haze.
    context_grid: int = 32
    # The level that a gain leaves in place: black for exposure, about the airlight for haze.
    context_pivot: float | int = 0.0
    # For haze: the context branch is shown local contrast, and may pivot on the local mean. A strong gain then needs
    # no offset to match it exactly, and amplifies no tint.
    context_local_contrast: bool = False
    # For low light: the context branch sees only this many quantiles of each colour, and the grid's mean colours. It
    # then has one width and no depths.
    context_quantiles: int = 0

    def validate_levels(self) -> None:
        if len(self.widths) < 2 or len(self.widths) != len(self.depths):
            raise ValueError("widths and depths need one entry for each of at least two levels")
        if self.context_quantiles:
            if self.context_quantiles < 0 or len(self.context_widths) != 1 or self.context_depths:
                raise ValueError("context_quantiles must be positive, with one context width and no context_depths")
        elif len(self.context_widths) == 1 or len(self.context_widths) != len(self.context_depths):
            raise ValueError("context_widths and context_depths need one entry for each of at least two levels")
