# The man page is made from the pages on the command and the shell, so it cannot differ from them.

find_program(TQP_LOWDOWN lowdown REQUIRED)

set(manual ${PROJECT_BINARY_DIR}/tqpc.1)
set(manual_script ${CMAKE_CURRENT_LIST_DIR}/tools/manual.sed)
set(manual_pages ${PROJECT_SOURCE_DIR}/docs/cli.md ${PROJECT_SOURCE_DIR}/docs/shell.md)
add_custom_command(OUTPUT ${manual}
  COMMAND sed -E -f ${manual_script} ${manual_pages} > ${manual}.md
  COMMAND ${TQP_LOWDOWN} -s -Tman --out-no-smarty -M title=TQPC -M section=1
    -M "source=tqpc ${PROJECT_VERSION}" -M "date= " -o ${manual} ${manual}.md
  DEPENDS ${manual_script} ${manual_pages}
  VERBATIM)
add_custom_target(manual DEPENDS ${manual})
add_dependencies(tqpc manual)
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
