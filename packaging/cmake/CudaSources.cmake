# Writes cuda_sources.h, which holds the text of the CUDA kernels, for NVRTC to compile at run time.

# Sets `variable` to a file's text, ready to be joined with others.
function(wavtune_read_cuda_source variable file)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" text)
    string(REGEX REPLACE "#(include \"[^\n]*|pragma once)" "" text "${text}")
    cmake_path(GET file FILENAME name)
    set(${variable} "#line 1 \"${name}\"\n${text}" PARENT_SCOPE)
endfunction()

# `kernels` is model/kernels.
function(wavtune_embed_cuda_sources target kernels)
    foreach(header dropout_mask.h cuda/arguments.h cuda/common.cuh)
        wavtune_read_cuda_source(text "${kernels}/${header}")
        string(APPEND headers "${text}")
    endforeach()
    file(GLOB files CONFIGURE_DEPENDS "${kernels}/cuda/*.cu")
    foreach(file IN LISTS files)
        wavtune_read_cuda_source(text "${file}")
        cmake_path(GET file STEM name)
        string(APPEND entries "CudaFile{\"${name}\", R\"cuda(${text})cuda\"},\n")
    endforeach()
    configure_file("${kernels}/cuda/cuda_sources.h.in" generated/cuda_sources.h @ONLY)
    target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
endfunction()
