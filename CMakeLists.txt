cmake_minimum_required(VERSION 3.22)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

project(jitney LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

include(cmake/llvm.cmake)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)

function(jitney_sources variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "src/\\1/*.cpp" OUTPUT_VARIABLE cpp)
  list(TRANSFORM ARGN REPLACE "(.+)" "src/\\1/*.c" OUTPUT_VARIABLE c)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${cpp} ${c})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

add_library(jitney_options INTERFACE)
target_include_directories(jitney_options INTERFACE src)
# Constant folding and the runtime must round as CPython does, so nothing is contracted into an FMA.
target_compile_options(jitney_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                       -ffunction-sections -fdata-sections)

option(JITNEY_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
if(JITNEY_SANITIZE)
  include(cmake/sanitize.cmake)
else()
  target_link_options(jitney_options INTERFACE LINKER:--strip-debug)
endif()

# The include paths enforce the layering: the compiler sees neither LLVM nor Python, the back end no Python.
jitney_sources(compiler_sources support runtime bytecode ir frontend passes)
add_library(jitney_compiler OBJECT ${compiler_sources})
target_link_libraries(jitney_compiler PUBLIC jitney_options)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(src/runtime/guarded_math.cpp PROPERTIES COMPILE_OPTIONS -mavx512f)
  set_source_files_properties(src/runtime/avx2_math.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
endif()

find_package(TBB CONFIG QUIET)
if(TBB_FOUND)
  target_link_libraries(jitney_compiler PUBLIC TBB::tbb)
  set_source_files_properties(src/runtime/workers.cpp PROPERTIES COMPILE_DEFINITIONS JITNEY_HAS_TBB)
else()
  message(WARNING "oneTBB (libtbb-dev) was not found, so parallel loops will start new threads each time.")
endif()

jitney_sources(backend_sources codegen jit toolkit)
add_library(jitney_backend OBJECT ${backend_sources})
target_include_directories(jitney_backend SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(jitney_backend PUBLIC jitney_options)

jitney_sources(python_sources python)
nanobind_add_module(_core NB_STATIC FREE_THREADED NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${python_sources})
target_include_directories(_core SYSTEM PRIVATE ${Python_INCLUDE_DIRS} ${Python_NumPy_INCLUDE_DIRS})
target_link_libraries(_core PRIVATE jitney_compiler jitney_backend ${JITNEY_LLVM_LIBRARIES})
# NumPy's samplers for np.random.Generator.
target_link_libraries(_core PRIVATE ${Python_NumPy_INCLUDE_DIRS}/../../random/lib/libnpyrandom.a)
# Only the module's entry point is exported, so that our LLVM and another one can share a process.
target_link_options(_core PRIVATE LINKER:--gc-sections LINKER:--as-needed
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
# Every import pays for LLVM's static constructors and relocations, so keep both compact.
target_link_options(_core PRIVATE LINKER:-T,${PROJECT_SOURCE_DIR}/cmake/startup.ld)
set_property(TARGET _core APPEND PROPERTY LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/startup.ld)
# With lld, the functions that a compilation runs lie together too, which halves the memory that it touches.
include(CheckLinkerFlag)
set(function_order LINKER:--symbol-ordering-file=${PROJECT_SOURCE_DIR}/cmake/hot-functions.txt,--no-warn-symbol-ordering)
separate_arguments(module_flags NATIVE_COMMAND "${CMAKE_MODULE_LINKER_FLAGS}")
check_linker_flag(C "${module_flags};${function_order}" JITNEY_ORDERS_FUNCTIONS)
if(JITNEY_ORDERS_FUNCTIONS)
  target_link_options(_core PRIVATE ${function_order})
  set_property(TARGET _core APPEND PROPERTY LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/hot-functions.txt)
endif()
include(CheckCSourceRuns)
# Packed relocations need both a recent linker and glibc 2.36.
set(CMAKE_REQUIRED_LINK_OPTIONS ${module_flags} -pie LINKER:--fatal-warnings,-z,pack-relative-relocs)
check_c_source_runs("int main(void) { return 0; }" JITNEY_PACKS_RELOCATIONS)
target_link_options(_core PRIVATE $<$<BOOL:${JITNEY_PACKS_RELOCATIONS}>:LINKER:-z,pack-relative-relocs>)
install(TARGETS _core LIBRARY DESTINATION jitney)

# SLEEF is loaded only when a loop wants it, so auditwheel cannot see the need. It goes beside the module.
find_library(JITNEY_SLEEF libsleef.so.3)
if(JITNEY_SLEEF)
  file(REAL_PATH ${JITNEY_SLEEF} sleef)
  install(FILES ${sleef} DESTINATION jitney RENAME libsleef.so.3)
else()
  message(WARNING "SLEEF (libsleef3) was not found, so loops that call `math` will not be vectorised.")
endif()
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
