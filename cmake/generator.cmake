# The tests that run the query generator, which tests/generator/README.md describes.

if(TQP_SANITIZE)
  return()
endif()

# A copy of libtqp and its Python package, in which one pass is wrong. The linker takes the
# pass from the edited source, and so never looks for it among the real ones.
set(planted ${PROJECT_BINARY_DIR}/planted)
set(sound_pass ${PROJECT_SOURCE_DIR}/passes/pipeline/narrow.c)
add_custom_command(OUTPUT ${planted}/narrow.c
  COMMAND ${CMAKE_COMMAND} -DINPUT=${sound_pass} -DOUTPUT=${planted}/narrow.c
    -P ${tests}/generator/plant.cmake
  DEPENDS ${sound_pass} ${tests}/generator/plant.cmake
  VERBATIM)
add_library(tqp_planted SHARED ${planted}/narrow.c $<TARGET_OBJECTS:tqp_engine>)
target_link_libraries(tqp_planted PRIVATE tqp_engine)
target_link_options(tqp_planted PRIVATE $<TARGET_PROPERTY:tqp,LINK_OPTIONS> LINKER:--strip-debug)
set_target_properties(tqp_planted PROPERTIES
  LINKER_LANGUAGE CXX OUTPUT_NAME tqp LIBRARY_OUTPUT_DIRECTORY ${planted}/tqpc)
file(MAKE_DIRECTORY ${planted}/tqpc)
file(GLOB package_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/tqpc/*.py)
foreach(target ${package_files} ${PROJECT_BINARY_DIR}/python/tqpc/_native.abi3.so)
  cmake_path(GET target FILENAME link)
  file(CREATE_LINK ${target} ${planted}/tqpc/${link} SYMBOLIC)
endforeach()

tqp_add_pytest(generator ENVIRONMENT TQP_PLANTED=${planted})
tqp_add_pytest(generator_cuda)
