#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/files.h"

struct zip;

namespace pugi {
class xml_document;
class xml_node;
}  // namespace pugi

namespace wavtune::data {

/// Of one part of a workbook, unpacked; and of a sheet's text.
inline constexpr int64_t kMaxSheetBytes = 256 * kMiB;

/// The values in an .xlsx file. Formulas are not computed: a cell gives the result that was saved with it.
class Workbook {
public:
    /// Whether the file starts as a workbook of any kind does.
    static bool recognises(const fs::path& file);

    /// Throws InputError if the file is damaged, or another kind of workbook.
    explicit Workbook(const fs::path& file);

    /// Of the sheets that are not hidden, in order.
    const std::vector<std::string>& sheetNames() const { return sheetNames_; }

    /// Row N is line N, with tabs between the cells and no quoting. A time of day is given in seconds.
    std::string sheetAsText(size_t sheet) const;

private:
    /// False if the workbook has no such part.
    bool loadPart(const std::string& name, pugi::xml_document& document) const;
    void readSheetList();
    void readSharedStrings(const std::string& part);
    void readStyles(const std::string& part);
    std::string valueOf(pugi::xml_node cell) const;
    [[noreturn]] void refuse(std::string_view reason) const;

    fs::path file_;
    std::unique_ptr<zip, void (*)(zip*)> archive_;
    std::vector<std::string> sheetNames_;
    std::vector<std::string> sheetParts_;
    std::vector<std::string> sharedStrings_;
    std::vector<bool> showsTime_;  ///< by style
};

}  // namespace wavtune::data
