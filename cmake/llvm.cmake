# Finds LLVM 22 and sets JITNEY_LLVM_LIBRARIES to the static libraries that the extension module links.

find_package(LLVM 22.1 CONFIG QUIET HINTS /usr/lib/llvm-22)
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "Jitney needs LLVM 22 with its static libraries. On Debian or Ubuntu:\n"
                      "  apt-get install llvm-22-dev libzstd-dev zlib1g-dev\n"
                      "Elsewhere, set CMAKE_PREFIX_PATH to the folder that LLVM 22 is installed in.")
endif()

llvm_map_components_to_libnames(JITNEY_LLVM_LIBRARIES native passes runtimedyld executionengine)
