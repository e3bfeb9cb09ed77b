# docs/sql/functions.md is generated. The target `reference` rewrites it, and a test checks it.

set(page ${PROJECT_SOURCE_DIR}/docs/sql/functions.md)
set(fresh_page ${PROJECT_BINARY_DIR}/functions.md)

add_executable(function_reference ${CMAKE_CURRENT_LIST_DIR}/tools/function_reference.c)
target_link_libraries(function_reference PRIVATE tqp_frontend)

add_custom_target(reference
  COMMAND function_reference > ${fresh_page}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${fresh_page} ${page}
  VERBATIM)

tqp_add_test(function_reference LABELS quick static COMMAND sh -c [["$0" | diff "$1" - ||
  ! echo "$1 is stale, which this mends: cmake --build build --target reference"]]
  $<TARGET_FILE:function_reference> ${page})
