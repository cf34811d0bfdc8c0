#include "core/commands/demo/italian_prompts.h"

#include <algorithm>
#include <memory>
#include <sstream>

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <zlib.h>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/random.h"
#include "core/speech/audio/audio.h"

namespace wavtune::commands {
namespace {

constexpr double kShortestPromptSeconds = 0.5;
constexpr double kLongestPromptSeconds = 6;
constexpr size_t kHeldOutPrompts = 50;
constexpr int kMaxPromptTranscriptBytes = 1 << 20;

std::string readPromptTranscripts(const fs::path& path) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
    std::string content(kMaxPromptTranscriptBytes, '\0');
    const int size = file ? gzread(file.get(), content.data(), kMaxPromptTranscriptBytes) : -1;
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (size < 0 || size == kMaxPromptTranscriptBytes || status != Z_OK) {
        throw InputError("{} is damaged; delete it, and the demo fetches it again", path.string());
    }
    content.resize(size);
    return content;
}

std::string cleanPromptText(const std::string& text) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::UnicodeString decomposed =
        icu::Normalizer2::getNFDInstance(status)->normalize(icu::UnicodeString::fromUTF8(text), status);
    icu::UnicodeString cleaned;
    icu::UnicodeString gap;  // what stands between the last letter and the next
    for (int32_t i = 0; i < decomposed.length(); i = decomposed.moveIndex32(i, 1)) {
        const UChar32 character = decomposed.char32At(i);
        if (u_isalpha(character)) {
            if (!cleaned.isEmpty() && !gap.isEmpty()) {
                cleaned.append(gap == u"'" || gap == u"’" ? u'\'' : u' ');
            }
            cleaned.append(u_tolower(character));
            gap.remove();
        } else if (u_charType(character) != U_NON_SPACING_MARK) {
            gap.append(character);
        }
    }
    std::string result;
    return cleaned.toUTF8String(result);
}

}  // namespace

std::map<std::string, std::string> parsePromptTranscripts(const std::string& content) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    std::istringstream lines(content.substr(content.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
    std::map<std::string, std::string> texts;
    for (std::string line; std::getline(lines, line);) {
        const size_t colon = line.find(':');
        if (line.starts_with(';') || colon == std::string::npos ||
            line.find_first_of("0123456789[]()<>#*", colon) != std::string::npos) {
            continue;
        }
        if (std::string text = cleanPromptText(line.substr(colon + 1)); !text.empty()) {
            texts[line.substr(0, colon)] = std::move(text);
        }
    }
    return texts;
}

bool hasItalianPrompts(const fs::path& root) {
    // Packages of the same voice in other encodings share the folder.
    std::error_code ignored;
    const fs::directory_iterator recordings(root / kPromptRecordings, ignored);
    return fs::is_regular_file(root / kPromptTranscripts, ignored) &&
           std::any_of(fs::begin(recordings), fs::end(recordings),
                       [](const fs::directory_entry& entry) { return entry.path().extension() == ".wav"; });
}

DemoData writePromptManifests(const fs::path& root, const fs::path& folder) {
    const fs::path recordings = fs::absolute(root / kPromptRecordings);
    std::vector<Json> rows;
    for (const auto& [name, text] :
         parsePromptTranscripts(readPromptTranscripts(root / kPromptTranscripts))) {
        const fs::path audio = recordings / (name + ".wav");
        const double seconds = fs::exists(audio) ? speech::probeAudio(audio).seconds : 0;
        if (seconds >= kShortestPromptSeconds && seconds <= kLongestPromptSeconds) {
            rows.push_back({{"audio_filepath", audio.string()}, {"duration", seconds}, {"text", text}});
        }
    }
    if (rows.size() <= kHeldOutPrompts) {
        throw InputError("{} has too few usable recordings for the demo ({}); install or fetch it again",
                         recordings.string(), rows.size());
    }
    Random(RandomKey().named("demo split")).shuffle(rows);
    DemoData data{folder / "train.jsonl", folder / "eval.jsonl"};
    const auto firstTrained = rows.begin() + kHeldOutPrompts;
    writeJsonLines(data.evalManifest, std::vector(rows.begin(), firstTrained));
    writeJsonLines(data.trainManifest, std::vector(firstTrained, rows.end()));
    return data;
}

}  // namespace wavtune::commands
