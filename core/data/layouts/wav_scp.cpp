#include "core/data/layouts/wav_scp.h"

#include <algorithm>
#include <span>
#include <vector>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::data {
namespace {

using ShellWords = std::vector<std::string>;

bool isAmong(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
}

/// Follows a pipeline far enough to know which file and channel come out of it.
class ScpCommand {
public:
    explicit ScpCommand(std::string_view text) : text_(text) {
        for (const ShellWords& stage : stages()) {
            if (stage.empty()) {
                refuse("an empty step");
            }
            const std::string program = fs::path(stage.front()).filename();
            words_ = std::span(stage).subspan(1);
            tookInput_ = false;
            if (program == "sph2pipe") {
                followSph2pipe();
            } else if (program == "sox") {
                followSox();
            } else if (program == "ffmpeg") {
                followFfmpeg();
            } else if (program == "flac" || program == "cat") {
                followFlac();
            } else {
                refuse(program);
            }
        }
        if (file_.empty()) {
            refuse("no file");
        }
    }

    std::string audio() const {
        return channel_ > 0 ? speech::audioAddress(file_, speech::kChannelPart, channel_) : file_;
    }

private:
    [[noreturn]] void refuse(std::string_view cause) const {
        throw InputError(
            "wav.scp has the command '{:.200}', which is never run, and with {:.60} it does more than decode "
            "a file; run it yourself, and list the file that it makes",
            text_, cause);
    }

    std::vector<ShellWords> stages() const {
        std::vector<ShellWords> all(1);
        bool isInWord = false;
        char quote = 0;
        for (size_t i = 0; i + 1 < text_.size(); ++i) {  // without the last bar
            const char character = text_[i];
            if (quote == 0 && (character == ' ' || character == '\t' || character == '|')) {
                isInWord = false;
                all.resize(all.size() + (character == '|' ? 1 : 0));
                continue;
            }
            if (!std::exchange(isInWord, true)) {
                all.back().emplace_back();
            }
            // A variable may lead to the program, as in $KALDI_ROOT/tools/sph2pipe.
            const bool expands = character == '`' || (character == '$' && all.back().size() > 1);
            if ((quote != '\'' && expands) ||
                (quote == 0 && std::string_view(";&<()*").find(character) != std::string_view::npos)) {
                refuse(text_.substr(i, 1));
            }
            if (character == quote || (quote == 0 && (character == '"' || character == '\''))) {
                quote = quote == 0 ? character : '\0';
            } else {
                all.back().back() += character == '\\' && quote == 0 ? text_[++i] : character;
            }
        }
        if (quote != 0) {
            refuse("an open quote");
        }
        for (ShellWords& stage : all) {
            const ShellWords quiet = {"2>", "/dev/null"};
            const auto found = std::search(stage.begin(), stage.end(), quiet.begin(), quiet.end());
            stage.erase(found, found == stage.end() ? found : found + std::ssize(quiet));
            std::erase(stage, "2>/dev/null");
        }
        return all;
    }

    const std::string& take() {
        if (words_.empty()) {
            refuse("a missing argument");
        }
        const std::string& word = words_.front();
        words_ = words_.subspan(1);
        return word;
    }

    /// The first step reads a file, and each other the step before it.
    void takeInput(const std::string& word) {
        const bool isPipe = isAmong(word, {"-", "pipe:", "pipe:0"});
        if (std::exchange(tookInput_, true) || isPipe == file_.empty() || word.empty() ||
            (!isPipe && (word.starts_with('-') || word.find('>') != std::string::npos))) {
            refuse(word);
        }
        file_ = isPipe ? file_ : word;
    }

    void takeChannel(std::string_view number, int firstChannel) {
        const int channel = parseNumber<int>(number).value_or(-1);
        if (channel < firstChannel || channel > 1024) {
            refuse(number);
        }
        channel_ = channel_ > 0 ? channel_ : channel - firstChannel + 1;  // A later step sees only that one.
    }

    void followSph2pipe() {
        while (!words_.empty()) {
            if (const std::string& word = take(); word == "-f") {
                take();
            } else if (word == "-c") {
                takeChannel(take(), 1);
            } else if (!isAmong(word, {"-p", "-u", "-a"})) {
                takeInput(word);
            }
        }
    }

    void followFlac() {
        while (!words_.empty()) {
            const std::string& word = take();
            const bool isShortFlag =
                word.size() > 1 && word[0] == '-' && word.find_first_not_of("cdsfF", 1) == std::string::npos;
            if (!isShortFlag &&
                !isAmong(word, {"--stdout", "--decode", "--silent", "--totally-silent", "--force"})) {
                takeInput(word);
            }
        }
    }

    /// sox [options] input [options] - [effects]
    void followSox() {
        for (bool hasOutput = false; !hasOutput;) {
            const std::string& word = take();
            if (isAmong(word, {"-t", "--type", "-c", "--channels", "-b", "--bits", "-e", "--encoding", "-r",
                               "--rate"})) {
                // Before the input, these overrule its header.
                if (const std::string& value = take();
                    !tookInput_ && file_.empty() && (value == "raw" || word == "-r" || word == "--rate")) {
                    refuse(fmt::format("{} {} before its input", word, value));
                }
            } else if (tookInput_ && word == "-") {
                hasOutput = true;
            } else if (!word.starts_with("-V") &&
                       !isAmong(word, {"-q", "-R", "-D", "-G", "-L", "-s", "-2", "--no-dither"})) {
                takeInput(word);
            }
        }
        while (!words_.empty()) {
            if (const std::string& effect = take(); effect == "remix") {
                if (const std::string& channels = take();
                    channels != "-" && channels != "1,2" && channels != "1-2") {
                    takeChannel(channels, 1);
                }
            } else if (effect == "rate" || effect == "channels") {
                while (take().starts_with('-')) {
                }
            } else if (effect != "dither") {
                refuse(effect);
            }
        }
    }

    void followFfmpeg() {
        while (!words_.empty()) {
            if (const std::string& word = take(); word == "-i") {
                takeInput(take());
            } else if (word == "-map_channel") {
                const std::string& place = take();
                takeChannel(std::string_view(place).substr(place.starts_with("0.0.") ? 4 : 0), 0);
            } else if (isAmong(word, {"-f", "-ar", "-ac", "-acodec", "-c:a", "-ab", "-b:a", "-sample_fmt",
                                      "-v", "-loglevel", "-threads"})) {
                take();
            } else if (!isAmong(word, {"-", "pipe:", "pipe:1", "-y", "-vn", "-nostdin", "-nostats",
                                       "-hide_banner", "-bitexact"})) {
                refuse(word);
            }
        }
    }

    std::string_view text_;
    std::span<const std::string> words_;  ///< what is left of the step
    bool tookInput_ = false;
    std::string file_;
    int channel_ = 0;  ///< from 1; 0 for all
};

}  // namespace

std::string audioOfScpEntry(std::string_view entry) {
    entry = trimmed(entry);
    if (entry.ends_with('|')) {
        return ScpCommand(entry).audio();
    }
    if (entry.empty() || entry.find(".ark:") != std::string_view::npos) {
        throw InputError(
            "wav.scp has '{:.200}', which is no audio file; give each recording a file of its own", entry);
    }
    return std::string(entry);
}

}  // namespace wavtune::data
