/* Where a table's array is read is decided here, one array at a time: from a
 * copy on the device while the query's allowance lasts, and else from pinned
 * host memory. Either stays put until the query ends, as texts point into it. */

#include "runtime/cuda/states.h"

#include "runtime/cuda/pieces.h"
#include "support/clock.h"
#include "support/integers.h"
#include "templates/cuda/pieces.h"

static Site *origin_of(const Attempt *attempt, int state)
{
    StateKind kind = attempt->program->states[state].kind;
    bool on_host = kind == STATE_TABLE || kind == STATE_DICTIONARY || kind == STATE_CONSTANTS ||
                   is_kept_on_host(attempt, state);
    return on_host ? (Site *)&attempt->host : &attempt->sites[0];
}

int64_t state_rows(const Attempt *attempt, int state)
{
    return origin_of(attempt, state)->states[state].rows.count;
}

Rows state_on_host(Attempt *attempt, int state)
{
    Site *origin = origin_of(attempt, state);
    Rows rows = origin->states[state].rows;
    return origin->device ? rows_move(origin, &attempt->host, rows) : rows;
}

/* Whether a field is an array of a table, rather than views made for this query. */
static bool is_stored(const Attempt *attempt, int state, int field)
{
    return attempt->relations[state].fields &&
           attempt->program->states[state].fields[field].type != MACHINE_TEXT;
}

/* Has no bytes if the array reads as zeros. */
static TableBytes stored_bytes(const Attempt *attempt, int number, int field)
{
    const ProgramState *state = &attempt->program->states[number];
    const Relation *relation = &attempt->relations[number];
    const Table *table = attempt->tables[state->table];
    int column = state->kind == STATE_DICTIONARY ? state->column : state->fields[field].column;
    size_t bytes = table_part_bytes(table, column, state->fields[field].part);
    return (TableBytes){table, relation->fields[field].data, 0, relation->rows > 0 ? bytes : 0};
}

/* Returns null if the bytes must stay on the host. */
static char *resident_copy(Site *site, TableBytes wanted, size_t allowance)
{
    Gpus *gpus = site->attempt->gpus;
    size_t bytes = wanted.end - wanted.begin;
    char *copy = residency_find(&gpus->residency, site->device, wanted, allowance);
    if (copy || residency_held(&gpus->residency, site->device) + bytes > allowance ||
        bytes > site_room(site) / 4 * 3)
        return copy;
    do
        copy = residency_upload(&gpus->residency, site->device, wanted);
    while (site_must_retry(site, bytes));
    gpus->counters.bytes_uploaded += (int64_t)bytes;
    return copy;
}

static char *pinned_array(Site *site, TableBytes whole)
{
    double started = clock_seconds();
    char *pinned = residency_pin(&site->attempt->gpus->residency, site->device, whole);
    site->attempt->transfer_seconds += clock_seconds() - started;
    site_check(site);
    return pinned;
}

static char *mapped_array(Site *site, TableBytes whole)
{
    void *pinned = pinned_array(site, whole), *address = NULL;
    DEVICE_CALL(site->device, host_device_address, &address, pinned, 0);
    site_check(site);
    return address;
}

static void *fetch_array(Site *site, int state, int field)
{
    Attempt *attempt = site->attempt;
    if (!is_stored(attempt, state, field)) {
        Site *origin = origin_of(attempt, state);
        int64_t rows = attempt->relations[state].fields ? attempt->relations[state].rows
                                                        : state_rows(attempt, state);
        return array_move(origin, site, origin->states[state].rows.fields[field], rows);
    }
    TableBytes whole = stored_bytes(attempt, state, field);
    if (whole.end == 0)
        return site_fixtures(site)->zeros;
    char *copy = resident_copy(site, whole, attempt->allowance);
    return copy ? copy : mapped_array(site, whole);
}

void *state_array(Site *site, int state, int field)
{
    Attempt *attempt = site->attempt;
    Rows *rows = &site->states[state].rows;
    if (!rows->fields)
        *rows = rows_describe(site, &attempt->program->states[state], state_rows(attempt, state));
    if (!rows->fields[field].data)
        rows->fields[field].data = fetch_array(site, state, field);
    return rows->fields[field].data;
}

ScannedArray state_scanned_array(Site *site, int state, int field, int64_t begin, int64_t end)
{
    Attempt *attempt = site->attempt;
    if (!is_stored(attempt, state, field))
        return (ScannedArray){state_array(site, state, field), false};
    size_t size = machine_size(attempt->program->states[state].fields[field].type);
    TableBytes whole = stored_bytes(attempt, state, field), share = whole;
    share.begin = (size_t)begin * size;
    share.end = end == state_rows(attempt, state) ? whole.end : (size_t)end * size;

    /* Some of the allowance is left for arrays that are read at random, which suffer most on the
     * host. */
    char *copy = resident_copy(site, share, attempt->allowance / 4 * 3);
    if (copy)
        return (ScannedArray){copy, false};
    if (attempt->gpus->zero_copy)
        return (ScannedArray){mapped_array(site, whole), false};
    return (ScannedArray){pinned_array(site, whole), true};
}

