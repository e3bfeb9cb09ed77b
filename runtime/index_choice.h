/* Chooses the kind of an index on one integer key, from the keys that are really there. */
#pragma once

#include "templates/index.h"

typedef struct {
    int32_t rows; /* at least 1 */
    int64_t minimum, maximum;
    bool ascending; /* no key is below the one before it */
    bool strict;    /* every key is above the one before it */
} KeySurvey;

/* Returns INDEX_RANGE or INDEX_HASHED if the survey settles it. Otherwise
 * returns INDEX_BITMAP: build one, count its bits, and ask again below. */
IndexKind index_kind_from_survey(KeySurvey survey);
IndexKind index_kind_from_bitmap(KeySurvey survey, int32_t distinct, bool existence_only);

/* Sets the two shifts of a hashed index, from its rows. */
void index_size_hash_table(Index *index);
