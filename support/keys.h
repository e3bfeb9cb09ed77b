/* The keys of a table, as the binder declares them and the catalog keeps them. */
#pragma once

#include "support/names.h"

typedef LIST(OrdinalList) KeyList;

/* Each row without a NULL in `columns` equals one of `parent` in `parent_columns`. */
typedef struct {
    OrdinalList columns;
    const char *parent;
    OrdinalList parent_columns;
} ForeignKey;

typedef LIST(ForeignKey) ForeignKeyList;

static inline bool has_ordinal(OrdinalList list, int ordinal)
{
    FOR_EACH (member, list)
        if (member == ordinal)
            return true;
    return false;
}
