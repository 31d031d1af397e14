# Finds LLVM 22 and sets JITNEY_LLVM_LIBRARIES to the static libraries that the extension module links.

find_package(LLVM 22.1 CONFIG QUIET HINTS /usr/lib/llvm-22)
if(NOT LLVM_FOUND OR (LLVM_ENABLE_ZSTD AND NOT zstd_FOUND) OR (LLVM_ENABLE_ZLIB AND NOT ZLIB_FOUND))
  message(FATAL_ERROR "Jitney needs LLVM 22 with its static libraries, and the zstd and zlib that they use. On Debian or Ubuntu:\n"
                      "  apt-get install llvm-22-dev libzstd-dev zlib1g-dev libtbb-dev libsleef3\n"
                      "Elsewhere, set CMAKE_PREFIX_PATH to the folder that LLVM 22 is installed in.\n"
                      "A wheel of Jitney needs none of them.")
endif()

# src/toolkit/targets.cpp registers the same back ends.
set(JITNEY_LLVM_BACK_ENDS X86 AArch64 RISCV WebAssembly NVPTX)
llvm_map_components_to_libnames(JITNEY_LLVM_LIBRARIES native ${JITNEY_LLVM_BACK_ENDS} asmparser bitreader bitwriter
                                linker passes runtimedyld executionengine orcjit debuginfodwarf)
