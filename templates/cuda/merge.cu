/* Merges what several launches or devices wrote to one state. */

#include "templates/cuda/grid.cuh"
#include "templates/cuda/map.cuh"
#include "templates/cuda/pieces.h"

/* Calls `use` with one key of a row, as its own type. */
template <class Use> auto with_key(const EntryField &field, int64_t row, Use use)
{
    if (field.type == MACHINE_TEXT)
        return use(((const Text *)field.array)[row]);
    if (field.type == MACHINE_I128)
        return use(((const Int128 *)field.array)[row]);
    return use(((const int64_t *)field.array)[row]);
}

inline int32_t slot_of_row(const MapJob &job, int64_t row)
{
    const EntryField *keys = map_job_fields(&job);
    uint64_t hash = 0;
    for (int number = 0; number < job.key_count; number++)
        hash = with_key(keys[number], row, [&](auto key) {
            return hash_key(hash, machine_type_of<decltype(key)>, (const char *)&key);
        });
    auto place = [&](uint32_t slot, int number) {
        return job.map.entries + slot * job.entry_bytes + keys[number].offset;
    };
    auto match = [&](uint32_t slot) {
        for (int number = 0; number < job.key_count; number++)
            if (!with_key(keys[number], row,
                          [&](auto key) { return equals_key(place(slot, number), key); }))
                return false;
        return true;
    };
    auto write = [&](uint32_t slot) {
        for (int number = 0; number < job.key_count; number++)
            with_key(keys[number], row, [&](auto key) { store_key(place(slot, number), key); });
    };
    return find_or_add(job.map, hash, match, write);
}

template <class T>
void combine_field(const MapJob &job, const EntryField &field, char *entry, int64_t row)
{
    combine_atomically(field.reduction, entry + field.offset, ((const T *)field.array)[row],
                       job.locks);
}

inline void combine_row(const MapJob &job, char *entry, int64_t row)
{
    for (int number = job.key_count; number < job.field_count; number++) {
        const EntryField &field = map_job_fields(&job)[number];
        switch (field.type) {
        case MACHINE_I16: combine_field<int16_t>(job, field, entry, row); break;
        case MACHINE_I32: combine_field<int32_t>(job, field, entry, row); break;
        case MACHINE_I64: combine_field<int64_t>(job, field, entry, row); break;
        case MACHINE_I128: combine_field<Int128>(job, field, entry, row); break;
        case MACHINE_F64: combine_field<double>(job, field, entry, row); break;
        case MACHINE_TEXT: combine_field<Text>(job, field, entry, row); break;
        default: combine_field<int8_t>(job, field, entry, row); break;
        }
    }
}

/* Combines the rows of the arrays into the map. */
extern "C" __global__ void merge_rows(const __grid_constant__ MapJob job)
{
    for_each_item(job.rows, [&](int64_t row) {
        int64_t slot = job.map.states ? slot_of_row(job, row) : row;
        if (slot < 0)
            atomicExch(&job.status->map_is_full, 1U);
        else
            combine_row(job, job.map.entries + slot * job.entry_bytes, row);
    });
}

extern "C" __global__ void merge_marks(MarksJob job)
{
    for_each_item(job.words, [&](int64_t word) { job.target[word] |= job.source[word]; });
}
