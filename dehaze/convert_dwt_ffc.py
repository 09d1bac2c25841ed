"""The key names of the authors' DWT-FFC checkpoint."""

import re

PREFIX = "dwt_branch."
_WEIGHT = r"(weight|bias|gamma|running_mean|running_var|num_batches_tracked)"
# The 113 M parameters that the release carries and never runs.
UNUSED = re.compile(
    r"(dwt_branch\.(layer[456]\.layer\d_(conv|bn)|dlayer[345]\.dlayer\d_(tconv|bn)|DWT_down_[34]\.conv1x1_low"
    r"|DWT_down_[234]\.conv1x1_high|FFCResNet\.(initial|final|ffcresblock\.conv[12])\.ffc\.convg2l)"
    r"|knowledge_adaptation_branch\.(tail\.1|encoder\.(norm|head|downsample_layers\.3\.[01]"
    rf"|stages\.3\.[012](\.(dwconv|norm|pwconv[12]))?)))\.{_WEIGHT}"
)

# Ours to theirs, applied in order.
_NAMES = (
    (r"^frequency\.stem\.0", "frequency.initial_conv"),
    (r"^frequency\.stem\.1", "frequency.bn1"),
    (r"down_half\.conv", "layer1.layer1"),
    (r"down_half\.(low|high)", r"DWT_down_0.conv1x1_\1"),
    (r"down_quarter\.(low|high)", r"DWT_down_1.conv1x1_\1"),
    (r"down_eighth\.low", "DWT_down_2.conv1x1_low"),
    (r"down_quarter\.", "layer2.layer2_"),
    (r"down_eighth\.", "layer3.layer3_"),
    (r"up_quarter\.", "dlayer6.dlayer5_"),
    (r"up_half\.", "dlayer2.dlayer1_"),
    (r"up_full\.", "dlayer1.dlayer0_"),
    (r"(layer\d)_norm", r"\1_bn"),
    (r"(dlayer\d)_conv", r"\1_tconv"),
    (r"^frequency\.tail\.0", "frequency.tail_conv1"),
    (r"^frequency\.tail\.1", "frequency.bn2"),
    (r"^frequency\.tail\.2", "frequency.tail_conv2"),
    (r"ffc\.blocks\.0\.0", "ffc.ffcresblock.conv1"),
    (r"ffc\.blocks\.0\.1", "ffc.ffcresblock.conv2"),
    (r"^frequency\.ffc", "frequency.FFCResNet"),
    (r"local_to_local", "ffc.convl2l"),
    (r"local_to_global", "ffc.convl2g"),
    (r"local_norm", "bn_l"),
    (r"global_norm", "bn_g"),
    (r"spectral\.reduce", "spectral.conv1"),
    (r"spectral\.expand", "spectral.conv2"),
    (r"spectral\.whole", "spectral.fu"),
    (r"spectral\.quartered", "spectral.lfu"),
    (r"spectral", "ffc.convg2g"),
    (r"mix\.0", "conv_layer"),
    (r"mix\.1", "bn"),
    (r"^frequency\.", PREFIX),
    (r"encoder\.stem_(\d)", r"encoder.downsample_layers.0.\1"),
    (r"encoder\.stages_(\d)\.downsample", r"encoder.downsample_layers.\1"),
    (r"encoder\.stages_(\d)\.blocks", r"encoder.stages.\1"),
    (r"conv_dw", "dwconv"),
    (r"mlp\.fc", "pwconv"),
    (r"^prior\.blocks\.", "prior.attention"),
    (r"\.first", ".conv1"),
    (r"\.second", ".conv2"),
    (r"channel_gate", "calayer.ca"),
    (r"pixel_gate", "palayer.pa"),
    (r"^prior\.tail\.0", "prior.conv_process_1"),
    (r"^prior\.tail\.1", "prior.conv_process_2"),
    (r"^prior", "knowledge_adaptation_branch"),
    (r"^fusion", "fusion.1"),
)


def authors_key(key: str) -> str:
    """The authors' name for one of our weights."""
    for ours, theirs in _NAMES:
        key = re.sub(ours, theirs, key)
    return key
