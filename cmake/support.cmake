# The text of every template is embedded, for cuda_source.c to paste into CUDA kernels.
include(${CMAKE_CURRENT_LIST_DIR}/embed.cmake)

set(patterns *.c *.h *.def *.cu *.cuh)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/templates/)
file(GLOB_RECURSE template_files CONFIGURE_DEPENDS ${patterns})

get_target_property(unicode_tables tqp_templates UNICODE_TABLES)

set(rows)
foreach(file ${template_files} ${unicode_tables})
  string(REGEX REPLACE "^.*/templates/" "templates/" path ${file})
  string(MAKE_C_IDENTIFIER text_of_${path} function)
  tqp_embed(tqp_support ${function} ${file})
  string(APPEND rows "TEMPLATE_FILE(\"${path}\", ${function})\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/support/template_files.def CONTENT "${rows}")

find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
target_link_libraries(tqp_support PRIVATE ${PCRE2_LIBRARY})
