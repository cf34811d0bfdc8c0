#include "core/text/text_rules.h"

#include "core/base/error.h"
#include "core/base/wording.h"

namespace wavtune {

std::pair<std::string, std::string> splitReplacement(std::string_view rule) {
    const size_t equals = rule.find('=', 1);
    if (equals == std::string_view::npos) {
        throw InputError("--text_replacements takes rules such as '&= and ', not '{:.80}'", printable(rule));
    }
    return {std::string(rule.substr(0, equals)), std::string(rule.substr(equals + 1))};
}

}  // namespace wavtune
