"""Writes one random Omnilingual CTC model in its three forms, and prints HF's loss and text for each clip."""

import json
import string
import sys
from pathlib import Path

import torch
from tokenizers import Tokenizer, models
from transformers import (
    OmniASRCTCConfig,
    OmniASRFeatureExtractor,
    OmniASRForCTC,
    Wav2Vec2Config,
    Wav2Vec2CTCTokenizer,
    Wav2Vec2FeatureExtractor,
    Wav2Vec2ForCTC,
)
from wav2vec2_model import read_wav

request = json.load(sys.stdin)
root = Path(request["folder"])
PIECES = ["<s>", "<pad>", "</s>", "<unk>", " ", *string.ascii_lowercase, *map(chr, range(0x4E00, 0x4E40))]
SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 16,
    "intermediate_size": 40,
    "conv_dim": [12] * 7,
    "num_conv_pos_embeddings": 8,
    "num_conv_pos_embedding_groups": 2,
}
# From transformers' names, in this order.
FAIRSEQ2_NAMES = {
    "model.audio_tower.layers": "encoder.layers",
    "model.audio_tower.layer_norm": "encoder.LayerNorm",
    "model.audio_tower.subsampling.layer_norm": "encoder_frontend.post_extract_LayerNorm",
    "model.audio_tower.subsampling.projection": "encoder_frontend.model_dim_proj",
    "model.audio_tower.subsampling.conv_layers": "encoder_frontend.feature_extractor.layers",
    "model.audio_tower.encode_positions": "encoder_frontend.pos_encoder",
    **{f"encoder.layers.{i}.layer_norm": f"encoder.layers.{i}.self_attn_layer_norm" for i in range(2)},
    "LayerNorm": "layer_norm",
    "attention.out_proj": "self_attn.output_proj",
    "attention": "self_attn",
    "final_layer_norm": "ffn_layer_norm",
    "feed_forward.intermediate_dense": "ffn.inner_proj",
    "feed_forward.output_dense": "ffn.output_proj",
    "ctc_head": "final_proj",
}
WAV2VEC2_NAMES = {
    "model.audio_tower.subsampling.conv_layers": "wav2vec2.feature_extractor.conv_layers",
    "model.audio_tower.subsampling": "wav2vec2.feature_projection",
    "model.audio_tower.encode_positions": "wav2vec2.encoder.pos_conv_embed",
    "model.audio_tower": "wav2vec2.encoder",
    "ctc_head": "lm_head",
}


def renamed(model, names):
    """With the positional conv's weight split into a magnitude and a direction of another length."""
    state = model.state_dict()
    position = "model.audio_tower.encode_positions.conv.weight"
    weight = state.pop(position)
    state |= {f"{position}_g": weight.norm(dim=(0, 1), keepdim=True), f"{position}_v": 2 * weight}
    for theirs, ours in names.items():
        state = {name.replace(theirs, ours): tensor for name, tensor in state.items()}
    return state


def protobuf_field(number, content):
    return bytes([number << 3 | 2, len(content)]) + content


def write_transformers_form(model, folder):
    model.save_pretrained(folder)
    OmniASRFeatureExtractor().save_pretrained(folder)
    Tokenizer(models.Unigram([(piece, 0.0) for piece in PIECES], 3)).save(str(folder / "tokenizer.json"))


def write_meta_form(model, folder):
    folder.mkdir()
    state = renamed(model, FAIRSEQ2_NAMES)
    torch.save({"model": state, "fs2": True}, folder / "ctc.pt")
    pretraining = {"quantizer.entries": torch.zeros(4), "masker.temporal_mask_embed": torch.zeros(32)}
    torch.save({"model": state | pretraining}, folder / "w2v.pt")
    for name, pieces in (("a_older.model", PIECES[:-1]), ("tokenizer.model", PIECES)):
        score = b"\x15\0\0\0\0"
        fields = [protobuf_field(1, protobuf_field(1, piece.encode()) + score) for piece in pieces]
        (folder / name).write_bytes(b"".join(fields) + protobuf_field(2, b""))


def write_community_form(model, folder):
    style = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
    config = Wav2Vec2Config(**SIZES, **style, vocab_size=len(PIECES), pad_token_id=0, mask_time_prob=0)
    copy = Wav2Vec2ForCTC(config)
    copy.load_state_dict(renamed(model, WAV2VEC2_NAMES))
    copy.save_pretrained(folder)
    Wav2Vec2FeatureExtractor().save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({piece: index for index, piece in enumerate(PIECES)}))
    tokenizer = Wav2Vec2CTCTokenizer(str(folder / "vocab.json"), pad_token="<s>", word_delimiter_token="▁")
    tokenizer.save_pretrained(folder)


def answer(model, clip):
    inputs = OmniASRFeatureExtractor()(read_wav(clip["audio"]), sampling_rate=16000)
    output = model(**inputs, labels=torch.tensor([[PIECES.index(letter) for letter in clip["text"]]]))
    ids = output.logits[0].argmax(-1).unique_consecutive().tolist()
    text = "".join(PIECES[index] for index in ids if index > 3)
    return {"loss": output.loss.item(), "text": " ".join(text.split())}


torch.manual_seed(0)
model = OmniASRForCTC(OmniASRCTCConfig(vocab_size=len(PIECES), audio_config=SIZES)).eval()
with torch.no_grad():
    for weight in model.parameters():
        weight.add_(0.1 * torch.randn_like(weight))
    model.ctc_head.bias[1:4] = -20
    write_transformers_form(model, root / "transformers")
    write_meta_form(model, root / "meta")
    write_community_form(model, root / "community")
    json.dump([answer(model, clip) for clip in request["clips"]], sys.stdout)
