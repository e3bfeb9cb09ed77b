# LLVM is linked statically: a process starts three times sooner than with its shared library.
include(cmake/llvm.cmake)
llvm_map_components_to_libnames(llvm_libraries
  orcjit passes linker bitreader x86codegen aarch64codegen)
target_include_directories(tqp_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(tqp_codegen PRIVATE tqp_template_bitcode ${llvm_libraries})
