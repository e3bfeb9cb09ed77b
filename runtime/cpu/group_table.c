#include "runtime/cpu/group_table.h"

#include "runtime/cpu/prefetch.h"
#include "runtime/cpu/vectors.h"
#include "support/arena.h"
#include "support/integers.h"

#include <string.h>

/* Up to this many entries, a table has four buckets for each; beyond, two. */
enum { SPARSE_CAPACITY = 1 << 20, PREFETCH_DISTANCE = 32 };

static size_t bucket_bytes(const GroupTable *table)
{
    return sizeof(int32_t) << (32 - table->shift);
}

static uint32_t next_bucket(const GroupTable *table, uint32_t bucket)
{
    return (bucket + 1) & (UINT32_MAX >> table->shift);
}

static void rehash(GroupTable *table)
{
    for (int32_t entry = 1; entry <= table->count; entry++) {
        uint32_t ahead = table->hashes[MIN(entry + PREFETCH_DISTANCE, table->count)];
        __builtin_prefetch(&table->buckets[ahead >> table->shift]);
        uint32_t bucket = table->hashes[entry] >> table->shift;
        while (table->buckets[bucket] != 0)
            bucket = next_bucket(table, bucket);
        table->buckets[bucket] = entry;
    }
}

/* The second half of `keys` is room for describing the keys that are being absorbed. */
static bool resize_entries(GroupTable *table)
{
    const EntryLayout *layout = table->layout;
    size_t slots = (size_t)table->capacity + 1;
    if (table->count == 0) {
        memory_free(table->pool, table->entries);
        memory_free(table->pool, table->hashes);
        table->entries = NULL;
        table->hashes = NULL;
    }
    char *entries = memory_resize(table->pool, table->entries, slots * layout->bytes);
    if (entries)
        table->entries = entries;
    uint32_t *hashes = memory_resize(table->pool, table->hashes, slots * sizeof *hashes);
    if (hashes)
        table->hashes = hashes;
    if (!table->keys)
        table->keys = memory_allocate(table->pool, 2 * sizeof(KeyColumn) * layout->key_count);
    if (!entries || !hashes || !table->keys)
        return false;
    memset(entries, 0, layout->bytes);
    keys_of_entries(layout, entries, layout->bytes, table->keys);
    return true;
}

bool group_table_reserve(GroupTable *table, int64_t capacity)
{
    if (capacity <= table->capacity)
        return true;
    if (capacity > GROUP_TABLE_LIMIT)
        return false;
    int bits = ceiling_log2(capacity);
    table->capacity = 1 << bits;
    table->shift = 32 - bits - (table->capacity <= SPARSE_CAPACITY ? 2 : 1);
    memory_free(table->pool, table->buckets);
    table->buckets = memory_allocate_zeroed(table->pool, bucket_bytes(table));
    if (!table->buckets || !resize_entries(table))
        return false;
    rehash(table);
    return true;
}

void group_table_clear(GroupTable *table)
{
    if (table->count > 0)
        memset(table->buckets, 0, bucket_bytes(table));
    table->count = 0;
}

void group_table_release(GroupTable *table)
{
    memory_free(table->pool, table->entries);
    memory_free(table->pool, table->hashes);
    memory_free(table->pool, table->keys);
    memory_free(table->pool, table->buckets);
    *table = (GroupTable){.layout = table->layout, .pool = table->pool};
}

/* A block on its way into a table. The functions that take `simple` are
 * compiled twice: for one integer key, and for any keys. */
typedef struct {
    GroupTable table;
    size_t entry_bytes;
    const KeyColumn *keys;
    KeyColumn first_key;
    const uint32_t *hashes;
} Lookup;

SPECIALISED bool entry_matches(const Lookup *lookup, int32_t entry, int32_t row, bool simple)
{
    const GroupTable *table = &lookup->table;
    if (simple)
        return key_word(table->entries + (size_t)entry * lookup->entry_bytes) ==
               key_word(key_address(lookup->first_key, row));
    return table->hashes[entry] == lookup->hashes[row] &&
           keys_equal(table->keys, entry, lookup->keys, row, table->layout->key_count);
}

SPECIALISED int32_t add_entry(Lookup *lookup, int32_t row, bool simple)
{
    GroupTable *table = &lookup->table;
    int32_t number = ++table->count;
    char *entry = table->entries + (size_t)number * lookup->entry_bytes;
    table->hashes[number] = lookup->hashes[row];
    if (simple)
        key_copy(MACHINE_I64, entry, key_address(lookup->first_key, row));
    for (int key = 0; !simple && key < table->layout->key_count; key++)
        key_copy(lookup->keys[key].type, entry + table->layout->fields[key].offset,
                 key_address(lookup->keys[key], row));
    return number;
}

