"""Builds checkpoints with Laya's layout and upstream's own model class, but without its trained weights.

Runs in the `laya` peer's interpreter: `python -P build_laya_stand_in.py tiny|full FOLDER`.
FOLDER is laid out like Laya's repository: the English checkpoint at its root, the other in typed-decisions/.
"""

import json
import shutil
import sys
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from laya.common import DecisionModel
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModel

ENCODER = "answerdotai/ModernBERT-large"
TYPED_DECISIONS = {
    "max_len": 1024,
    "head_max_len": 256,
    "temperature": [1.0148, 1.0374, 1.0575],
    "temperature_by_options": {
        "noul:2": 1.983399510383606,
        "choice:2": 1.9063563346862793,
        "choice:3-5": 1.7601518630981445,
        "choice:6-10": 1.0000158548355103,
        "choice:11+": 0.10058280825614929,
        "score:3-5": 1.2514300346374512,
    },
}


def tiny_encoder():
    """Random, with weights wide enough that answers differ from one input to the next."""
    config = AutoConfig.from_pretrained(
        ENCODER,
        hidden_size=128,
        num_attention_heads=2,
        num_hidden_layers=4,
        intermediate_size=192,
        initializer_range=0.2,
        layer_types=["full_attention", "sliding_attention", "sliding_attention", "full_attention"],
    )
    encoder = AutoModel.from_config(config)
    jitter(encoder)
    return encoder


def jitter(module):
    """Norms start as ones and biases as zeros, which would hide a back end that skips them."""
    for parameter in module.parameters():
        if parameter.ndim == 1:
            parameter += 0.05 * torch.randn_like(parameter)


@torch.no_grad()
def build(make_encoder, settings, seed, folder):
    torch.manual_seed(seed)
    model = DecisionModel(make_encoder(), 2, 2)
    for parameter in model.head.parameters():
        if parameter.ndim == 2:
            parameter.uniform_(-1, 1).div_(parameter.shape[1] ** 0.5)
    jitter(model.head)
    jitter(model.scorer)
    model.type_emb.weight *= 0.1
    model.scorer[3].weight *= 10

    (folder / "tokenizer").mkdir(parents=True, exist_ok=True)
    model.encoder.config.save_pretrained(folder / "encoder")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(hf_hub_download(ENCODER, name), folder / "tokenizer" / name)
    config = {"encoder": ENCODER, "head_layers": 2, "act_costs": {"escalate": 0.5}, **settings}
    (folder / "rl_agent_config.json").write_text(json.dumps(config, indent=2))
    tensors = {name: tensor.half().contiguous() for name, tensor in model.state_dict().items()}
    save_file(tensors, folder / "model.safetensors")


if __name__ == "__main__":
    size, folder = sys.argv[1], Path(sys.argv[2])
    if size == "tiny":
        build(tiny_encoder, TYPED_DECISIONS, 1, folder / "typed-decisions")
        build(tiny_encoder, {}, 2, folder)
    else:
        build(lambda: AutoModel.from_pretrained(ENCODER), TYPED_DECISIONS, 1, folder / "typed-decisions")
