"""SmolLM2-135M-Instruct behind llama.cpp's server, on loopback and one thread."""

import json
from contextlib import contextmanager
from pathlib import Path

import gguf
import numpy as np
import requests
from huggingface_hub import snapshot_download

from processes import background, eventually, free_ports

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextmanager
def serving(folder, key, context=2048, slots=4):
    """Yields the endpoint."""
    (port,), model = free_ports(1), folder / "model.gguf"
    convert(Path(snapshot_download(MODEL)), model)
    options = f"--host 127.0.0.1 --port {port} --threads 1 --no-webui --offline --alias {MODEL}"
    options += f" --parallel {slots} --ctx-size {context * slots} --api-key {key}"
    with background(["llama-server", "--model", model, *options.split()], folder / "llama.log"):
        eventually(lambda: requests.get(f"http://127.0.0.1:{port}/health").ok, 60)
        yield f"http://127.0.0.1:{port}/v1"


def convert(source, target):
    """The publisher's safetensors as GGUF, in 8 bits. llama.cpp's own script needs transformers."""
    config, tokenizer = (
        json.loads((source / f"{name}.json").read_text()) for name in ("config", "tokenizer")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    file = gguf.GGUFWriter(target, "llama")
    file.add_block_count(config["num_hidden_layers"])
    file.add_context_length(config["max_position_embeddings"])
    file.add_embedding_length(config["hidden_size"])
    file.add_feed_forward_length(config["intermediate_size"])
    file.add_head_count(heads["q_proj"])
    file.add_head_count_kv(heads["k_proj"])
    file.add_rope_freq_base(config["rope_theta"])
    file.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType.NORMAL, gguf.TokenType.CONTROL
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(tokens)
    file.add_token_types([kinds[token in special] for token in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(file)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in _tensors(source / "model.safetensors"):
        if count := heads.get(name.split(".")[-2]):
            # The two libraries pair up a head's dimensions differently for its rotation.
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        file.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), None, kind)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


def _tensors(path):
    """A bfloat16 is the high half of a float32."""
    data = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(data[:8], "little")
    for name, facts in json.loads(bytes(data[8:start])).items():
        if "shape" in facts:
            halves = data[start:][slice(*facts["data_offsets"])].view("<u2")
            yield name, (np.array(halves, np.uint32) << 16).view(np.float32).reshape(facts["shape"])
