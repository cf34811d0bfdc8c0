#include "core/speech/w2v_bert/w2v_bert.h"
#include "core/speech/wav2vec2/wav2vec2.h"

namespace wavtune::speech {

std::span<const ModelFamily> modelFamilies() {
    static const std::vector<ModelFamily> families = {
        {"wav2vec2", "wav2vec2", "Wav2Vec2", readWav2Vec2},
        {"hubert", "hubert", "Hubert", readWav2Vec2},
        {"wavlm", "wavlm", "WavLM", readWav2Vec2},
        {"wav2vec2-bert", "wav2vec2_bert", "Wav2Vec2Bert", readW2vBert, w2vBertDefaults()}};
    return families;
}

}  // namespace wavtune::speech
