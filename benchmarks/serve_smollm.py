"""Serve SmolLM3-3B on loopback as an OpenAI-compatible endpoint, with no torch and no GPU.

    pip install xllamacpp gguf huggingface_hub safetensors
    python benchmarks/serve_smollm.py ~/smollm3.gguf

If the file is missing, the model is downloaded (6 GB) and converted to it (Q4_K, 2 GB). docs/models.md has the rest.
"""

import argparse
import json
import threading
from pathlib import Path

import gguf
import numpy as np
import xllamacpp
from huggingface_hub import snapshot_download
from safetensors import deserialize

MODEL = "HuggingFaceTB/SmolLM3-3B"
TEMPLATE = Path(__file__).with_name("smollm.jinja")


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer, config, tokenizer):
    added = {token["content"]: token for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | {text: token["id"] for text, token in added.items()}
    tokens, kinds = sorted(ids, key=ids.get), gguf.TokenType
    added_kinds = {text: kinds.CONTROL if token["special"] else kinds.USER_DEFINED for text, token in added.items()}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(tokens)
    writer.add_token_types([added_kinds.get(token, kinds.NORMAL) for token in tokens])
    writer.add_token_merges([" ".join(merge) for merge in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def q4_k(weights):
    """llama.cpp's usual four-bit format, which `gguf` cannot write. Each 32 weights span 16 steps."""
    groups = weights.reshape(-1, 8, 32)

    def in_six_bits(values):
        unit = np.maximum(values.max(axis=1, keepdims=True) / 63, 1e-7).astype(np.float16)
        counts = np.rint(values / unit).clip(0, 63).astype(np.uint8)
        return unit, counts, (unit.astype(np.float32) * counts)[..., None]

    offset_unit, offsets, offset = in_six_bits(np.maximum(-groups.min(axis=2), 0))
    step_unit, steps, step = in_six_bits((groups.max(axis=2) + offset[..., 0]) / 15)
    levels = np.rint((groups + offset) / np.maximum(step, 1e-12)).clip(0, 15).astype(np.uint8)
    blocks = [
        step_unit.view(np.uint8),
        offset_unit.view(np.uint8),
        steps[:, :4] | steps[:, 4:] >> 4 << 6,
        offsets[:, :4] | offsets[:, 4:] >> 4 << 6,
        steps[:, 4:] & 15 | offsets[:, 4:] << 4,
        (levels[:, 0::2] | levels[:, 1::2] << 4).reshape(-1, 128),
    ]
    return np.hstack(blocks).reshape(len(weights), -1)


def add_weights(writer, config, stored):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    for name, tensor in deserialize(stored):
        # A bfloat16 is the upper half of a float32.
        weights = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        weights = weights.reshape(tensor["shape"])
        if "q_proj" in name or "k_proj" in name:  # ggml pairs the rotary dimensions differently.
            heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
            weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kinds = gguf.GGMLQuantizationType
        kind = kinds.F32 if weights.ndim == 1 else kinds.Q8_0 if "embed" in name else kinds.Q4_K
        packed = q4_k(weights) if kind == kinds.Q4_K else gguf.quantize(weights, kind)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), packed, raw_dtype=kind)


def convert(folder, target):
    config = json.loads((folder / "config.json").read_bytes())
    unfinished = target.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "smollm3")
    add_shape(writer, config)
    add_tokenizer(writer, config, json.loads((folder / "tokenizer.json").read_bytes()))
    for shard in sorted(folder.glob("*.safetensors")):
        add_weights(writer, config, shard.read_bytes())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(target)


def serve(file, port, threads):
    params = xllamacpp.CommonParams()
    params.model.path = str(file)
    params.chat_template = TEMPLATE.read_text(encoding="utf-8")
    params.hostnames, params.port, params.ui = ["127.0.0.1"], port, False
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.n_ctx, params.n_predict, params.sampling.temp = 6144, 200, 0
    # One slot, whose prompts are kept in RAM when another agent takes it, so that each agent's prefix is read once.
    params.n_parallel, params.cache_ram_mib = 1, 4096
    # A call mostly copies words of its prompt, so three tokens at a time are guessed from there.
    params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    params.speculative.ngram_simple.size_n, params.speculative.ngram_simple.size_m = 2, 3
    server = xllamacpp.Server(params)
    print(f"Serving {MODEL} at {server.listening_address}/v1", flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--threads", type=int, default=1, help="No more than there are idle cores: they spin.")
    options = parser.parse_args()
    if not options.file.exists():
        convert(Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors"])), options.file)
    serve(options.file, options.port, options.threads)
