"""Converts a SmolLM2, SmolLM3 or Granite on Hugging Face to a Q8_0 GGUF file. `scripts/model` runs this."""

import fcntl
import json
import subprocess
import sys
import venv
from pathlib import Path

PACKAGES = ["gguf>=0.17,<1", "huggingface_hub>=0.34,<2", "ml_dtypes>=0.5,<1", "safetensors>=0.5,<1"]

# For each architecture, llama.cpp's name for the way that its tokenizer splits text before merging.
SPLITTERS = {"llama": "smollm", "smollm3": "llama-bpe", "granite": "gpt-2"}


def main(repo, target):
    home = target.parent / "venv"
    if Path(sys.prefix).resolve() == home.resolve():
        return convert(repo, target)
    # Tests start several of these at once: one does the work, and the rest find it done.
    with open(target.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.exists():
            sys.exit(subprocess.call([python_with_packages(home), __file__, repo, target]))


def python_with_packages(home):
    python, stamp = home / "bin/python", home / "installed"
    if not (python.exists() and stamp.exists() and stamp.read_text() == str(PACKAGES)):
        print(f"Installing the converter's packages in {home}", flush=True)
        venv.create(home, clear=True, symlinks=True, with_pip=True)
        if subprocess.call([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *PACKAGES]):
            sys.exit("pip could not install the converter's packages")
        stamp.write_text(str(PACKAGES))
    return python


def convert(repo, target):
    import gguf
    from huggingface_hub import snapshot_download

    print(f"Downloading {repo}", flush=True)
    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "model*.safetensors"]
    source = Path(snapshot_download(repo, allow_patterns=files))
    config, tokenizer, tokenizer_config = (json.loads((source / name).read_bytes()) for name in files[:3])
    chat_template = tokenizer_config.get("chat_template") or (source / "chat_template.jinja").read_text("utf-8")

    print(f"Converting it to {target}", flush=True)
    partial = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, config["model_type"])
    writer.add_name(repo.split("/")[1])
    add_architecture(writer, config)
    add_tokenizer(writer, config, tokenizer, chat_template)
    for shard in sorted(source.glob("model*.safetensors")):
        add_tensors(writer, config, shard)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(target)


def add_architecture(writer, config):
    import gguf

    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def add_tokenizer(writer, config, tokenizer, chat_template):
    from gguf import TokenType

    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    types = {token["content"]: TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED for token in added}
    tokens = sorted(ids, key=ids.get)
    merges = tokenizer["model"]["merges"]

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(SPLITTERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat_template)


def add_tensors(writer, config, weights):
    import gguf
    import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
    from safetensors import safe_open

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    q8 = gguf.GGMLQuantizationType.Q8_0
    with safe_open(weights, "numpy") as tensors:
        for key in tensors.keys():
            tensor = tensors.get_tensor(key).astype("float32")
            if heads := rotary_heads.get(key.split(".")[-2]):
                # llama.cpp rotates adjacent rows together; transformers pairs the two halves of a head.
                tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            name = names.get_name(key, try_suffixes=(".weight",))
            if tensor.ndim == 1:
                writer.add_tensor(name, tensor)
            else:
                writer.add_tensor(name, gguf.quants.quantize(tensor, q8), raw_dtype=q8)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
