#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace wavtune::speech {

/// A confusion matrix, and the scores that follow from it.
class ClassScores {
public:
    void add(const std::string& label, const std::string& predicted);

    /// The classes that occur as a label or a prediction, sorted.
    std::vector<std::string> classes() const;
    int64_t count(const std::string& label, const std::string& predicted) const;
    /// The number of clips that have this label.
    int64_t support(const std::string& label) const;

    double accuracy() const;
    /// NaN for a class that was only predicted.
    double recall(const std::string& label) const;
    /// The plain mean over classes(), as in scikit-learn.
    double macroF1() const;

private:
    struct Totals {
        int64_t labelled = 0;
        int64_t predicted = 0;
    };

    std::map<std::pair<std::string, std::string>, int64_t> counts_;
    std::map<std::string, Totals> totals_;
};

}  // namespace wavtune::speech
