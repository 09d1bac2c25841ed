"""Configuration of DWT-FFC."""

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig


@strict
class DWTFFCConfig(PreTrainedConfig):
    """The defaults are the authors' released XL network."""

    model_type = "dwt-ffc"

    use_frequency_branch: bool = True
    # Off ("FFC only"): the strided convolutions take over the wavelets' channels, and the decoder gets no detail.
    use_dwt: bool = True
    # Off ("DWT only"): the encoder's output goes straight to the decoder.
    use_ffc: bool = True
    # The release runs one residual block twice, with no global-to-local path. The paper describes 3, unshared, with it.
    num_ffc_blocks: int = 2
    share_ffc_blocks: bool = True
    ffc_global_to_local: bool = False

    use_prior_branch: bool = True
    # Any timm network with features at 1/4, 1/8 and 1/16, such as convnext_atto or res2net101_26w_4s.
    encoder: str = "convnext_xlarge.fb_in22k_ft_in1k_384"
    # Project those features to these widths with 1x1s, for encoders whose own the pixel shuffles do not divide.
    encoder_widths: list[int] | tuple[int, ...] | None = None

    # Not in the paper: the network gives smooth maps that stretch the photo's contrast, and paints no pixels.
    stretch_contrast: bool = False

    # Normalise each input by its own statistics, as the authors' test script does, not by those from training.
    batch_statistics: bool = False
    # A large photo is run in feathered tiles of at most this height and width...
    tile_size: list[int] | tuple[int, ...] = (1024, 1024)
    tile_overlap: int = 256
    # ...or in exactly this many rows and columns of them. The paper's nine blocks are (3, 3) of (1600, 2432).
    tile_grid: list[int] | tuple[int, ...] | None = None
    # A network trained on whole scenes at one size runs with the shorter side at that size, and its change is carried
    # to the full photo along the photo's own edges. None runs every pixel through the network.
    working_size: int | None = None
    # How far that change is smoothed on the way, as a share of the shorter side.
    working_reach: float = 1 / 24

    def validate_fields(self) -> None:
        if not (self.use_frequency_branch or self.use_prior_branch):
            raise ValueError("at least one branch must be on")
        if len(self.tile_size) != 2 or not 0 <= self.tile_overlap < min(self.tile_size):
            raise ValueError("tile_size is a height and a width, each larger than tile_overlap")
        if self.tile_grid is not None and (len(self.tile_grid) != 2 or min(self.tile_grid) < 1):
            raise ValueError("tile_grid is a number of rows and a number of columns")
        if self.working_size is not None and self.working_size < 32:
            raise ValueError("working_size must be at least 32")
        if not self.working_reach > 0:
            raise ValueError("working_reach must be positive")
