# The CUDA driver is loaded at run time.
target_link_libraries(tqp_runtime PUBLIC ${CMAKE_DL_LIBS})
target_compile_definitions(tqp_runtime PRIVATE TQP_VERSION="${PROJECT_VERSION}")
