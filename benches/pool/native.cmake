# Gives the embedded llama.cpp the same kernels as the peer. `-C target-cpu=native` does too, but rebuilds every crate.
set(GGML_NATIVE ON CACHE BOOL "" FORCE)