SPECIALISED int32_t find_or_add(Lookup *lookup, int32_t row, bool simple)
{
    GroupTable *table = &lookup->table;
    uint32_t bucket = lookup->hashes[row] >> table->shift;
    for (int32_t entry; (entry = table->buckets[bucket]) != 0; bucket = next_bucket(table, bucket))
        if (entry_matches(lookup, entry, row, simple))
            return entry;
    return table->buckets[bucket] = add_entry(lookup, row, simple);
}

static void read_first_buckets(const GroupTable *table, const uint32_t *hashes, int32_t count,
                               int32_t *slots)
{
    const int32_t *buckets = table->buckets;
    int shift = table->shift;
    for (int32_t row = 0; is_worth_prefetching(bucket_bytes(table)) && row < count; row++)
        __builtin_prefetch(&buckets[hashes[row] >> shift]);
#pragma GCC unroll 4
    for (int32_t row = 0; row < count; row++)
        slots[row] = buckets[hashes[row] >> shift];
    prefetch_elements(table->entries, (size_t)table->count, table->layout->bytes, slots, count);
}

/* Sets the slot of each row whose entry has another key to 0. */
SPECIALISED void compare_key(MachineType type, KeyColumn held, KeyColumn sought, int32_t count,
                             int32_t *slots)
{
    for (int32_t row = 0; type == MACHINE_TEXT && row < count; row++)
        __builtin_prefetch(key_text(key_address(held, slots[row])).bytes);
    for (int32_t row = 0; row < count; row++)
        if (type != MACHINE_TEXT || slots[row] != 0)
            slots[row] &=
                -(int32_t)key_equal(type, key_address(held, slots[row]), key_address(sought, row));
}

SPECIALISED void upsert_as(Lookup *lookup, int32_t count, int32_t *slots, bool simple)
{
    const GroupTable *table = &lookup->table;
    for (int key = 0; !simple && key < table->layout->key_count; key++) {
        KeyColumn held = table->keys[key], sought = lookup->keys[key];
        switch (held.type) {
        case MACHINE_I64: compare_key(MACHINE_I64, held, sought, count, slots); break;
        case MACHINE_I128: compare_key(MACHINE_I128, held, sought, count, slots); break;
        default: compare_key(MACHINE_TEXT, held, sought, count, slots); break;
        }
    }
    int32_t misses[BLOCK_ROWS];
    size_t miss_count = 0;
#pragma GCC unroll 4
    for (int32_t row = 0; row < count; row++) {
        int32_t slot = slots[row];
        misses[miss_count] = row;
        miss_count += (slot == 0) | (simple && !entry_matches(lookup, slot, row, true));
    }

    entries_clear(table->layout, group_table_entry(table, table->count + 1), (int64_t)miss_count);
    for (size_t miss = 0; miss < miss_count; miss++)
        slots[misses[miss]] = find_or_add(lookup, misses[miss], simple);
}

/* Working on a copy of the table lets the compiler keep it in registers. */
static Lookup begin_lookup(const GroupTable *table, const KeyColumn *keys, const uint32_t *hashes)
{
    return (Lookup){*table, table->layout->bytes, keys, keys[0], hashes};
}

void group_table_upsert(GroupTable *table, const KeyColumn *keys, const uint32_t *hashes,
                        int32_t count, int32_t *slots)
{
    read_first_buckets(table, hashes, count, slots);
    Lookup lookup = begin_lookup(table, keys, hashes);
    if (has_one_integer_key(table->layout))
        upsert_as(&lookup, count, slots, true);
    else
        upsert_as(&lookup, count, slots, false);
    table->count = lookup.table.count;
}

void group_table_add(GroupTable *table, const KeyColumn *keys, const uint32_t *hashes,
                     int32_t count)
{
    Lookup lookup = begin_lookup(table, keys, hashes);
    entries_clear(table->layout, group_table_entry(table, table->count + 1), count);
    if (has_one_integer_key(table->layout))
        for (int32_t row = 0; row < count; row++)
            add_entry(&lookup, row, true);
    else
        for (int32_t row = 0; row < count; row++)
            add_entry(&lookup, row, false);
    table->count = lookup.table.count;
}

bool group_table_absorb(GroupTable *table, const char *entries, size_t stride,
                        const uint32_t *hashes, int32_t count)
{
    if (!group_table_reserve(table, (int64_t)table->count + count))
        return false;
    KeyColumn *keys = table->keys + table->layout->key_count;
    keys_of_entries(table->layout, entries, stride, keys);
    int32_t slots[BLOCK_ROWS];
    group_table_upsert(table, keys, hashes, count, slots);
    entries_combine(table->layout, table->entries, slots, entries, stride, count);
    return true;
}
