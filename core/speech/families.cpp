#include <array>

#include "core/speech/wav2vec2/wav2vec2.h"

namespace wavtune::speech {

std::span<const ModelFamily> modelFamilies() {
    static constexpr std::array kFamilies = {ModelFamily{"wav2vec2", "Wav2Vec2", readWav2Vec2},
                                             ModelFamily{"hubert", "Hubert", readWav2Vec2},
                                             ModelFamily{"wavlm", "WavLM", readWav2Vec2}};
    return kFamilies;
}

}  // namespace wavtune::speech
