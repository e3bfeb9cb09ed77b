/* Turns rows into items and back, and picks the least items without sorting them. */

#include "templates/cuda/sort.cuh"

static KeyMeasure measure_texts(const Text *texts, int32_t rows)
{
    Text first = texts[0];
    int64_t shortest = first.length, longest = first.length, shared = first.length;
    for (int64_t row = thread_in_grid(); row < rows; row += threads_in_grid()) {
        Text text = texts[row];
        shortest = min(shortest, text.length);
        longest = max(longest, text.length);
        shared = shared_bytes(text.bytes, first.bytes, min(shared, text.length));
    }
    return {shortest, longest, shared};
}

template <class Load> static KeyMeasure measure_integers(int32_t rows, Load load)
{
    auto minimum = load(0), maximum = minimum;
#pragma unroll 4
    for (int64_t row = thread_in_grid(); row < rows; row += threads_in_grid()) {
        auto value = load(row);
        minimum = value < minimum ? value : minimum;
        maximum = value > maximum ? value : maximum;
    }
    return {minimum, maximum, 0};
}

static KeyMeasure measure_column(SortColumn column, int32_t rows)
{
    if (column.type == MACHINE_TEXT)
        return measure_texts((const Text *)column.values, rows);
    if (column.type == MACHINE_I128)
        return measure_integers(rows,
                                [&](int64_t row) { return ((const Int128 *)column.values)[row]; });
    return measure_integers(
        rows, [&](int64_t row) { return narrow_integer_at(column.type, column.values, row); });
}

extern "C" __global__ void measure_key(const KeyMeasuring measuring)
{
    KeyMeasure measure =
        block_join(measure_column(measuring.column, measuring.rows), joined_measures);
    if (threadIdx.x == 0)
        measuring.measures[blockIdx.x] = measure;
}

extern "C" __global__ void encode_word(const KeyEncoding encoding)
{
    int row_bits = encoding.source.row_bits;
    for (int64_t place = thread_in_grid(); place < encoding.source.count;
         place += threads_in_grid()) {
        int32_t row = row_of_item(item_at(encoding.source, place), row_bits);
        Item item = (Item)row;
        for (int number = 0; number < encoding.field_count; number++) {
            KeyField field = encoding.fields[number];
            FieldSlice slice = field_slice(field, encoding.word, encoding.word_bits, row_bits);
            if (slice.begin < slice.end)
                item |= slice_of_row(field, slice, row);
        }
        encoding.target[place] = item;
    }
}

extern "C" __global__ void list_rows(const RowListing listing)
{
    for (int64_t place = thread_in_grid(); place < listing.source.count; place += threads_in_grid())
        listing.rows[place] = row_of_item(item_at(listing.source, place), listing.source.row_bits);
}

extern "C" __global__ void count_candidates(const Narrowing narrowing)
{
    __shared__ uint32_t counts[SELECT_DIGITS];
    for (int digit = threadIdx.x; digit < SELECT_DIGITS; digit += GPU_BLOCK_THREADS)
        counts[digit] = 0;
    __syncthreads();
#pragma unroll 4
    for (int64_t place = thread_in_grid(); place < narrowing.source.count;
         place += threads_in_grid()) {
        Item item = narrowing.source.items[place];
        if (item >= narrowing.first && item <= narrowing.last)
            atomicAdd(&counts[(item - narrowing.first) >> narrowing.shift], 1U);
    }
    __syncthreads();
    for (int digit = threadIdx.x; digit < SELECT_DIGITS; digit += GPU_BLOCK_THREADS)
        if (counts[digit] > 0)
            atomicAdd(&narrowing.counts[digit], counts[digit]);
}

extern "C" __global__ void select_candidates(const Selecting selecting)
{
    int32_t count = selecting.source.count;
    for (int64_t place = thread_in_grid(); place - lane() < count; place += threads_in_grid()) {
        Item item = place < count ? selecting.source.items[place] : 0;
        bool chosen = place < count && item <= selecting.last;
        int64_t number = take_numbers(selecting.taken, chosen);
        if (chosen)
            selecting.target[number] = item;
    }
}
