# Users' CMake projects add this folder to get the library `jedi`: docs/jedi.md.
add_subdirectory(../schemes/jedi library)
