# AddressSanitizer and UBSan, for `make sanitize` and `make fuzz`.

set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
# The check of function types reads the bytes before a function, and those before compiled code may not be mapped.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=function)
# libstdc++'s assertions catch an index that is past a vector's size but within its capacity.
target_compile_options(jitney_options INTERFACE ${sanitizers} -gline-tables-only -fno-omit-frame-pointer
                       -D_GLIBCXX_ASSERTIONS)
target_link_options(jitney_options INTERFACE ${sanitizers})
