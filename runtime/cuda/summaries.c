#include "runtime/cuda/summaries.h"

#include "templates/cuda/summaries.h"

#define KERNELS "templates/cuda/summaries.cu"

/* Both kernels must cut the rows into the same segments. */
static void add_up(Site *site, Totalling totalling, MachineType type)
{
    Device *device = site->device;
    bool wide = type == MACHINE_I128;
    GpuFunction *sum = device_library_function(device, KERNELS,
                                               wide ? "sum_wide_segments" : "sum_narrow_segments");
    GpuFunction *fill =
        device_library_function(device, KERNELS, wide ? "fill_wide_totals" : "fill_narrow_totals");
    int64_t blocks = device_grid(device, fill, totalling.rows / SCAN_THREAD_VALUES + 1);
    site_check(site);
    TotalsJob job = {totalling, site_allocate(site, blocks, machine_size(type))};
    if (blocks > 1)
        device_launch(device, sum, blocks, &job);
    device_launch(device, fill, blocks, &job);
    site_check(site);
    site_free(site, job.segments);
}

static Rows build_totals(Site *site, const ProgramState *state, Array key, int64_t rows)
{
    Rows totals = rows_describe(site, state, rows + 1);
    MachineType type = totals.fields[0].type;
    Totalling job = {key.data, key.type, rows,
                     .totals = site_allocate(site, rows + 1, machine_size(type))};
    totals.fields[0].data = job.totals;
    add_up(site, job, type);
    if (key.type != MACHINE_TEXT)
        return totals;
    int64_t bytes;
    site_download(site, &bytes, (const int64_t *)job.totals + rows, sizeof bytes);
    totals.fields[1].data = job.bytes = site_allocate(site, bytes, 1);
    if (rows > 0)
        site_launch(site, KERNELS, "place_texts", rows, &job);
    return totals;
}

/* One block holds the tree's text, the tree and its nodes. */
static Rows build_tree(Site *site, const ProgramState *state, const Array *keys, int64_t rows)
{
    struct Head {
        _Alignas(Int128) Text text;
        Tree tree;
    } head = {.tree = tree_over(state, keys, rows)};
    struct Head *block =
        site_allocate(site, 1, sizeof head + (size_t)tree_lay_out(&head.tree, NULL));
    tree_lay_out(&head.tree, (char *)(block + 1));
    head.text = (Text){(const char *)&block->tree, sizeof head.tree};
    device_upload(site->device, block, &head, sizeof head);
    site_check(site);
    for (LevelJob job = {head.tree, 0}; tree_level_items(&job.tree, job.level) > 0; job.level++)
        site_launch(site, KERNELS, "fill_level", tree_level_blocks(&job.tree, job.level), &job);

    Rows tree = rows_describe(site, state, 1);
    tree.fields[0].data = block;
    return tree;
}

Rows summary_build(Site *site, const ProgramState *state, const Array *keys, int64_t rows)
{
    return state->kind == STATE_TOTALS ? build_totals(site, state, keys[0], rows)
                                       : build_tree(site, state, keys, rows);
}
