find_package(Qt6 6.4 REQUIRED COMPONENTS DBus Widgets PrintSupport GLOBAL)
find_package(QCustomPlotQt6 REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SoundLibraries REQUIRED IMPORTED_TARGET portaudio-2.0 soundtouch soxr)

# The manual is compiled in, so that Help works offline and wherever the program is installed.
file(GLOB manual RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS
    "${PROJECT_SOURCE_DIR}/docs/*.md" "${PROJECT_SOURCE_DIR}/docs/images/*" "${PROJECT_SOURCE_DIR}/CONTRIBUTING.md")
list(TRANSFORM manual REPLACE ".+" "<file alias=\"manual/\\0\">${PROJECT_SOURCE_DIR}/\\0</file>")
list(JOIN manual "\n" manual)
file(CONFIGURE OUTPUT manual.qrc CONTENT "<RCC><qresource>\n@manual@\n</qresource></RCC>\n" @ONLY)

wavtune_sources(sources .)
add_library(wavtune_ui STATIC ${sources}
    "${PROJECT_SOURCE_DIR}/resources/resources.qrc" "${CMAKE_CURRENT_BINARY_DIR}/manual.qrc")
set_target_properties(wavtune_ui PROPERTIES AUTOMOC ON AUTORCC ON)
target_compile_definitions(wavtune_ui PUBLIC QCUSTOMPLOT_USE_LIBRARY)
wavtune_compile_by_folder(wavtune_ui)
target_precompile_headers(wavtune_ui PRIVATE <filesystem> <fmt/core.h> <qcustomplot.h> <QtWidgets>)
target_link_libraries(wavtune_ui
    PUBLIC wavtune_core Qt6::DBus Qt6::Widgets QCustomPlotQt6::QCustomPlotQt6
    PRIVATE PkgConfig::SoundLibraries ${CMAKE_DL_LIBS})
