"""Makes random models, and trains each with HF in every precision, one clip at a time."""

import torch
import transformers
from hf_request import answer, folder, request
from hf_steps import Updater
from specimens import TOKENS
from wav2vec2_model import hear, make, open_model, save


def train(model_folder, is_frozen, precision, weights_file):
    model = open_model(model_folder).to(request["device"])
    if is_frozen:
        model.freeze_feature_encoder()
    updater = Updater(model, precision, **request["optimizer"])

    def loss_of(clip):
        labels = [TOKENS.index(letter) for letter in clip["text"].replace(" ", "|")]
        return hear(model, {"audio": clip["audio_filepath"], "labels": labels}).loss

    clips, batch = request["clips"], request["batch"]
    steps = []
    for step in range(request["updates"]):
        loss, norm = updater.update(clips[step * batch % len(clips) :][:batch], loss_of)
        steps.append({"loss": loss.item(), "grad_norm": norm.item()})
    save(dict(model.named_parameters()), weights_file)
    model.eval()
    with torch.no_grad(), updater.autocast():
        eval_loss = sum(loss_of(clip).item() for clip in clips) / len(clips)
    return {"steps": steps, "eval_loss": eval_loss, "weights": str(weights_file)}


torch.backends.cudnn.allow_tf32 = False  # Or fp32 convolutions would round their inputs to ten bits.
torch.backends.cuda.enable_cudnn_sdp(False)  # It takes about a second to plan for each length.
answer("versions", {"torch": torch.__version__, "transformers": transformers.__version__})
for name, one in request["models"].items():
    make(one["folder"], one["config"], spread=0.01)
    for precision in request["precisions"]:
        file = folder / f"{name}-{precision}.safetensors"
        answer(f"{name} in {precision}", train(one["folder"], one["is_frozen"], precision, file))
