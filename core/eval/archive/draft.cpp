#include "core/eval/archive/draft.h"

#include "core/base/error.h"
#include "core/eval/transcript/segmentation.h"
#include "core/eval/transcript/segmented_files.h"

namespace wavtune::eval {

void Draft::cut(const Recording& recording, const speech::Vocabulary& heardWith) {
    loudness = measureLoudness(recording.file, recording.seconds);
    if (train::targetOf(prediction) == config::Target::Label) {
        const speech::Word label{prediction.predictedLabel, 0, recording.seconds, prediction.confidence};
        utterances = {{0, recording.seconds, {label}, "", Author::Model}};
        return;
    }
    // What lies outside a person's segments is not wanted.
    const bool isSegmented = !recording.segmentedIn.empty();
    utterances = isSegmented ? readSegments(recording.segmentedIn)
                             : findUtterances(loudness, prediction.words, recording.seconds);
    placeWords(utterances, prediction.words, frames, heardWith, isSegmented ? 0 : HUGE_VAL);
}

std::string bytesOfDraft(const Draft& draft) {
    Json content = draft;
    content["format_version"] = kTranscriptFormatVersion;
    std::string bytes;
    Json::to_cbor(content, bytes);
    return bytes;
}

Draft draftOfBytes(std::string_view bytes, const fs::path& file) {
    try {
        const Json content = Json::from_cbor(bytes);
        requireKnownFormat(content, file, kTranscriptFormatVersion);
        return content.get<Draft>();
    } catch (const Json::exception& error) {
        throw InputError("{} is damaged; delete it, and transcribe the recording again ({:.200})",
                         file.string(), error.what());
    }
}

}  // namespace wavtune::eval
