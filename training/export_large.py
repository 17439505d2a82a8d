"""Write the graphs of the large networks, which hold no weights.

    python training/export_large.py FOLDER

FOLDER holds what `shapestudio networks download` fetched. This needs the `onnx` package, but not PyTorch.
"""

import argparse
import math
from pathlib import Path

from export_large_graph import Graph
from onnx import TensorProto

SAM_SIDE = 448
"""Pixels. The smallest side at which SAM keeps its quality; it also fills the attention windows exactly."""
HIERA_STAGES = ((1, 96, 1, 8), (2, 192, 2, 4), (7, 384, 4, 14), (2, 768, 8, 7))
"""Blocks, channels, heads, and the side of an attention window."""
HIERA_GLOBAL_BLOCKS = (5, 7, 9)
SAM_HEADS = 8
DINO_CHANNELS, DINO_HEADS, DINO_LAYERS, DINO_PATCH, DINO_GRID = 384, 6, 12, 14, 37
DINO_MIDDLE_LAYER = 6


def standardised(g: Graph, rgb: str) -> str:
    """From uint8 (h, w, 3) to a batch of one, as both networks saw ImageNet."""
    planes = g("Cast", g("Unsqueeze", g("Transpose", rgb, perm=(2, 0, 1)), [0]), to=TensorProto.FLOAT)
    mean, deviation = (g.reshape(one, 3, 1, 1) for one in ([123.675, 116.28, 103.53], [58.395, 57.12, 57.375]))
    return g("Div", g("Sub", planes, mean), deviation)


