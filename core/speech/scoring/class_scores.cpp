#include "core/speech/scoring/class_scores.h"

namespace wavtune::speech {

void ClassScores::add(const std::string& label, const std::string& predicted) {
    ++counts_[{label, predicted}];
    ++totals_[label].labelled;
    ++totals_[predicted].predicted;
}

std::vector<std::string> ClassScores::classes() const {
    std::vector<std::string> names;
    names.reserve(totals_.size());
    for (const auto& [name, totals] : totals_) {
        names.push_back(name);
    }
    return names;
}

int64_t ClassScores::count(const std::string& label, const std::string& predicted) const {
    const auto found = counts_.find({label, predicted});
    return found == counts_.end() ? 0 : found->second;
}

int64_t ClassScores::support(const std::string& label) const {
    const auto found = totals_.find(label);
    return found == totals_.end() ? 0 : found->second.labelled;
}

double ClassScores::accuracy() const {
    double right = 0;
    double all = 0;
    for (const auto& [name, totals] : totals_) {
        right += static_cast<double>(count(name, name));
        all += static_cast<double>(totals.labelled);
    }
    return right / all;
}

double ClassScores::recall(const std::string& label) const {
    return static_cast<double>(count(label, label)) / static_cast<double>(support(label));
}

double ClassScores::macroF1() const {
    double sum = 0;
    for (const auto& [name, totals] : totals_) {
        sum += 2 * static_cast<double>(count(name, name)) /
               static_cast<double>(totals.labelled + totals.predicted);
    }
    return sum / static_cast<double>(totals_.size());
}

}  // namespace wavtune::speech
