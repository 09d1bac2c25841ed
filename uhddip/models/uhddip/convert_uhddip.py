"""The key names of the authors' UHDDIP checkpoints."""

import re

PREFIX = "restoration_network."
UNUSED = re.compile(r"restoration_network\.grad\.(gaussian|sobel|directional)_filter\w*\.(weight|bias)")

_DEPTHS = ("shallow", "middle", "deep")
# Ours to theirs, applied in order. {0} is a stage counted from zero, {1} from one, and {2} is its word in _DEPTHS.
_NAMES = (
    (r"\.mix_norm", ".norm1"),
    (r"\.mix_expand", ".conv1"),
    (r"\.depthwise", ".conv2"),
    (r"\.attention\.(weight|bias)", r".sca.1.\1"),
    (r"\.mix_project", ".conv3"),
    (r"\.mix_scale", ".beta"),
    (r"spfi\.gradient\.feed_norm", "spfi.norm2.body"),
    (r"spfi\.normal\.feed_norm", "spfi.norm3.body"),
    (r"\.feed_norm", ".norm2"),
    (r"\.feed_expand", ".conv4"),
    (r"\.feed_project", ".conv5"),
    (r"\.feed_scale", ".gamma"),
    (r"spfi\.norm\.", "spfi.norm1.body."),
    (r"gradient\.attention_norm", "norm_m.body"),
    (r"normal\.attention_norm", "norm_n.body"),
    (r"(attention|feed)\.project", r"\1.project_out"),
    (r"gradient\.attention", "atten1"),
    (r"normal\.attention", "atten2"),
    (r"gradient\.feed", "ffn1"),
    (r"normal\.feed", "ffn2"),
    (r"query\.0", "q"),
    (r"query\.1", "q_dwconv"),
    (r"key_value\.0", "kv"),
    (r"key_value\.1", "kv_dwconv"),
    (r"\.expand\.0", ".project_in"),
    (r"\.expand\.1", ".dwconv"),
    (r"damping", "w.aff_scale_const"),
    (r"gradient\.describe", "n1"),
    (r"normal\.describe", "s1"),
    (r"gradient\.embed\.0", "c2"),
    (r"normal\.embed\.0", "c1"),
    (r"gradient\.embed\.1", "w.g1"),
    (r"normal\.embed\.1", "w.d1"),
    (r"gradient\.propose", "w.guide_kernel"),
    (r"normal\.propose", "w.depth_kernel"),
    (r"gradient\.weigh\.", "w.g2."),
    (r"normal\.weigh\.", "w.d2."),
    (r"gradient\.refine", "w.guide_conv"),
    (r"normal\.refine", "w.inputs_conv"),
    (r"gradient\.project", "w.g3"),
    (r"normal\.project", "w.d3"),
    (r"dpfi\.up", "dpfi.up.body.0"),
    (r"dpfi\.project", "dpfi.c3"),
    (r"^stages\.\d\.blocks", "high{0}"),
    (r"^stages\.\d\.down", "down{0}.body.0"),
    (r"^stages\.\d\.gradient_block", "{2}1"),
    (r"^stages\.\d\.normal_block", "{2}2"),
    (r"^stages\.\d\.spfi", "spf{1}"),
    (r"^stages\.\d\.dpfi", "dpf{1}"),
    (r"^stages\.\d\.coarse_blocks", "TB{1}"),
    (r"^stages\.\d\.up", "x_up{1}.body.0"),
    (r"^stages\.\d\.fusion", "fusion{1}"),
    (r"^stem", "enter.0"),
    (r"^gradient_embedding\.embed", "conv1.0"),
    (r"^normal_embedding\.embed", "conv2.0"),
    (r"^gradient_embedding\.down", "down_g.body.0"),
    (r"^normal_embedding\.down", "down_n.body.0"),
    (r"^head\.blocks", "out"),
    (r"^head\.project", "out.3"),
    (r"^auxiliary_head\.blocks", "out1"),
    (r"^auxiliary_head\.project", "out1.2"),
)


def authors_key(key: str) -> str:
    """The authors' name for one of our weights."""
    stage = int(key.split(".")[1]) if key.startswith("stages.") else 0
    for ours, theirs in _NAMES:
        key = re.sub(ours, theirs, key)
    return PREFIX + key.format(stage, stage + 1, _DEPTHS[stage])
