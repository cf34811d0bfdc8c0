#pragma once

#include <sstream>

#include <pugixml.hpp>

namespace wavtune::eval {

inline pugi::xml_node addElement(pugi::xml_node parent, const char* name,
                                 std::initializer_list<std::pair<const char*, std::string>> attributes = {}) {
    pugi::xml_node element = parent.append_child(name);
    for (const auto& [key, value] : attributes) {
        element.append_attribute(key) = value.c_str();
    }
    return element;
}

inline std::string spellXml(const pugi::xml_document& document) {
    std::ostringstream text;
    text << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
    document.save(text, "    ", pugi::format_indent | pugi::format_no_declaration, pugi::encoding_utf8);
    return text.str();
}

}  // namespace wavtune::eval
