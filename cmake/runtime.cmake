# The CUDA driver is loaded at run time.
target_link_libraries(tqp_runtime PUBLIC ${CMAKE_DL_LIBS})
target_compile_definitions(tqp_runtime PRIVATE TQP_VERSION="${PROJECT_VERSION}")

# The test of the real NVRTC counts as skipped where there is none. Tests are registered later.
function(tqp_let_toolchain_test_skip)
  if(TEST runtime_toolchain)
    set_tests_properties(runtime_toolchain PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()
cmake_language(DEFER CALL tqp_let_toolchain_test_skip)
