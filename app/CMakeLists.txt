add_executable(wavtune cli/main.cpp)
target_link_libraries(wavtune PRIVATE wavtune_core)
add_dependencies(wavtune modules)

# Once now, for the lint, and again at each build.
set(note_commit "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/commit.h"
    -P "${PROJECT_SOURCE_DIR}/packaging/cmake/Commit.cmake")
execute_process(COMMAND ${note_commit})
add_custom_target(commit COMMAND ${note_commit} BYPRODUCTS commit.h VERBATIM COMMENT "Noting the commit")
add_dependencies(wavtune commit)
target_include_directories(wavtune PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(wavtune-predictor predictor/main.cpp)
target_link_libraries(wavtune-predictor PRIVATE wavtune_inference)

if(WAVTUNE_WORKER)
    add_executable(wavtune-worker worker/main.cpp)
    target_link_libraries(wavtune-worker PRIVATE wavtune_model)
endif()

if(WAVTUNE_GUI)
    add_subdirectory(gui)
endif()

add_custom_target(programs)
foreach(program wavtune wavtune-predictor wavtune-worker wavtune_cuda wavtune-gui)
    if(TARGET ${program})
        add_dependencies(programs ${program})
    endif()
endforeach()
