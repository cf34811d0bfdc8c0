#include "core/eval/ngram/arpa.h"

#include <algorithm>

#include <fcntl.h>
#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/eval/ngram/corpus.h"

namespace wavtune::eval {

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

void requireBelievableCounts(const fs::path& file) {
    const std::string start = peekAtPackedText(file);
    const size_t headerEnd = start.find("\\1-grams:");
    for (size_t sign = start.find('=', start.find("\\data\\")); sign < headerEnd;
         sign = start.find('=', sign + 1)) {
        // Even gzipped, an n-gram takes more than a byte.
        if (std::strtoull(start.c_str() + sign + 1, nullptr, 10) > fs::file_size(file)) {
            throw InputError(
                "{} is cut short, or the counts in its header are wrong; build or download it again",
                file.string());
        }
    }
}

std::string tidyArpa(const fs::path& file, Reporter& reporter) {
    const std::string text = readPackedText(file, reporter);
    const size_t data = text.starts_with("\\data\\") ? 0 : text.find("\n\\data\\");
    if (data == std::string::npos) {
        throw InputError(
            "{} has no line \\data\\: give an ARPA file or a KenLM binary, or build one from text with "
            "`wavtune lm`",
            file.string());
    }
    std::string tidy(std::ranges::count(text.substr(0, data), '\n'), '\n');
    size_t order = 0;
    for (const std::string_view line : cutAt(std::string_view(text).substr(data), '\n')) {
        order += line.starts_with('\\') && line.find("-grams:") != std::string_view::npos ? 1 : 0;
        // An n-gram's fields are its probability, `order` words and perhaps a backoff.
        for (size_t start = line.find_first_not_of(" \t"), field = 0; start != std::string_view::npos;
             ++field) {
            const size_t end = line.find_first_of(" \t", start);
            tidy += field == 0 ? "" : order > 0 && (field == 1 || field == order + 1) ? "\t" : " ";
            tidy += line.substr(start, end - start);
            start = line.find_first_not_of(" \t", end);
        }
        tidy += '\n';
    }
    return tidy;
}

}  // namespace wavtune::eval
