#pragma once

#include <cstdint>
#include <string>

namespace wavtune {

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

}  // namespace wavtune
