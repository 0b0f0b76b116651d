add_subdirectory(.. library)
target_sources(${FIRMWARE} PRIVATE scheme.c)
target_link_libraries(${FIRMWARE} PRIVATE jedi)