def pooled(g: Graph, x: str, side: int, channels: int) -> str:
    """The maxima of 2 by 2 tokens, in squares of this side."""
    for length in (side * channels, channels):
        x = g("Max", *g("Split", g.reshape(x, -1, 2 * length), axis=1, num_outputs=2, outputs=2))
    return g.reshape(x, -1, side * side // 4, channels)


def hiera_block(g: Graph, x: str, name: str, side: int, window: int, channels: int, heads: int, pools: bool) -> str:
    """On tokens (1, side², ·). One that `pools` halves the side and doubles the channels."""
    normed, count = g.norm(x, f"{name}.layer_norm1"), side // window
    if pools:
        x = pooled(g, g.linear(normed, f"{name}.proj", rounded=True), side, channels)
    windows = g.permute(normed, (count, window, count, -1), (0, 2, 1, 3), count * count, window * window, -1)
    weights, biases = (g("Split", one, num_outputs=3, outputs=3) for one in g.layer(f"{name}.attn.qkv"))
    queries, keys, values = (g.affine(windows, *pair, rounded=True) for pair in zip(weights, biases, strict=True))
    if pools:
        queries, window = pooled(g, queries, window, channels), window // 2
    attended = g.linear(g.attention(queries, keys, values, heads), f"{name}.attn.proj", rounded=True)
    x = g("Add", x, g.permute(attended, (count, count, window, -1), (0, 2, 1, 3), 1, -1, channels))
    hidden = g.gelu(g.linear(g.norm(x, f"{name}.layer_norm2"), f"{name}.mlp.proj_in", rounded=True))
    return g("Add", x, g.linear(hidden, f"{name}.mlp.proj_out", rounded=True))


def sam_encoder(g: Graph) -> None:
    """Each output is (rows, columns, ·) at stride 16. The finer two hold a cell's quarters, and their quarters."""
    trunk, side, cells = "vision_encoder.backbone", SAM_SIDE // 4, SAM_SIDE // 16
    rgb = standardised(g, g.input("rgb", SAM_SIDE, SAM_SIDE, 3, kind=TensorProto.UINT8))
    x = g("Conv", rgb, *g.layer(f"{trunk}.patch_embed.projection"), strides=(4, 4), pads=(3,) * 4)
    places = g("Resize", g.weight(f"{trunk}.pos_embed"), "", "", (1, 96, side, side), mode="cubic")
    places = g("Add", places, g("Tile", g.weight(f"{trunk}.pos_embed_window"), (1, 1, side // 8, side // 8)))
    x = g("Add", *(g.permute(one, (1, 96, -1), (0, 2, 1), 1, -1, 96) for one in (x, places)))
    stages, index = [], 0
    for stage, (blocks, channels, heads, own_window) in enumerate(HIERA_STAGES):
        for block in range(blocks):
            pools = stage > 0 and block == 0
            window = side if index in HIERA_GLOBAL_BLOCKS else HIERA_STAGES[stage - 1][3] if pools else own_window
            x = hiera_block(g, x, f"{trunk}.blocks.{index}", side, window, channels, heads, pools)
            side, index = side // 2 if pools else side, index + 1
        stages.append(x)

    def narrowed(stage: int) -> str:
        """The neck and the decoder's first layer, as one matrix."""
        first, bias = g.layer(f"vision_encoder.neck.convs.{3 - stage}")
        second, last_bias = g.layer(f"mask_decoder.conv_s{stage}")
        weight = g("MatMul", g("Flatten", second), g("Flatten", first))
        return g.affine(stages[stage], weight, g.affine(bias, second, last_bias))

    top = g.reshape(g.linear(stages[3], "vision_encoder.neck.convs.0"), cells // 2, 1, cells // 2, 1, -1)
    lateral = g.reshape(g.linear(stages[2], "vision_encoder.neck.convs.1"), cells // 2, 2, cells // 2, 2, -1)
    g.output("coarse", g("Add", g.reshape(g("Add", top, lateral), cells, cells, -1), g.weight("no_memory_embedding")))
    g.output("middle", g.permute(narrowed(1), (cells, 2, cells, -1), (0, 2, 1, 3), cells, cells, -1))
    g.output("fine", g.permute(narrowed(0), (cells, 2, 2, cells, 2, -1), (0, 3, 1, 4, 2, 5), cells, cells, -1))


def sam_decoder(g: Graph) -> None:
    """Points are in [0, 1] over the close-up.

    It attends to the cells that `seen` lists, row by row. The first of them are a rectangle of the size `window`, for
    which alone it makes features.
    """
    cells = SAM_SIDE // 16
    coarse = g.input("coarse", cells, cells, 256)
    middle, fine = g.input("middle", cells, cells, 256), g.input("fine", cells, cells, 512)
    seen_cells, window = g.input("seen", "cells", kind=TensorProto.INT64), g.input("window", 2, kind=TensorProto.INT64)
    points, kinds = g.input("points", "n", 2), g.input("kinds", "n", kind=TensorProto.INT64)
    mask, has_mask = g.input("mask", 4 * cells, 4 * cells), g.input("has_mask", 1)
    centres = [(index + 0.5) / cells for index in range(cells)]
    places = [(x, y) for y in centres for x in centres]

    def waves(where: object) -> str:
        frequencies = g.weight("shared_image_embedding.positional_embedding")
        phases = g("MatMul", g("Sub", g("Mul", where, 4 * math.pi), 2 * math.pi), frequencies)
        return g("Concat", g("Sin", phases), g("Cos", phases), axis=-1)

    def attend(name: str, *sources: str) -> str:
        parts = (g.linear(one, f"{name}.{part}_proj", rounded=True) for one, part in zip(sources, "qkv", strict=True))
        return g.linear(g.attention(*parts, SAM_HEADS), f"{name}.o_proj", rounded=True)

    def perceptron(x: str, name: str, *layers: str) -> str:
        for layer in ("proj_in", *layers):
            x = g("Relu", g.linear(x, f"{name}.{layer}", rounded=not layers))
        return g.linear(x, f"{name}.proj_out", rounded=not layers)

    def added(x: str, more: str, name: str) -> str:
        # After an Add, onnxruntime would fuse the two into a slower kernel.
        return g.norm(g("Sum", x, more), name, 1e-5)

    def doubled(x: str, name: str, skip: str, channels: int) -> str:
        """A transposed convolution, which leaves each token's four quarters one after the other."""
        weight, bias = g.layer(f"mask_decoder.{name}")
        quarters = g("MatMul", x, g("Flatten", g("Transpose", weight, perm=(0, 2, 3, 1))))
        return g("Add", g("Add", g.reshape(quarters, -1, channels), bias), g.reshape(skip, -1, channels))

    def taken(x: str, indices: str) -> str:
        return g("Gather", g.reshape(x, 1, cells * cells, -1), indices, axis=1)

    def token(index: int) -> str:
        return g("Gather", tokens, index, axis=1)

    kinds_of_point = g("Gather", g.weight("prompt_encoder.point_embed.weight"), kinds)
    own = [g.weight(f"mask_decoder.{name}.weight") for name in ("obj_score_token", "iou_token", "mask_tokens")]
    padding = g.weight("prompt_encoder.not_a_point_embed.weight")
    prompts = g.reshape(g("Concat", *own, g("Add", waves(points), kinds_of_point), padding, axis=0), 1, -1, 256)

    embed, dense = "prompt_encoder.mask_embed", g("Unsqueeze", mask, [0, 1])
    for step in (1, 2):
        dense = g("Transpose", g("Conv", dense, *g.layer(f"{embed}.conv{step}"), strides=(2, 2)), perm=(0, 2, 3, 1))
        dense = g.gelu(g.norm(dense, f"{embed}.layer_norm{step}"))
        dense = (
            g("Transpose", dense, perm=(0, 3, 1, 2))
            if step == 1
            else g.linear(taken(dense, seen_cells), f"{embed}.conv3")
        )
    blank = g("Mul", g.weight("prompt_encoder.no_mask_embed.weight"), g("Sub", 1.0, has_mask))
    image = g("Add", taken(coarse, seen_cells), g("Add", g("Mul", dense, has_mask), blank))
    where, tokens, stem = taken(waves(places), seen_cells), prompts, "mask_decoder.transformer"
    for index in range(2):
        name = f"{stem}.layers.{index}"
        placed = g("Add", tokens, prompts) if index else tokens
        mixed = attend(f"{name}.self_attn", placed, placed, tokens)
        tokens = g.norm(g("Add", tokens, mixed) if index else mixed, f"{name}.layer_norm1", 1e-5)
        keys = g("Add", image, where)
        seen = attend(f"{name}.cross_attn_token_to_image", g("Add", tokens, prompts), keys, image)
        tokens = added(tokens, seen, f"{name}.layer_norm2")
        tokens = added(tokens, perceptron(tokens, f"{name}.mlp"), f"{name}.layer_norm3")
        told = attend(f"{name}.cross_attn_image_to_token", keys, g("Add", tokens, prompts), tokens)
        image = added(image, told, f"{name}.layer_norm4")
    seen = attend(f"{stem}.final_attn_token_to_image", g("Add", tokens, prompts), g("Add", image, where), image)
    tokens = added(tokens, seen, f"{stem}.layer_norm_final_attn")

    count = g("ReduceProd", window)
    image, own_cells = g("Slice", image, [0], count, [1]), g("Slice", seen_cells, [0], count)
    middle, fine = taken(middle, own_cells), taken(fine, own_cells)
    features = g.gelu(g.norm(doubled(image, "upscale_conv1", middle, 64), "mask_decoder.upscale_layer_norm"))
    features = g.gelu(doubled(features, "upscale_conv2", fine, 32))
    features = g("Reshape", features, g("Concat", window, (2, 2, 2, 64), axis=0))
    features = g("Transpose", features, perm=(0, 2, 4, 1, 3, 5))
    features = g("Reshape", features, g("Concat", g("Mul", window, 4), [32], axis=0))
    readers = [perceptron(token(2 + i), f"mask_decoder.output_hypernetworks_mlps.{i}", "layers.0") for i in range(4)]
    g.output("features", features)
    g.output("readers", g("Concat", *readers, axis=0))
    g.output("confidences", g("Sigmoid", perceptron(token(1), "mask_decoder.iou_prediction_head", "layers.0")))


def dino(g: Graph) -> None:
    """For sides that are multiples of 14. Each output is the class token and then the patches, row by row."""
    rgb = standardised(g, g.input("rgb", "height", "width", 3, kind=TensorProto.UINT8))
    x = g("Conv", rgb, *g.layer("embeddings.patch_embeddings.projection"), strides=(DINO_PATCH,) * 2)
    first, grid = g("Split", g.weight("embeddings.position_embeddings"), (1, DINO_GRID**2), axis=1, outputs=2)
    grid = g.permute(grid, (-1, DINO_CHANNELS), (1, 0), 1, DINO_CHANNELS, DINO_GRID, DINO_GRID)
    x = g("Add", x, g("Resize", grid, "", "", g("Shape", x), mode="cubic"))
    x = g.permute(x, (DINO_CHANNELS, -1), (1, 0), 1, -1, DINO_CHANNELS)
    x = g("Concat", g("Add", g.weight("embeddings.cls_token"), first), x, axis=1)
    for index in range(DINO_LAYERS):
        name = f"encoder.layer.{index}"
        normed = g.norm(x, f"{name}.norm1")
        parts = (
            g.linear(normed, f"{name}.attention.attention.{one}", rounded=True) for one in ("query", "key", "value")
        )
        attended = g.linear(g.attention(*parts, DINO_HEADS), f"{name}.attention.output.dense", rounded=True)
        x = g("Add", x, g("Mul", attended, g.weight(f"{name}.layer_scale1.lambda1")))
        hidden = g.gelu(g.linear(g.norm(x, f"{name}.norm2"), f"{name}.mlp.fc1", rounded=True))
        hidden = g.linear(hidden, f"{name}.mlp.fc2", rounded=True)
        x = g("Add", x, g("Mul", hidden, g.weight(f"{name}.layer_scale2.lambda1")))
        if index + 1 == DINO_MIDDLE_LAYER:
            g.output("middle", g.norm(x, "layernorm"))
    g.output("last", g.norm(x, "layernorm"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder, resources = parser.parse_args().folder, Path(__file__).parent.parent / "resources"
    # The float graphs are for GPUs, for which onnxruntime has no 8-bit products of this kind.
    for name, build, weights in (
        ("sam_encoder", sam_encoder, "sam2.1-hiera-tiny"),
        ("sam_encoder_float", sam_encoder, "sam2.1-hiera-tiny"),
        ("sam_decoder", sam_decoder, "sam2.1-hiera-tiny"),
        ("dino", dino, "dinov2-small"),
        ("dino_float", dino, "dinov2-small"),
    ):
        graph = Graph(folder / f"{weights}.safetensors", may_round=not name.endswith("_float"))
        build(graph)
        graph.save(resources / f"{name}.onnx")


if __name__ == "__main__":
    main()
