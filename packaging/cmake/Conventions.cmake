# What every target of the project shares: language level, warnings, output folder and caching.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF) # moc need not wait for libraries, so the lint builds none.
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

# CMake searches beside every folder on the PATH, and conda's libraries do not go with the system's.
list(APPEND CMAKE_IGNORE_PREFIX_PATH $ENV{CONDA_PREFIX})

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
    foreach(file IN LISTS files)
        cmake_path(GET file PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties("${file}" PROPERTIES UNITY_GROUP "${group}")
    endforeach()
    set(${variable} ${files} PARENT_SCOPE)
endfunction()

# Compiles each of a target's folders as one file, since most of a file's time goes to the templates of Torch, Qt
# and nlohmann-json. The lint preset joins whole targets instead. Either way, file-local names must be unique.
function(wavtune_compile_by_folder target)
    if(NOT DEFINED CMAKE_UNITY_BUILD)
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    endif()
endfunction()
