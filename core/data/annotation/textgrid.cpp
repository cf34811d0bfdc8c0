#include <algorithm>
#include <cmath>
#include <variant>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/data/annotation/annotation.h"

namespace wavtune::data {
namespace {

/// As Praat does, it reads numbers and quoted strings and skips labels, so both forms look alike.
class PraatValues {
public:
    PraatValues(std::string_view text, const fs::path& file) : rest_(text), file_(file) { advance(); }

    bool atEnd() const { return std::holds_alternative<std::monostate>(next_); }
    bool atNumber() const { return std::holds_alternative<double>(next_); }
    int64_t line() const { return nextLine_; }

    double number() { return take<double>("a number"); }
    std::string text() { return take<std::string>("a text in quotes"); }

    [[noreturn]] void refuse(std::string_view lack) const {
        throw InputError("{} {} where it needs {}; open it in Praat and save it again", file_.string(),
                         atEnd() ? "ends" : fmt::format("has something else on line {}", nextLine_), lack);
    }

private:
    template <class Value>
    Value take(std::string_view kind) {
        if (!std::holds_alternative<Value>(next_)) {
            refuse(kind);
        }
        Value value = std::move(std::get<Value>(next_));
        advance();
        return value;
    }

    std::string_view cut(size_t bytes) {
        const std::string_view part = rest_.substr(0, bytes);
        line_ += std::ranges::count(part, '\n');
        rest_.remove_prefix(part.size());
        return part;
    }

    void advance() {
        constexpr std::string_view kSpace = " \t\r\n=";
        next_ = {};
        for (cut(rest_.find_first_not_of(kSpace)); atEnd() && !rest_.empty();
             cut(rest_.find_first_not_of(kSpace))) {
            nextLine_ = line_;
            if (rest_.front() == '"') {
                readQuoted();
            } else if (rest_.front() == '!' || rest_.front() == '[') {  // a comment, or an item's number
                cut(rest_.find_first_of(rest_.front() == '!' ? "\n" : "]\n"));
            } else {
                readNumber(std::string(cut(rest_.find_first_of(kSpace))));
            }
        }
    }

    void readQuoted() {
        std::string text;
        for (bool isFirst = true; rest_.starts_with('"'); isFirst = false) {  // "" stands for a quote
            cut(1);
            text.append(isFirst ? "" : "\"").append(cut(rest_.find('"')));
            if (cut(1).empty()) {
                return;
            }
        }
        next_ = std::move(text);
    }

    void readNumber(std::string word) {
        std::ranges::replace(word, ',', '.');
        if (const std::optional<double> value = parseNumber<double>(word)) {
            next_ = *value;
        }
    }

    std::string_view rest_;
    const fs::path& file_;
    int64_t line_ = 1;
    std::variant<std::monostate, double, std::string> next_;
    int64_t nextLine_ = 1;
};

}  // namespace

std::vector<Tier> parseTextGrid(std::string_view text, const fs::path& file) {
    PraatValues values(text, file);
    if (values.atEnd() || values.atNumber() || !values.text().starts_with("ooTextFile") ||
        values.text() != "TextGrid") {
        throw InputError("{} is not a TextGrid in text form; in Praat, choose Save as text file",
                         file.string());
    }
    values.number();  // its start and end
    values.number();
    const double tierCount = values.atEnd() ? 0 : values.number();
    if (tierCount > kMaxTiers) {
        throw InputError("{} has more than the limit of {} tiers", file.string(), kMaxTiers);
    }
    std::vector<Tier> tiers;
    for (int read = 0; read < tierCount; ++read) {
        const bool hasPoints = values.text() != "IntervalTier";
        Tier tier{onOneLine(values.text())};
        values.number();
        values.number();
        // Files that were edited by hand have wrong counts, so only one that ends early is refused.
        double missing = values.number();
        for (; values.atNumber(); --missing) {
            Interval interval{.start = values.number()};
            interval.end = hasPoints ? interval.start : values.number();
            interval.line = values.line();
            interval.text = onOneLine(values.text());
            tier.intervals.push_back(std::move(interval));
        }
        if (missing > 0 && values.atEnd()) {
            values.refuse("another interval");
        }
        if (!hasPoints) {
            tiers.push_back(std::move(tier));
        }
    }
    return tiers;
}

}  // namespace wavtune::data
