#include "core/data/tables/workbook.h"

#include <algorithm>
#include <charconv>
#include <map>

#include <fcntl.h>
#include <pugixml.hpp>
#include <zip.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"

namespace wavtune::data {
namespace {

constexpr std::string_view kOldWorkbookMark = "\xD0\xCF\x11\xE0";
constexpr int64_t kMaxSheetRows = int64_t{1} << 20;  // as in Excel
constexpr int64_t kMaxSheetColumns = int64_t{1} << 14;

/// Some writers put a prefix on every name, as in <x:row>.
bool hasLocalName(std::string_view name, std::string_view wanted) {
    return name.substr(name.find(':') + 1) == wanted;
}

std::vector<pugi::xml_node> sheetChildren(pugi::xml_node parent, std::string_view name) {
    std::vector<pugi::xml_node> found;
    for (const pugi::xml_node child : parent) {
        if (hasLocalName(child.name(), name)) {
            found.push_back(child);
        }
    }
    return found;
}

pugi::xml_node sheetChild(pugi::xml_node parent, std::string_view name) {
    return parent.find_child([name](pugi::xml_node child) { return hasLocalName(child.name(), name); });
}

/// Of a string, or its differently formatted runs, but not the reading aids that Japanese Excel adds.
std::string sheetString(pugi::xml_node item) {
    std::string written = sheetChild(item, "t").text().get();
    for (const pugi::xml_node run : sheetChildren(item, "r")) {
        written += sheetChild(run, "t").text().get();
    }
    std::string text;
    for (std::string_view rest = written; !rest.empty();) {  // A control character is written as _x000D_.
        uint16_t code = 0;
        const bool isEscape = rest.size() >= 7 && rest.starts_with("_x00") && rest[6] == '_' &&
                              std::from_chars(&rest[2], &rest[6], code, 16).ptr == &rest[6];
        text += isEscape ? toUtf8(code) : std::string(1, rest[0]);
        rest.remove_prefix(isEscape ? 7 : 1);
    }
    return text;
}

/// 27 for "AB3"; -1 if there are no letters.
int64_t columnOfCell(std::string_view reference) {
    int64_t number = 0;
    for (size_t at = 0; at < 4 && at < reference.size() && reference[at] >= 'A' && reference[at] <= 'Z';
         ++at) {
        number = 26 * number + (reference[at] - 'A' + 1);
    }
    return number - 1;
}

}  // namespace

bool Workbook::recognises(const fs::path& file) {
    const std::string start = fs::is_regular_file(file) ? readAt(openFile(file, O_RDONLY), 0, 4) : "";
    return start == "PK\3\4" || start == kOldWorkbookMark;
}

Workbook::Workbook(const fs::path& file)
    : file_(file), archive_(zip_open(file.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    if (!archive_) {
        refuse(readAt(openFile(file, O_RDONLY), 0, 4) == kOldWorkbookMark
                   ? "it is an .xls file, or has a password"
                   : "it is truncated or damaged");
    }
    readSheetList();
}

void Workbook::readSheetList() {
    pugi::xml_document book;
    pugi::xml_document links;
    if (!loadPart("xl/workbook.xml", book) || !loadPart("xl/_rels/workbook.xml.rels", links)) {
        refuse("it is another kind of zip archive, such as an .ods file or a corpus that needs unpacking");
    }
    std::map<std::string, std::string> parts;
    std::map<std::string, std::string> partsByType;
    for (const pugi::xml_node link : links.document_element()) {
        const std::string target = link.attribute("Target").value();
        const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
        parts[link.attribute("Id").value()] = part;
        partsByType[fs::path(link.attribute("Type").value()).filename()] = part;
    }
    readSharedStrings(partsByType["sharedStrings"]);
    readStyles(partsByType["styles"]);
    for (const pugi::xml_node sheet : sheetChildren(sheetChild(book.document_element(), "sheets"), "sheet")) {
        if (std::string_view(sheet.attribute("state").as_string("visible")) == "visible") {
            const auto isId = [](pugi::xml_attribute attribute) {
                return hasLocalName(attribute.name(), "id");
            };
            sheetNames_.emplace_back(sheet.attribute("name").value());
            sheetParts_.push_back(parts[sheet.find_attribute(isId).value()]);
        }
    }
    if (sheetNames_.empty()) {
        refuse("it shows no sheet");
    }
}

void Workbook::readSharedStrings(const std::string& part) {
    pugi::xml_document strings;
    loadPart(part, strings);
    for (const pugi::xml_node item : sheetChildren(strings.document_element(), "si")) {
        sharedStrings_.push_back(sheetString(item));
    }
}

void Workbook::readStyles(const std::string& part) {
    pugi::xml_document styles;
    loadPart(part, styles);
    std::map<int, bool> isTime = {{18, true}, {19, true}, {20, true}, {21, true},
                                  {45, true}, {46, true}, {47, true}};
    for (const pugi::xml_node format : sheetChild(styles.document_element(), "numFmts")) {
        const std::string code = lowerCased(format.attribute("formatCode").value());
        isTime[format.attribute("numFmtId").as_int()] =
            (code.find(":mm") != std::string::npos || code.find(":ss") != std::string::npos) &&
            code.find("yy") == std::string::npos;
    }
    for (const pugi::xml_node style : sheetChildren(sheetChild(styles.document_element(), "cellXfs"), "xf")) {
        showsTime_.push_back(isTime[style.attribute("numFmtId").as_int()]);
    }
}

std::string Workbook::sheetAsText(size_t sheet) const {
    pugi::xml_document document;
    if (!loadPart(sheetParts_.at(sheet), document)) {
        refuse(fmt::format("its sheet {:.80} is missing", sheetNames_[sheet]));
    }
    std::string text;
    int64_t rows = 0;
    int64_t tabsPerRow = 0;  // Empty cells at a row's end are left out of the file.
    for (const pugi::xml_node row :
         sheetChildren(sheetChild(document.document_element(), "sheetData"), "row")) {
        throwIfStopped();
        for (++rows; rows < std::min<int64_t>(row.attribute("r").as_llong(), kMaxSheetRows); ++rows) {
            text += '\n';
        }
        int64_t column = -1;
        int64_t tabs = 0;
        for (const pugi::xml_node cell : sheetChildren(row, "c")) {
            column = std::max(column + 1, columnOfCell(cell.attribute("r").value()));
            if (const std::string value = printable(valueOf(cell)); !value.empty()) {
                text.append(column - tabs, '\t') += value;
                tabs = column;
            }
            if (column >= kMaxSheetColumns || std::ssize(text) > kMaxSheetBytes) {
                refuse(fmt::format("a sheet passes the limit of {} columns or {} MiB", kMaxSheetColumns,
                                   kMaxSheetBytes / kMiB));
            }
        }
        tabsPerRow = std::max(tabsPerRow, tabs);
        text.append(column < 0 ? 0 : tabsPerRow - tabs, '\t') += '\n';
    }
    if (!isValidUtf8(text)) {
        refuse("its text is damaged");
    }
    return text;
}

std::string Workbook::valueOf(pugi::xml_node cell) const {
    constexpr double kSecondsPerDay = 86400;
    const std::string_view type = cell.attribute("t").as_string("n");
    const pugi::xml_text value = sheetChild(cell, "v").text();
    if (type == "inlineStr") {
        return sheetString(sheetChild(cell, "is"));
    }
    if (value.empty() || type == "e") {
        return "";
    }
    if (type == "s") {
        if (value.as_ullong() >= sharedStrings_.size()) {
            refuse("a cell refers to text that it lacks");
        }
        return sharedStrings_[value.as_ullong()];
    }
    if (type != "n") {
        return type != "b" ? value.get() : value.as_bool() ? "TRUE" : "FALSE";
    }
    // Not as_double(), which follows the window's locale.
    const std::string_view digits = value.get();
    double number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    const size_t style = cell.attribute("s").as_uint();
    return style < showsTime_.size() && showsTime_[style] ? fmt::format("{:.6f}", number * kSecondsPerDay)
                                                          : fmt::format("{:.15g}", number);
}

bool Workbook::loadPart(const std::string& name, pugi::xml_document& document) const {
    zip_stat_t entry;
    if (name.empty() || zip_stat(archive_.get(), name.c_str(), ZIP_FL_NOCASE, &entry) != 0) {
        return false;
    }
    constexpr uint64_t kMostDeflation = 1032;
    if (entry.size > kMaxSheetBytes || entry.size / kMostDeflation > fs::file_size(file_)) {
        refuse(fmt::format("{:.80} unpacks to more than the limit of {} MiB", name, kMaxSheetBytes / kMiB));
    }
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> reader(
        zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
    std::string xml(entry.size, '\0');
    if (!reader || zip_fread(reader.get(), xml.data(), xml.size()) != std::ssize(xml) ||
        !document.load_buffer(xml.data(), xml.size(), pugi::parse_default | pugi::parse_ws_pcdata_single)) {
        refuse(fmt::format("its part {:.80} is damaged", name));
    }
    return true;
}

void Workbook::refuse(std::string_view reason) const {
    throw InputError("{} cannot be read as a workbook: {}; save the table as .xlsx or CSV", file_.string(),
                     printable(reason));
}

}  // namespace wavtune::data
