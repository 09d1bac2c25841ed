"""Configuration of UHDDIP."""

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

NORMAL_SOURCES = ("builtin", "precomputed", "marigold")


@strict
class UHDDIPConfig(PreTrainedConfig):
    """The defaults are the published network. The paper does not wire its ablations; our reading is beside each."""

    model_type = "uhddip"

    num_stages: int = 3  # L
    hidden_size: int = 16  # C
    down_factor: int = 8  # S
    pool_factor: int = 4  # D
    num_attention_heads: int = 8

    # Off: neither SPFI nor DPFI. The priors pass their NAFBlocks and join only in the last stage's sum.
    use_pfi: bool = True
    # Off: the priors reach DPFI without attending to the image's features.
    use_spfi: bool = True
    # Off: the plain sum of the priors stands in for DPFI's result.
    use_dpfi: bool = True
    # Off: the photo itself takes that prior's place, so the network keeps its shape. Both off is "no priors".
    use_normal_prior: bool = True
    use_gradient_prior: bool = True
    # Off: no auxiliary head, and no loss on it.
    use_auxiliary_loss: bool = True

    # Where the normal maps came from in training, and so where they must come from in use.
    normal_source: str = "builtin"
    # The diffusers pipeline that makes them, when the source is "marigold".
    marigold_checkpoint: str = "prs-eth/marigold-normals-v1-1"

    def validate_fields(self) -> None:
        if self.normal_source not in NORMAL_SOURCES:
            raise ValueError(f"normal_source is {self.normal_source!r}; choose from {', '.join(NORMAL_SOURCES)}")
        if min(self.num_stages, self.hidden_size, self.down_factor, self.pool_factor, self.num_attention_heads) < 1:
            raise ValueError("stages, channels, factors and heads must be at least 1")
        if self.hidden_size % self.num_attention_heads:
            raise ValueError("hidden_size must be a multiple of num_attention_heads")
