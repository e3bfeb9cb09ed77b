# The join microbenchmark. Its test runs both halves of it, which check their own answers.

file(GLOB join_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/join/*.c)
add_executable(bench_join ${join_sources})
target_link_libraries(bench_join PRIVATE tqp_cuda_compiler)
tqp_embed(bench_join join_table_text ${PROJECT_SOURCE_DIR}/bench/join/table.h)
tqp_embed(bench_join join_kernels_text ${PROJECT_SOURCE_DIR}/bench/join/kernels.cu)

add_dependencies(bench_join stand_in)
tqp_add_test(bench_join ENVIRONMENT ${stand_in_environment} COMMAND bench_join 1000 9)

# The measure of memory bandwidth, with the widest loads that this machine has. It checks its sums.
add_executable(bench_read_memory ${PROJECT_SOURCE_DIR}/bench/read_memory.c)
target_compile_options(bench_read_memory PRIVATE -O3 -march=native)
target_link_libraries(bench_read_memory PRIVATE Threads::Threads)
tqp_add_test(bench_read_memory COMMAND bench_read_memory 3 4)
