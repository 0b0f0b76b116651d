# The host for native nodes: a library that the air loads at run time. It needs nothing of ns-3.
cmake_minimum_required(VERSION 3.25)
project(native_host CXX)

set(CMAKE_CXX_STANDARD 20)
file(GLOB sources *.cc)
add_library(native-host MODULE ${sources})
set_target_properties(native-host PROPERTIES PREFIX "" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# GCC would copy a frame with `rep movs`, which takes longer to start than memcpy takes for all of it.
target_compile_options(native-host PRIVATE -O2 -fno-plt -mstringop-strategy=libcall -fvisibility=hidden
    -Wall -Wextra -Wshadow -Werror
)
target_include_directories(native-host PRIVATE ../common ../../nodes ${WIRE_DIR})
# Firmware finds its functions in the libraries that this one needs, so those stay whether it uses them or not.
target_link_options(native-host PRIVATE -Wl,--no-as-needed -Wl,--no-undefined -Wl,-Bsymbolic)
target_link_libraries(native-host ${CMAKE_DL_LIBS} m rt pthread)
