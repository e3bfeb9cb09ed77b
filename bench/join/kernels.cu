/* A trial on a GPU. This is compiled after the text of table.h. */

#include "templates/cuda/scan.cuh"

extern "C" __global__ void make_keys(const TrialLaunch launch)
{
    const Trial &trial = launch.trial;
    for_each_item(trial.index.rows,
                  [&](int64_t row) { trial.keys[row] = key_numbered(trial.pattern, row); });
}

extern "C" __global__ void build(const TrialLaunch launch)
{
    for_each_item(launch.trial.index.rows,
                  [&](int64_t row) { insert_row(&launch.trial, (int32_t)row); });
}

static void add_to_balance(const TrialLaunch &launch, int32_t change)
{
    change = block_sums(change).all;
    if (threadIdx.x == 0)
        atomicAdd(launch.balance, change);
}

extern "C" __global__ void make_probes(const TrialLaunch launch)
{
    int32_t expected = 0;
    for_each_item(launch.trial.probe_count, [&](int64_t probe) {
        launch.trial.probes[probe] = probe_key(&launch.trial, probe);
        expected += probe_matches(&launch.trial, probe);
    });
    add_to_balance(launch, expected);
}

extern "C" __global__ void probe(const TrialLaunch launch)
{
    int32_t found = 0;
    for_each_item(launch.trial.probe_count, [&](int64_t number) {
        found += holds_key(&launch.trial, launch.trial.probes[number]);
    });
    add_to_balance(launch, -found);
}
