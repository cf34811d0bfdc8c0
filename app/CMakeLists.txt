add_executable(wavtune cli/main.cpp)
target_link_libraries(wavtune PRIVATE wavtune_core)
add_dependencies(wavtune modules)

if(WAVTUNE_WORKER)
    add_executable(wavtune-worker worker/main.cpp)
    target_link_libraries(wavtune-worker PRIVATE wavtune_model)
endif()

if(WAVTUNE_GUI)
    add_subdirectory(gui)
endif()

add_custom_target(programs)
foreach(program wavtune wavtune-worker wavtune_cuda wavtune-gui)
    if(TARGET ${program})
        add_dependencies(programs ${program})
    endif()
endforeach()
