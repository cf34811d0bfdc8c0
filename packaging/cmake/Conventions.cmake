# What every target of the project shares: language level, warnings, output folder and caching.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(WAVTUNE_WERROR)
    add_compile_options(-Werror)
endif()

# The Python environment that packaging/setup.sh makes: it holds LibTorch and the tests' oracle.
if(DEFINED ENV{WAVTUNE_CACHE})
    set(wavtune_cache "$ENV{WAVTUNE_CACHE}")
elseif(DEFINED ENV{XDG_CACHE_HOME})
    set(wavtune_cache "$ENV{XDG_CACHE_HOME}/wavtune")
else()
    set(wavtune_cache "$ENV{HOME}/.cache/wavtune")
endif()
set(WAVTUNE_PYTHON_ENV "${wavtune_cache}/torch-2.11.0" CACHE PATH "Python environment with PyTorch")

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM)
    # The sloppiness lets ccache serve files that use a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER "${CMAKE_COMMAND}" -E env
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime "${CCACHE_PROGRAM}")
endif()

# Sets `variable` to the sources and headers under the given folders.
function(wavtune_sources variable)
    set(patterns)
    foreach(folder IN LISTS ARGN)
        list(APPEND patterns "${folder}/*.cpp" "${folder}/*.h")
    endforeach()
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
    set(${variable} ${files} PARENT_SCOPE)
endfunction()
