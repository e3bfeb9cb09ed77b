/* A merge sort, which compares the keys themselves and so takes them at any length.
 *
 * A thread makes a few consecutive items of a merge. It finds by bisection how
 * many of the items before them came from each run, and merges on from there. No
 * two items are equal, since their row numbers break ties. */

#include "templates/cuda/sort.cuh"

template <class T> static int compare(T left, T right)
{
    return (left > right) - (left < right);
}

static int compare_texts(Text left, Text right)
{
    int64_t limit = min(left.length, right.length);
    int64_t shared = shared_bytes(left.bytes, right.bytes, limit);
    return shared < limit ? compare((uint8_t)left.bytes[shared], (uint8_t)right.bytes[shared])
                          : compare(left.length, right.length);
}

static int compare_values(SortColumn column, int32_t left, int32_t right)
{
    const Text *texts = (const Text *)column.values;
    if (column.type == MACHINE_TEXT)
        return compare_texts(texts[left], texts[right]);
    return compare(integer_at(column.type, column.values, left),
                   integer_at(column.type, column.values, right));
}

static bool comes_before(const MergePass &pass, Item left, Item right)
{
    int row_bits = pass.source.row_bits;
    if ((left ^ right) >> row_bits)
        return left < right;
    for (int number = 0; number < pass.column_count; number++) {
        SortColumn column = pass.columns[number];
        int order =
            compare_values(column, row_of_item(left, row_bits), row_of_item(right, row_bits));
        if (order != 0)
            return (order < 0) != column.descending;
    }
    return left < right;
}

struct Run {
    const Item *items;
    int32_t count;
};

static Run run_at(const MergePass &pass, const Item *items, int64_t count, int64_t begin,
                  int64_t width)
{
    begin = min(begin, count);
    return {items + begin, (int32_t)min(min(count - begin, width), (int64_t)pass.wanted)};
}

/* How many of the first `merged` items of a merge come from the left run. */
static int32_t taken_from_left(const MergePass &pass, Run left, Run right, int32_t merged)
{
    int32_t low = max(merged - right.count, 0), high = min(merged, left.count);
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (comes_before(pass, left.items[middle], right.items[merged - middle - 1]))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Merges the pair of runs that covers `first`, and stores `length` items from there on. */
template <class Store>
static void merge_part(const MergePass &pass, const Item *items, int64_t count, int64_t width,
                       int64_t first, int length, Store store)
{
    int64_t begin = first & -(2 * width);
    Run left = run_at(pass, items, count, begin, width);
    Run right = run_at(pass, items, count, begin + width, width);
    int32_t merged = (int32_t)(first - begin);
    length = min(length, min(left.count + right.count, pass.wanted) - merged);
    if (length <= 0)
        return;
    int32_t in_left = taken_from_left(pass, left, right, merged), in_right = merged - in_left;
    for (int step = 0; step < length; step++) {
        bool from_left = in_right == right.count ||
                         (in_left < left.count &&
                          comes_before(pass, left.items[in_left], right.items[in_right]));
        store(first + step, from_left ? left.items[in_left++] : right.items[in_right++]);
    }
}

static void store_result(const MergePass &pass, int64_t place, Item item)
{
    if (pass.rows)
        pass.rows[place] = row_of_item(item, pass.source.row_bits);
    else
        pass.target[place] = item;
}

/* Takes a block for each tile. */
extern "C" __global__ void sort_tiles(const MergePass pass)
{
    __shared__ Item buffers[2][MERGE_TILE_ITEMS];
    int64_t begin = (int64_t)blockIdx.x * MERGE_TILE_ITEMS;
    int count = min((int)(pass.source.count - begin), int(MERGE_TILE_ITEMS)), side = 0;
    for (int place = threadIdx.x; place < count; place += GPU_BLOCK_THREADS)
        buffers[side][place] = item_at(pass.source, begin + place);
    __syncthreads();

    /* A short tile is spread over all the threads, as each comparison waits for memory. */
    int share = 1;
    while (share * GPU_BLOCK_THREADS < count)
        share *= 2;
    for (int width = 1; width < count; width *= 2, side ^= 1) {
        int length = min(share, 2 * width);
        for (int first = (int)threadIdx.x * length; first < count;
             first += GPU_BLOCK_THREADS * length)
            merge_part(pass, buffers[side], count, width, first, length,
                       [&](int64_t place, Item item) { buffers[side ^ 1][place] = item; });
        __syncthreads();
    }
    for (int place = threadIdx.x; place < min(count, pass.wanted); place += GPU_BLOCK_THREADS)
        store_result(pass, begin + place, buffers[side][place]);
}

extern "C" __global__ void merge_runs(const MergePass pass)
{
    for (int64_t first = thread_in_grid() * MERGE_THREAD_ITEMS; first < pass.source.count;
         first += threads_in_grid() * MERGE_THREAD_ITEMS)
        merge_part(pass, pass.source.items, pass.source.count, pass.width, first,
                   MERGE_THREAD_ITEMS,
                   [&](int64_t place, Item item) { store_result(pass, place, item); });
}
