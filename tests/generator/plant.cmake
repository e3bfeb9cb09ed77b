# Copies the pass `narrow` from INPUT to OUTPUT with a fault: it sizes the fields of buffers
# and maps as if no value were negative.

set(sound "machine_holding(field->facts.range)")
set(faulty "machine_holding((Range){0, field->facts.range.maximum})")

file(READ ${INPUT} source)
string(FIND "${source}" "${sound}" position)
if(position EQUAL -1)
  message(FATAL_ERROR "${INPUT} no longer holds \"${sound}\", so plant another fault.")
endif()
string(REPLACE "${sound}" "${faulty}" source "${source}")
file(WRITE ${OUTPUT} "${source}")
