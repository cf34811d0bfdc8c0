find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
find_package(simdjson 3 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
include(KenLM)
pkg_check_modules(CoreLibraries REQUIRED IMPORTED_TARGET sndfile soxr libzip kissfft-float pugixml libxxhash)

add_subdirectory(modules)
include(PackageIndex)
configure_file(runtime/built_with.h.in generated/built_with.h @ONLY)

wavtune_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/modules/(arrow|ffmpeg)/")
add_library(wavtune_core STATIC ${sources})
wavtune_compile_by_folder(wavtune_core)
target_include_directories(wavtune_core PUBLIC "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_compile_definitions(wavtune_core PUBLIC WAVTUNE_VERSION="${PROJECT_VERSION}")
target_precompile_headers(wavtune_core PRIVATE <filesystem> <fmt/format.h> <nlohmann/json.hpp>)
target_link_libraries(wavtune_core
    PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
    PRIVATE CURL::libcurl ICU::uc ICU::i18n OpenSSL::Crypto PkgConfig::CoreLibraries simdjson::simdjson ZLIB::ZLIB
        ${CMAKE_DL_LIBS} kenlm)
wavtune_includes_kenlm(ngram/ngram_model.cpp)

# Only NVML's header is needed: its library comes with the driver, and is loaded at run time.
file(GLOB nvml_wheel "${WAVTUNE_PYTHON_ENV}/lib/python3*/site-packages/nvidia/cu13/include")
find_path(NVML_HEADERS nvml.h REQUIRED HINTS ${nvml_wheel} PATHS /usr/local/cuda/include)
set_source_files_properties(devices/nvml.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "-isystem;${NVML_HEADERS}")
