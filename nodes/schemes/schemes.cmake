# A scheme's firmware is a folder whose CMakeLists.txt adds its sources to the target ${FIRMWARE}.

# The project's own are in the archive, and so in every image.
file(GLOB built_in_schemes RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*/node)
list(TRANSFORM built_in_schemes REPLACE "/node$" "")

function(add_built_in_schemes FIRMWARE)
    foreach(name ${built_in_schemes})
        add_subdirectory(schemes/${name}/node)
    endforeach()
endfunction()

# Adds those of other packages, each a folder of its name in ADDED_SCHEMES, and the list of all.
function(link_schemes FIRMWARE)
    if(ADDED_SCHEMES)
        file(GLOB added RELATIVE ${ADDED_SCHEMES} ${ADDED_SCHEMES}/[a-z]*)
    endif()
    foreach(name ${added})
        add_subdirectory(${ADDED_SCHEMES}/${name} added/${name})
    endforeach()
    foreach(name ${built_in_schemes} ${added})
        string(APPEND declarations "extern const scheme_t ${name}_scheme;\n")
        string(APPEND rows "{\"${name}\", &${name}_scheme}, ")
    endforeach()
    file(CONFIGURE OUTPUT linked_schemes.c CONTENT [[
#include "schemes/scheme.h"
${declarations}const struct linked_scheme linked_schemes[] = {${rows}{0}};
]])
    target_sources(${FIRMWARE} PRIVATE ${PROJECT_BINARY_DIR}/linked_schemes.c)
endfunction()
