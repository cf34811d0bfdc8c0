#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/data/clips/clip.h"
#include "core/speech/scoring/class_scores.h"
#include "core/speech/text/greedy_decoder.h"
#include "core/train/run/events.h"

namespace wavtune::train {

/// A stretch of a transcript that disagrees with the model's output.
struct SuspectWords {
    int64_t firstWord = 0;  ///< in splitIntoWords(transcript)
    int64_t wordCount = 0;  ///< 0 if words are missing before `firstWord`
    std::string written;
    std::string heard;  ///< the model's hypothesis; empty if it predicts no words there
    double start = 0;   ///< seconds from the start of the clip
    double end = 0;
    double doubt = 0;

    static void fields(auto& self, auto visit) {
        visit("first_word", self.firstWord);
        visit("word_count", self.wordCount);
        visit("written", self.written);
        visit("heard", self.heard);
        visit("start", self.start);
        visit("end", self.end);
        visit("doubt", self.doubt);
    }
};

struct LabelProbability {
    std::string label;
    double probability = 0;

    static void fields(auto& self, auto visit) {
        visit("label", self.label);
        visit("probability", self.probability);
    }
};

/// One line of `predictions.jsonl`.
struct Prediction {
    std::string audio;
    double offset = 0;
    double duration = 0;
    std::string speaker;
    std::string text;  ///< the reference, as it was scored
    std::string predictedText;
    std::optional<double> loss;  ///< empty if the reference cannot fit the clip's frames
    double confidence = 0;
    std::vector<speech::Word> words;
    // Of a classifier, which has no texts or words.
    std::string label;
    std::string predictedLabel;
    std::vector<LabelProbability> topLabels;  ///< likeliest first
    std::vector<data::ColumnValue> columns;
    std::optional<std::string> greedyText;  ///< only if `predictedText` and `words` are a beam search's
    std::optional<double> doubt;            ///< the higher, the likelier that the reference is wrong
    std::vector<SuspectWords> suspects;
    bool isTrainedOn = false;
    std::optional<std::string> sourceText;  ///< the reference as it is written, if that differs

    static void fields(auto& self, auto visit) {
        visit("audio_filepath", self.audio);
        visit("offset", self.offset);
        visit("duration", self.duration);
        visit("speaker", self.speaker);
        visit("text", self.text);
        visit("source_text", self.sourceText);
        visit("pred_text", self.predictedText);
        visit("loss", self.loss);
        visit("confidence", self.confidence);
        visit("words", self.words);
        visit("label", self.label);
        visit("pred_label", self.predictedLabel);
        visit("top_labels", self.topLabels);
        visit("columns", self.columns);
        visit("greedy_text", self.greedyText);
        visit("doubt", self.doubt);
        visit("suspects", self.suspects);
        visit("trained_on", self.isTrainedOn);
    }
};

inline config::Target targetOf(const Prediction& prediction) {
    return prediction.predictedLabel.empty() ? config::Target::Transcript : config::Target::Label;
}

inline config::Target targetOf(const std::vector<Prediction>& predictions) {
    return predictions.empty() ? config::Target::Transcript : targetOf(predictions.front());
}

/// Of those that are classified and have a label.
speech::ClassScores countClasses(const std::vector<Prediction>& predictions);

/// Fills in the loss, the error rates or the accuracy, and the number of clips.
EvalEvent scorePredictions(const std::vector<Prediction>& predictions);

void writePredictions(const fs::path& file, const std::vector<Prediction>& predictions);

/// Throws InputError, naming the line, if the file is damaged.
std::vector<Prediction> readPredictions(const fs::path& file);

}  // namespace wavtune::train
