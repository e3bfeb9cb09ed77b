/* A trial on one thread, a key at a time. */

#include "bench/join/trial.h"
#include "support/arena.h"
#include "support/clock.h"

#include <string.h>

static Quality build(const Trial *trial)
{
    int64_t searched = 0;
    int longest = 0;
    memset(trial->words, 0, trial_table_bytes(trial));
    for (int32_t row = 0; row < trial->index.rows && longest <= LONGEST_SEARCH; row++) {
        int length = insert_row(trial, row);
        searched += length;
        longest = MAX(longest, length);
    }
    return (Quality){(double)searched / trial->index.rows, longest, 0};
}

static double false_positives(const Trial *trial)
{
    uint64_t rows = (uint64_t)trial->index.rows, passed = 0;
    for (uint64_t number = rows; number < 2 * rows; number++)
        passed += passes_filter(trial, trial_hash(trial, key_numbered(trial->pattern, number)));
    return (double)passed / (double)rows;
}

static bool time_probes(const Trial *trial, double *best, Error *error)
{
    int64_t expected = 0;
    for (int64_t probe = 0; probe < trial->probe_count; probe++) {
        trial->probes[probe] = probe_key(trial, probe);
        expected += probe_matches(trial, probe);
    }
    for (int run = 0; run < TIMED_RUNS; run++) {
        double start = clock_seconds();
        int64_t found = 0;
        for (int64_t probe = 0; probe < trial->probe_count; probe++)
            found += holds_key(trial, trial->probes[probe]);
        keep_best_time(best, clock_seconds() - start, trial->probe_count);
        if (found != expected)
            return error_set(error, ERROR_INTERNAL, NO_SPAN, "the CPU found the wrong matches");
    }
    return true;
}

static bool run_trial(Trial *trial, Quality *quality, Times *times, Error *error)
{
    for (int32_t row = 0; row < trial->index.rows; row++)
        trial->keys[row] = key_numbered(trial->pattern, (uint64_t)row);
    for (int run = 0; run < TIMED_RUNS; run++) {
        double start = clock_seconds();
        *quality = build(trial);
        keep_best_time(&times->build, clock_seconds() - start, trial->index.rows);
        if (quality->longest_search > LONGEST_SEARCH)
            return true;
    }
    quality->false_positives = false_positives(trial);
    for (int rate = 0; rate < RATE_COUNT; rate++) {
        trial->match_percent = match_percents[rate];
        if (!time_probes(trial, &times->probe[rate], error))
            return false;
    }
    return true;
}

bool try_on_cpu(Trial trial, MemoryPool *memory, Quality *quality, Times *times, Error *error)
{
    trial.words = memory_allocate(memory, trial_table_bytes(&trial));
    trial.keys = memory_allocate(memory, (size_t)trial.index.rows * sizeof *trial.keys);
    trial.probes = memory_allocate(memory, (size_t)trial.probe_count * sizeof *trial.probes);
    bool succeeded = trial.words && trial.keys && trial.probes
                         ? run_trial(&trial, quality, times, error)
                         : memory_error(memory, error, "joining");
    memory_free(memory, trial.probes);
    memory_free(memory, trial.keys);
    memory_free(memory, trial.words);
    return succeeded;
}
