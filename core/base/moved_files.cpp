#include "core/base/moved_files.h"

#include <set>

#include <fcntl.h>

#include "core/base/json.h"
#include "core/base/unicode.h"

namespace wavtune {
namespace {

fs::path listOfMoves() {
    return stateFolder() / "moved.jsonl";
}

/// A name may end in an address within its file, such as `#channel:2`.
bool isThere(const std::string& name) {
    std::error_code hidden;
    const size_t mark = name.find('#', name.rfind('/'));
    return fs::exists(name, hidden) ||
           (mark != std::string::npos && fs::exists(name.substr(0, mark), hidden));
}

}  // namespace

MovedFiles::MovedFiles() {
    std::error_code hidden;
    const std::string text =
        fs::exists(listOfMoves(), hidden) ? readFile(listOfMoves(), kMaxJsonFileBytes) : "";
    for (const Json& move : parseJsonLog(text)) {
        moves_.emplace(withBytesRestored(asText(move.value("from", Json()))),
                       withBytesRestored(asText(move.value("to", Json()))));
    }
}

std::string MovedFiles::current(const std::string& path) const {
    if (moves_.empty() || !path.starts_with('/') || isThere(path)) {
        return path;
    }
    // A file may have moved several times, and moves may lead in a circle.
    constexpr size_t kMostPlaces = 64;
    std::vector<std::string> places = {path};
    for (size_t next = 0; next < std::min(places.size(), kMostPlaces); ++next) {
        const std::string place = places[next];
        for (size_t end = place.size(); end != std::string::npos && end > 0;
             end = place.find_last_of("/#", end - 1)) {
            for (auto [move, last] = moves_.equal_range(std::string_view(place).substr(0, end)); move != last;
                 ++move) {
                if (isThere(places.emplace_back(move->second + place.substr(end)))) {
                    return places.back();
                }
            }
        }
    }
    return path;
}

void MovedFiles::remember(const std::vector<std::pair<fs::path, fs::path>>& moves) {
    std::set<std::string> rows;
    for (auto [from, to] : moves) {
        while (from.filename() == to.filename() && from.parent_path().has_relative_path() &&
               to.parent_path().has_relative_path() && !isThere(from.parent_path())) {
            from = from.parent_path();
            to = to.parent_path();
        }
        rows.insert(toLine({{"from", from.native()}, {"to", to.native()}}) + '\n');
    }
    fs::create_directories(stateFolder());
    const FileDescriptor file = openFile(listOfMoves(), O_RDWR | O_CREAT | O_APPEND);
    endTornLine(file, listOfMoves());
    for (const std::string& row : rows) {
        writeAll(file, row, listOfMoves());
    }
}

}  // namespace wavtune
