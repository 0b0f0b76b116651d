# The library through which Renode's host uses tlib. It loads tlib at run time.
cmake_minimum_required(VERSION 3.25)
project(translator CXX)

set(CMAKE_CXX_STANDARD 20)
file(GLOB_RECURSE sources *.cc)
add_library(translator SHARED ${sources})
set_target_properties(translator PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(translator PRIVATE -O2 -fno-exceptions -ftls-model=initial-exec -fvisibility=hidden)
target_compile_options(translator PRIVATE -Wall -Wextra -Wshadow -Werror)
target_include_directories(translator PRIVATE .)
target_link_libraries(translator ${CMAKE_DL_LIBS} pthread)
