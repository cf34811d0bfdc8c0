#pragma once

#include <fmt/format.h>

#include "core/data/clips/dataset.h"
#include "core/data/sources/read_dataset.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

inline Dataset readCorpus(const DataSource& source) {
    RecordingReporter unheard;
    return readDataset(source, unheard);
}

/// One member of each clip, with bars between.
template <class Member = std::string Clip::*>
QString eachOf(const Dataset& dataset, Member member = &Clip::text) {
    QStringList values;
    for (const Clip& clip : dataset.clips) {
        values << QString::fromStdString(fmt::format("{}", std::invoke(member, clip)));
    }
    return values.join('|');
}

inline QString textsOf(const fs::path& path, const std::string& split = "") {
    return eachOf(readCorpus({path, split}));
}

/// "1.00+0.50|..."
inline QString timesOf(const Dataset& dataset) {
    return eachOf(dataset,
                  [](const Clip& clip) { return fmt::format("{:.2f}+{:.2f}", clip.offset, clip.duration); });
}

inline QString splitsOf(const fs::path& corpus) {
    return QString::fromStdString(fmt::format("{}", fmt::join(listSplits(corpus), "|")));
}

inline std::string refusalOf(const DataSource& source) {
    return inputErrorOf([&] { readCorpus(source); });
}

inline void writeTones(const fs::path& folder, std::initializer_list<const char*> names,
                       double seconds = 0.1) {
    for (const char* name : names) {
        writeAudio(folder / name, tone(440, seconds));
    }
}

}  // namespace wavtune::test
