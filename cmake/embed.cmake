include_guard(GLOBAL)

# Adds to `target` the C function `Text name(void)`, which returns the contents of `file`.
# The bytes are aligned to 16 and followed by zeros, so text is also a C string.
function(tqp_embed target name file)
  cmake_path(ABSOLUTE_PATH file)
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.c)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tools/embed.cmake)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${file} -DOUTPUT=${source} -P ${script}
    DEPENDS ${file} ${script}
    COMMENT "Embedding ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
endfunction()
