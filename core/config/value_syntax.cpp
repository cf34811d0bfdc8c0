#include "core/config/value_syntax.h"

#include <charconv>
#include <cmath>
#include <map>
#include <sstream>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/format.h"

namespace wavtune::config {
namespace {

constexpr int64_t kMaxAssumedGpus = 1024;
constexpr double kMaxByteCount = 1e15;

}  // namespace

int64_t parseByteCount(std::string_view text, std::string_view option) {
    static const std::map<std::string, double> units = {
        {"", 1},         {"b", 1},        {"kb", 1e3},     {"mb", 1e6},    {"gb", 1e9},
        {"tb", 1e12},    {"k", 0x1p10},   {"m", 0x1p20},   {"g", 0x1p30},  {"t", 0x1p40},
        {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
    std::string compact;
    for (const unsigned char letter : text) {
        if (letter != ' ') {
            compact += static_cast<char>(std::tolower(letter));
        }
    }
    double amount = 0;
    const auto [rest, failure] = std::from_chars(compact.data(), compact.data() + compact.size(), amount);
    const auto unit = units.find(rest);
    const double bytes = failure == std::errc() && unit != units.end() ? amount * unit->second : 0;
    // A bare "14" is a forgotten unit, not a wish for 14 bytes.
    if (!(bytes >= 1024 && bytes <= kMaxByteCount)) {
        throw InputError("--{} needs a size with its unit, such as 14GiB, not {:.80}", option, text);
    }
    return std::llround(bytes);
}

int64_t parseCacheSize(std::string_view text) {
    return text == "none" || text == "0" ? 0 : parseByteCount(text, "feature_cache_size");
}

std::vector<int64_t> parseGpuSizes(const std::string& gpus) {
    std::vector<int64_t> sizes;
    std::istringstream list(gpus);
    for (std::string entry; std::getline(list, entry, ',');) {
        int64_t count = 1;
        const size_t times = entry.find_first_of("xX");
        if (times != std::string::npos && !(std::istringstream(entry.substr(0, times)) >> count)) {
            count = 0;
        }
        if (count < 1 || count > kMaxAssumedGpus - std::ssize(sizes)) {
            sizes.clear();
            break;
        }
        sizes.insert(sizes.end(), count, parseByteCount(entry.substr(times + 1), "assume_gpus"));
    }
    if (sizes.empty()) {
        throw InputError("--assume_gpus must list 1 to {} GPUs, such as 4x16GiB or 24GiB,16GiB, not {:.80}",
                         kMaxAssumedGpus, gpus);
    }
    return sizes;
}

std::pair<std::string, std::string> splitReplacement(std::string_view rule) {
    const size_t equals = rule.find('=', 1);
    if (equals == std::string_view::npos) {
        throw InputError("--text_replacements takes rules such as '&= and ', not '{:.80}'", printable(rule));
    }
    return {std::string(rule.substr(0, equals)), std::string(rule.substr(equals + 1))};
}

void checkLanguageCode(const std::string& language) {
    if (!isPlainName(language)) {
        throw InputError(
            "--target_language takes a code of letters, digits, - and _, such as tur, not '{:.80}'",
            printable(language));
    }
}

}  // namespace wavtune::config
