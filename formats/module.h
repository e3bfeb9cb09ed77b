/* The boundary between C and the module that reads files through Apache Arrow
 * C++. The module is loaded on first use, so a program that reads no file never
 * pays for Arrow. No exception crosses this boundary. */
#pragma once

#include "include/tqp_arrow.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "support/error.h"
#include "support/file_bound.h"
#include "support/file_options.h"

typedef enum { FILE_UNKNOWN, FILE_PARQUET, FILE_CSV, FILE_TSV, FILE_JSON } FileFormat;

/* The files of one table. The first gives the columns, and the others match them by name. */
typedef struct {
    const char **paths;
    size_t path_count;
    FileFormat format;
    FileOptions options; /* the module copies what it keeps of them */
} FileSet;

/* What reading may use, and where it reports a failure. */
typedef struct {
    int threads;
    bool (*is_cancelled)(const void *context);
    const void *context;
    Error *error;
} ReadContext;

typedef struct Dataset Dataset;

typedef struct {
    /* Finds the columns and their types, which for CSV means looking at every
     * row. The caller releases `schema`. Returns null on failure. */
    Dataset *(*open)(const FileSet *files, const ReadContext *context, struct ArrowSchema *schema);
    /* Streams the given columns, which may be none, in the order of the files'
     * rows. The dataset and the context's error must outlast the stream. */
    bool (*read)(const Dataset *dataset, const int *columns, int column_count,
                 const ReadContext *context, struct ArrowArrayStream *stream);
    void (*close)(Dataset *dataset);
} FormatsModule;

/* The module's only exported symbol. */
__attribute__((visibility("default"))) extern const FormatsModule tqp_formats_module;

/* Loads the module, which lies beside the library and then stays loaded.
 * Returns null on failure. */
const FormatsModule *formats_module_load(Error *error);

#ifdef __cplusplus
}
#endif
