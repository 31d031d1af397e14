# The fuzzers of `make fuzz`. They need neither LLVM nor Python.

cmake_minimum_required(VERSION 3.22)
project(jitney_fuzzers LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
get_filename_component(src ../../src ABSOLUTE)

add_library(jitney_options INTERFACE)
include(../../cmake/sanitize.cmake)
target_include_directories(jitney_options INTERFACE ${src})
target_compile_options(jitney_options INTERFACE -fsanitize=fuzzer -fno-sanitize-recover=all)
target_link_options(jitney_options INTERFACE -fsanitize=fuzzer)
link_libraries(jitney_options)

add_library(support OBJECT ${src}/support/dominators.cpp)
link_libraries(support)

file(GLOB bytecode_sources CONFIGURE_DEPENDS ${src}/bytecode/*.cpp)
add_executable(bytecode bytecode.cpp ${bytecode_sources})

set(ir_sources function opcodes parser printer verifier)
list(TRANSFORM ir_sources REPLACE "(.+)" "${src}/ir/\\1.cpp")
add_executable(ir ir.cpp ${ir_sources})
