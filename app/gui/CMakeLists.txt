add_executable(wavtune-gui main.cpp)
target_link_libraries(wavtune-gui PRIVATE wavtune_ui)
