# NVRTC and the CUDA driver are loaded at run time.
target_link_libraries(tqp_runtime PUBLIC ${CMAKE_DL_LIBS})
