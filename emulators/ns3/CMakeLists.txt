# The air. It links ns-3, so this folder is under the GPL. testbed/toolchain/builds.py gives the folders.
cmake_minimum_required(VERSION 3.25)
project(air C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_C_STANDARD 23)
file(GLOB sources *.cc channel/*.cc charge/*.cc journeys/*.cc notes/*.cc reports/*.cc server/*.cc sync/*.cc)

# The server runs the nodes' workloads.
set(nodes ${PROJECT_SOURCE_DIR}/../../nodes)
file(GLOB workloads ${nodes}/workloads/*.c ${nodes}/workloads/*/*.c ${nodes}/console/*.c ${nodes}/support/*.c)
list(FILTER workloads EXCLUDE REGEX "/workloads/secure/[^/]*$") # which tls/ builds, for the air to load
list(APPEND workloads ${nodes}/trace/messages.c)
add_executable(air ${sources} ${workloads})
target_link_options(air PRIVATE -Wl,--gc-sections)
foreach(symbols connection_* flows_* net_* platform_now_us records_add* records_send saw_* sockets_* source_* timers_*
    trace_* transport_*
)
    target_link_options(air PRIVATE -Wl,--export-dynamic-symbol=${symbols})
endforeach()
target_link_libraries(air ${CMAKE_DL_LIBS})
# A frame passes through many small functions in many files, which are joined at link time. GCC would copy it
# with `rep movs`, which takes longer to start than memcpy takes for all of it.
set(code -O2 -flto=auto -fno-plt -mstringop-strategy=libcall -ffunction-sections)
target_compile_options(air PRIVATE ${code} -Wall -Wextra -Wshadow -Werror)
target_link_options(air PRIVATE ${code})
target_include_directories(air PRIVATE . ../common ${nodes} ${WIRE_DIR})
target_include_directories(air SYSTEM PRIVATE ${NS3_ROOT}/include)
target_precompile_headers(air PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/ns3_basics.h>)
# Reading ns-3's headers is much of the build, so several files are compiled at once.
set_target_properties(air PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 5)
set_source_files_properties(${workloads} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(module core network mobility propagation spectrum lr-wpan buildings wifi internet virtual-net-device)
    target_link_libraries(air ${NS3_ROOT}/lib64/libns3.44-${module}.so)
endforeach()
