find_library(CSV_LIBRARY csv REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
include(KenLM)
pkg_check_modules(AudioLibraries REQUIRED IMPORTED_TARGET libmpg123 sndfile soxr)
pkg_check_modules(KissFft REQUIRED IMPORTED_TARGET kissfft-float)
pkg_check_modules(PugiXml REQUIRED IMPORTED_TARGET pugixml)
pkg_check_modules(RapidJson REQUIRED IMPORTED_TARGET RapidJSON)
pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(Yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)

add_subdirectory(speech/modules)
include(PackageIndex)
configure_file(platform/libtorch/built_with.h.in generated/built_with.h @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/resources/starting_points.json")
file(READ "${PROJECT_SOURCE_DIR}/resources/starting_points.json" starting_points)
configure_file(config/starting_points_text.h.in generated/starting_points_text.h @ONLY)

# Makes the folder `name` the library `wavtune_<name>`, on top of the layer that was added before it.
# The other arguments are the libraries that only its own sources use.
macro(wavtune_add_layer name)
    wavtune_sources(sources ${name})
    list(FILTER sources EXCLUDE REGEX "/speech/modules/")
    add_library(wavtune_${name} STATIC ${sources})
    wavtune_compile_by_folder(wavtune_${name})
    target_link_libraries(wavtune_${name} PUBLIC ${layer_below} PRIVATE ${ARGN})
    if(layer_below)
        target_precompile_headers(wavtune_${name} REUSE_FROM wavtune_base)
    endif()
    set(layer_below wavtune_${name})
endmacro()

wavtune_add_layer(base ICU::uc ICU::i18n PkgConfig::RapidJson TBB::tbb)
wavtune_add_layer(config)
wavtune_add_layer(platform CURL::libcurl OpenSSL::Crypto PkgConfig::Zip ${CMAKE_DL_LIBS})
wavtune_add_layer(speech ICU::uc ICU::i18n PkgConfig::AudioLibraries PkgConfig::KissFft PkgConfig::Zip
    ${CMAKE_DL_LIBS})
wavtune_add_layer(data ICU::uc ICU::i18n OpenSSL::Crypto PkgConfig::PugiXml PkgConfig::XxHash PkgConfig::Yaml PkgConfig::Zip
    ZLIB::ZLIB ${CSV_LIBRARY})
wavtune_add_layer(train PkgConfig::AudioLibraries PkgConfig::XxHash)
wavtune_add_layer(eval ICU::uc ICU::i18n OpenSSL::Crypto PkgConfig::AudioLibraries PkgConfig::KissFft PkgConfig::PugiXml
    ZLIB::ZLIB kenlm)
wavtune_add_layer(launch)
wavtune_add_layer(commands CURL::libcurl ICU::uc PkgConfig::AudioLibraries ZLIB::ZLIB)
add_library(wavtune_core ALIAS wavtune_commands)

target_include_directories(wavtune_base PUBLIC "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_compile_definitions(wavtune_base PUBLIC WAVTUNE_VERSION="${PROJECT_VERSION}")
target_precompile_headers(wavtune_base PRIVATE <filesystem> <fmt/format.h> <nlohmann/json.hpp>)
target_link_libraries(wavtune_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json simdjson::simdjson Threads::Threads)
wavtune_includes_kenlm(eval/ngram/ngram_model.cpp)

# Only NVML's header is needed: its library comes with the driver, and is loaded at run time.
file(GLOB nvml_wheel "${WAVTUNE_PYTHON_ENV}/lib/python3*/site-packages/nvidia/cu13/include")
find_path(NVML_HEADERS nvml.h REQUIRED HINTS ${nvml_wheel} PATHS /usr/local/cuda/include)
set_source_files_properties(platform/devices/cpu_speed.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "-O2;-ffp-contract=fast")
set_source_files_properties(platform/devices/nvml.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "-isystem;${NVML_HEADERS}")