static Array key_array(Site *site, const ProgramState *state, int key)
{
    int field = state->keys[key].field;
    return (Array){site->attempt->program->states[state->source].fields[field].type,
                   state_array(site, state->source, field)};
}

static void free_index(Site *site, const GpuIndex *index)
{
    for (size_t block = 0; index && block < COUNT_OF(index->blocks); block++)
        site_free(site, index->blocks[block]);
}

const Index *state_index(Site *site, int number)
{
    if (site->states[number].index)
        return &site->states[number].index->index;
    const ProgramState *state = &site->attempt->program->states[number];
    int64_t rows = state_rows(site->attempt, state->source);
    if (!check_row_numbers_fit(rows, state_activity(state), site->arena->error))
        fail_with_error(site->arena);
    Array *keys = NEW_ARRAY(site->arena, Array, (size_t)state->key_count);
    for (int key = 0; key < state->key_count; key++)
        keys[key] = key_array(site, state, key);

    GpuIndex *index = NEW(site->arena, GpuIndex);
    site_reserve(site, COUNT_OF(index->blocks));
    do {
        free_index(site, index);
        *index = gpu_index_build(site->device, keys, state->key_count, (int32_t)rows,
                                 state->existence_only);
        for (size_t block = 0; block < COUNT_OF(index->blocks); block++)
            site_adopt(site, index->blocks[block]);
    } while (site_must_retry(site, (size_t)rows * sizeof(int64_t)));
    site->states[number].index = index;
    return &index->index;
}

static Rows seal_order(Site *home, const ProgramState *state)
{
    int64_t rows = state_rows(home->attempt, state->source);
    Rows order = rows_describe(home, state, order_rows(state, rows));
    if (order.count == 0)
        return rows_allocate(home, order, 0);
    SortKey *keys = NEW_ARRAY(home->arena, SortKey, (size_t)state->key_count);
    for (int key = 0; key < state->key_count; key++)
        keys[key] = (SortKey){key_array(home, state, key), state->keys[key].descending};
    order.fields[0].data = site_sort(home, keys, state->key_count, rows, order.count);
    return order;
}

/* Marks are whole words, and at least one. */
static int64_t words_of_marks(int64_t rows)
{
    return rows / (int64_t)sizeof(uint64_t) + 1;
}

static Rows seal_marks(Site *home, const ProgramState *state)
{
    Rows marks = rows_describe(home, state, state_rows(home->attempt, state->source));
    marks.fields[0].data =
        site_allocate_zeroed(home, words_of_marks(marks.count), sizeof(uint64_t));
    return marks;
}

/* What the last word has beyond the rows is never read. */
void marks_send_home(Site *site, int state)
{
    Site *home = &site->attempt->sites[0];
    Rows *own = &site->states[state].rows;
    MarksJob job = {state_array(home, state, 0), array_move(site, home, own->fields[0], own->count),
                    divide_rounding_up(own->count, sizeof(uint64_t))};
    site_launch(home, "templates/cuda/merge.cu", "merge_marks", job.words, &job);
    site_free(home, job.source);
    rows_free(site, *own);
    *own = (Rows){0};
}

static Rows bind_table(Attempt *attempt, int number)
{
    const ProgramState *state = &attempt->program->states[number];
    Relation *relation = &attempt->relations[number];
    if (!relation_of_table(relation, state, attempt->tables[state->table], attempt->arena.error))
        fail_with_error(&attempt->arena);
    return (Rows){relation->rows, relation->fields, state->field_count};
}

static Rows bind_constants(Site *host, const ProgramState *state)
{
    Rows rows = rows_describe(host, state, state->rows);
    for (int field = 0; field < state->field_count; field++)
        rows.fields[field].data = (void *)state->fields[field].values;
    return rows;
}

static Rows sealed_rows(Site *origin, int number)
{
    const ProgramState *state = &origin->attempt->program->states[number];
    switch (state->kind) {
    case STATE_TABLE:
    case STATE_DICTIONARY: return bind_table(origin->attempt, number);
    case STATE_CONSTANTS: return bind_constants(origin, state);
    case STATE_INDEX: return (Rows){.count = state_index(origin, number)->rows};
    case STATE_ORDER: return seal_order(origin, state);
    case STATE_MARKS: return seal_marks(origin, state);
    default: return pieces_seal(&origin->attempt->sites[0], number);
    }
}

void state_seal(Attempt *attempt, int state)
{
    Site *origin = origin_of(attempt, state);
    origin->states[state].rows = sealed_rows(origin, state);
}

void state_release(Attempt *attempt, int state)
{
    for (int number = 0; number < attempt->gpus->count; number++) {
        Site *site = &attempt->sites[number];
        rows_free(site, site->states[state].rows);
        free_index(site, site->states[state].index);
        site->states[state] = (SiteState){0};
    }
    holdings_release(&attempt->relations[state].holdings);
}
