#include "tests/support/fixtures.h"

#include <cmath>
#include <numbers>

#include <sndfile.hh>

#include <QProcess>

#include "core/base/files.h"

namespace wavtune::test {

fs::path Scratch::write(const fs::path& name, std::string_view content) const {
    fs::path file = path() / name;
    fs::create_directories(file.parent_path());
    writeFileAtomically(file, content);
    return file;
}

std::vector<float> tone(double hertz, double seconds, int sampleRate) {
    std::vector<float> samples(std::lround(seconds * sampleRate));
    for (size_t i = 0; i < samples.size(); ++i) {
        const double time = static_cast<double>(i) / sampleRate;
        samples[i] = static_cast<float>(0.5 * std::sin(2 * std::numbers::pi * hertz * time));
    }
    return samples;
}

void writeAudio(const fs::path& path, std::span<const float> samples, int sampleRate, int channels) {
    int format = SF_FORMAT_WAV | SF_FORMAT_PCM_16;
    if (path.extension() == ".flac") {
        format = SF_FORMAT_FLAC | SF_FORMAT_PCM_16;
    } else if (path.extension() == ".mp3") {
        format = SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III;
    }
    fs::create_directories(path.parent_path());
    SndfileHandle file(path.c_str(), SFM_WRITE, format, channels, sampleRate);
    if (file.write(samples.data(), std::ssize(samples)) != std::ssize(samples)) {
        throw std::runtime_error("cannot write " + path.string() + ": " + file.strError());
    }
}

fs::path sourceFolder() {
    return WAVTUNE_SOURCE_DIR;
}

fs::path sharedData(const fs::path& name) {
    return sourceFolder().parent_path() / "shared/data" / name;
}

const char* oraclePython() {
    return WAVTUNE_ORACLE_PYTHON;
}

Json askOracle(const std::string& script, const Json& request) {
    QProcess python;
    python.start(WAVTUNE_ORACLE_PYTHON, {"-B", (sourceFolder() / "tests/oracle" / script).c_str()});
    python.write(request.dump().c_str());
    python.closeWriteChannel();
    if (!python.waitForFinished(-1) || python.exitStatus() != QProcess::NormalExit ||
        python.exitCode() != 0) {
        throw std::runtime_error("the oracle " + script + " failed (./run test installs it): " +
                                 python.readAllStandardError().toStdString());
    }
    return Json::parse(python.readAllStandardOutput().toStdString());
}

}  // namespace wavtune::test
