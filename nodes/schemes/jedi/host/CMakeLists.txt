# The shared library behind testbed/schemes/jedi.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_C_COMPILER gcc)
project(jedi C ASM)

set(CMAKE_C_STANDARD 23)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_subdirectory(.. library)
add_library(jedi_host SHARED sizes.c)
target_compile_options(jedi_host PRIVATE -Wall -Wextra -Werror)
target_link_libraries(jedi_host jedi)
target_link_options(jedi_host PRIVATE -Wl,-Bsymbolic,--no-undefined,-z,noexecstack)
