#include "core/base/format.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "core/base/files.h"

namespace wavtune {
namespace {

bool isBidiControl(UChar32 character) {
    return u_hasBinaryProperty(character, UCHAR_BIDI_CONTROL) != 0;
}

bool steersTerminal(UChar32 character) {
    return (U_GET_GC_MASK(character) & (U_GC_CC_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK)) != 0 ||
           isBidiControl(character);
}

}  // namespace

std::string countOf(int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string formatDuration(double seconds) {
    const int64_t whole = std::llround(seconds);
    if (whole < 10) {
        return fmt::format("{:.1f} s", seconds);
    }
    if (whole < 60) {
        return fmt::format("{} s", whole);
    }
    if (whole < 3600) {
        return fmt::format("{} min {:02} s", whole / 60, whole % 60);
    }
    return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string formatBytes(int64_t bytes) {
    const double mebibytes = static_cast<double>(bytes) / kMiB;
    if (mebibytes < 1) {
        return fmt::format("{:.0f} KiB", mebibytes * 1024);
    }
    return mebibytes < 1024 ? fmt::format("{:.0f} MiB", mebibytes)
                            : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

std::string formatPercent(double fraction) {
    return fmt::format("{:.2f} %", 100 * fraction);
}

std::string withControlsSpelled(std::string_view text, const std::function<std::string(char32_t)>& spell) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    std::string spelled;
    size_t copied = 0;
    for (size_t next = 0; next < text.size();) {
        const size_t start = next;
        UChar32 character = 0;
        U8_NEXT(bytes, next, text.size(), character);
        if (character < 0) {
            character = bytes[start];
            next = start + 1;
        }
        if ((character < ' ' || character > '~') && steersTerminal(character)) {
            spelled.append(text.substr(copied, start - copied))
                .append(spell(static_cast<char32_t>(character)));
            copied = next;
        }
    }
    return spelled.append(text.substr(copied));
}

std::string printable(std::string_view text) {
    return withControlsSpelled(
        text, [](char32_t control) { return isBidiControl(static_cast<UChar32>(control)) ? "" : " "; });
}

bool isPlainName(std::string_view name) {
    return !name.empty() && name.size() <= 64 && std::ranges::all_of(name, [](unsigned char one) {
        return std::isalnum(one) != 0 || one == '-' || one == '_';
    });
}

}  // namespace wavtune
