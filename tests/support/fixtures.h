#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <QTemporaryDir>

#include "core/base/json.h"
#include "core/base/reporter.h"
#include "tests/support/layers.h"

namespace wavtune::test {

/// A folder that is removed with the object.
class Scratch {
public:
    std::filesystem::path path() const { return folder_.path().toStdString(); }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return path() / name; }
    /// Writes a file, with any missing folders, and returns its path.
    std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

private:
    QTemporaryDir folder_;
};

/// Keeps what it is told, one message a line.
struct RecordingReporter : Reporter {
    void info(const std::string& message) override { infos += message + '\n'; }
    void warning(const std::string& message) override { warnings += message + '\n'; }
    void progress(const Progress& update) override { updates.push_back(update); }

    std::string infos;
    std::string warnings;
    std::vector<Progress> updates;
};

std::vector<float> tone(double hertz, double seconds, int sampleRate = 16000);

/// Writes interleaved samples as WAV, FLAC or MP3, by the path's extension.
void writeAudio(const std::filesystem::path& path, std::span<const float> samples, int sampleRate = 16000,
                int channels = 1);

std::filesystem::path sourceFolder();

/// A path under `../shared/data`, which holds real speech and is not part of the repository.
std::filesystem::path sharedData(const std::filesystem::path& name);

/// The interpreter that has the oracles' packages.
const char* oraclePython();

/// Runs `tests/oracle/<script>` with `request` on its standard input, and returns the JSON that it prints.
Json askOracle(const std::string& script, const Json& request);

}  // namespace wavtune::test

#define SKIP_WITHOUT_SHARED_DATA()                                 \
    if (!std::filesystem::exists(wavtune::test::sharedData(""))) { \
        QSKIP("needs the real speech in ../shared/data");          \
    }
