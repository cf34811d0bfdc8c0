#include "core/eval/ngram/arpa.h"

#include <charconv>
#include <cmath>
#include <functional>
#include <optional>

#include <fcntl.h>
#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/eval/ngram/ngram_model.h"
#include "core/eval/ngram/packed_text.h"

namespace wavtune {
namespace {

/// What ARPA files write for the logarithm of 0.
constexpr float kNever = -99;

void splitArpaLine(std::string_view line, std::vector<std::string_view>& fields) {
    fields.clear();
    for (size_t start = line.find_first_not_of(" \t"); start != std::string_view::npos;) {
        fields.push_back(line.substr(start, line.find_first_of(" \t", start) - start));
        start = line.find_first_not_of(" \t", start + fields.back().size());
    }
}

std::optional<float> parseLogarithm(std::string_view text) {
    text.remove_prefix(text.starts_with('+') ? 1 : 0);
    double value = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (failure != std::errc() || end != text.data() + text.size() || std::isnan(value) || value > -kNever) {
        return std::nullopt;
    }
    return static_cast<float>(std::max<double>(value, kNever));
}

/// Calls `visit(words, probability, backoff)` for each n-gram.
void visitArpa(std::string_view text, const fs::path& file, auto visit) {
    LineReader lines(text, file);
    std::vector<std::string_view> fields;
    const auto nextIsNot = [&](std::string_view mark, std::string_view lack) {
        do {
            if (!lines.next()) {
                throw InputError("{} has no line {}: {}", file.string(), mark, lack);
            }
            splitArpaLine(lines.line(), fields);
        } while (fields.empty());
        return fields.front() != mark;
    };
    const auto fault = [&](std::string_view what) {
        return InputError("{}:{}: {}, not \"{:.60}\"", file.string(), lines.number(), what,
                          printable(lines.line()));
    };
    while (nextIsNot("\\data\\",
                     "give an ARPA file or a KenLM binary, or build one from text with `wavtune lm`")) {
    }
    size_t order = 0;
    while (nextIsNot("\\end\\", "it is cut short, so build or download it again")) {
        if (fields.front().starts_with('\\')) {
            if (fields.front() != fmt::format("\\{}-grams:", ++order)) {
                throw fault(fmt::format("expected \\{}-grams:", order));
            }
            if (order > kMaxNgramOrder) {
                throw fault(
                    fmt::format("a language model may have n-grams of up to {} words", kMaxNgramOrder));
            }
        } else if (order > 0) {
            const std::optional<float> probability = parseLogarithm(fields.front());
            const std::optional<float> backoff =
                fields.size() == order + 2 ? parseLogarithm(fields.back()) : 0.0F;
            if (!probability || !backoff || fields.size() <= order || fields.size() > order + 2) {
                throw fault(fmt::format("expected a log10 probability, {} and perhaps a backoff",
                                        countOf(static_cast<int64_t>(order), "word")));
            }
            visit(std::span<const std::string_view>(fields).subspan(1, order), *probability, *backoff);
        }
    }
}

}  // namespace

ArpaWriter::ArpaWriter(const fs::path& file, std::span<const int64_t> counts)
    : path_(file),
      file_(openFile(file, O_WRONLY | O_CREAT | O_TRUNC)),
      orders_(std::max<size_t>(counts.size(), 2)),  // KenLM needs a section of bigrams, even an empty one.
      pending_("\\data\\\n") {
    for (size_t order = 1; order <= orders_; ++order) {
        pending_ += fmt::format("ngram {}={}\n", order, order <= counts.size() ? counts[order - 1] : 0);
    }
}

void ArpaWriter::openSectionsUpTo(size_t order) {
    while (section_ < order) {
        pending_ += fmt::format("\n\\{}-grams:\n", ++section_);
    }
}

void ArpaWriter::add(std::span<const std::string_view> words, float probability, float backoff) {
    openSectionsUpTo(words.size());
    fmt::format_to(std::back_inserter(pending_), "{}\t{}", probability, fmt::join(words, " "));
    // pyctcdecode overlooks a unigram that has no backoff.
    if (words.size() < orders_ && (backoff != 0 || words.size() == 1)) {
        fmt::format_to(std::back_inserter(pending_), "\t{}", backoff);
    }
    pending_ += '\n';
    if (std::ssize(pending_) > kMiB) {
        writeAll(file_, pending_, path_);
        pending_.clear();
    }
}

void ArpaWriter::finish() {
    openSectionsUpTo(orders_);
    writeAll(file_, pending_ + "\n\\end\\\n", path_);
}

bool hasBelievableCounts(const fs::path& file) {
    const std::string start = peekAtPackedText(file);
    const size_t headerEnd = start.find("\\1-grams:");
    for (size_t sign = start.find('='); sign < headerEnd; sign = start.find('=', sign + 1)) {
        // Even gzipped, an n-gram takes more than a byte.
        if (std::strtoull(start.c_str() + sign + 1, nullptr, 10) > fs::file_size(file)) {
            return false;
        }
    }
    return headerEnd != std::string::npos;
}

void tidyArpa(const fs::path& file, const fs::path& tidy, Reporter& reporter) {
    const std::string text = readPackedText(file, reporter);
    std::vector<int64_t> counts;
    visitArpa(text, file, [&](auto words, float /*probability*/, float /*backoff*/) {
        counts.resize(words.size());
        ++counts.back();
    });
    if (counts.empty() || counts.front() == 0) {
        throw InputError("{} has no unigrams; build or download it again", file.string());
    }
    ArpaWriter writer(tidy, counts);
    visitArpa(text, file, std::bind_front(&ArpaWriter::add, &writer));
    writer.finish();
}

}  // namespace wavtune
