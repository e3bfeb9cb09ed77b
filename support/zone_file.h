/* Reads the TZif files of the time zone database. */
#pragma once

#include "support/arena.h"
#include "templates/zone.h"

/* Makes the zone of templates/zone.h. `name` is shorter than ZONE_NAME_BYTES.
 * Returns false if the file is damaged, or older than version 2 of the format. */
bool zone_from_file(Arena *arena, const char *name, Text file, Text *zone);
