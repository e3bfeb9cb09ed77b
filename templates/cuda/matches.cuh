/* Shares out the matches of a warp's 32 probing rows evenly among its lanes, so
 * that a key with a million duplicates keeps all of them busy. Each round gives a
 * lane one match, and the lane whose row it belongs to: its owner. */
#pragma once

#include "templates/cuda/probe.cuh"
#include "templates/cuda/warp.cuh"

class SharedMatches
{
    int32_t first; /* the position of this lane's first match, or -1 for its padding */
    int64_t end;   /* how many matches this lane and those below it have */
    int64_t count, total, given = 0;
    int owner = 0;
    bool spread; /* some row has several, so lanes cannot just keep their own */

  public:
    /* With `pad`, a row without a match gets one, which is -1. */
    SharedMatches(Matches own, bool pad)
        : first(own.next < own.end ? own.next : -1),
          count(own.next < own.end ? own.end - own.next : pad)
    {
        spread = any_lane(count > 1);
        end = spread ? running_total(count) : 0;
        total = spread ? from_lane(end, GPU_WARP_LANES - 1) : any_lane(count > 0);
    }

    bool next(const Index &index, int32_t &match, bool &live)
    {
        if (given >= total)
            return false;
        int64_t position = first, number = given + lane();
        given += GPU_WARP_LANES;
        live = spread ? number < total : count > 0;
        if (spread) {
            owner = 0;
            for (int step = GPU_WARP_LANES / 2; step > 0; step /= 2)
                owner += from_lane(end, owner + step - 1) <= number ? step : 0;
            position = from_lane(first - (end - count), owner) + number;
        }
        match = live && position >= 0 ? index_row(index, (int32_t)position) : -1;
        return true;
    }

    template <class T> T from_owner(T value) const
    {
        return spread ? from_lane(value, owner) : value;
    }
};

/* The rows in [begin, end) that an index without keys has. */
inline Matches index_run(const Index &index, int64_t begin, int64_t end)
{
    begin = max(begin, (int64_t)0);
    end = min(end, (int64_t)index.rows);
    return begin < end ? Matches{(int32_t)begin, (int32_t)end} : Matches{};
}

/* For an index that has at most one. */
inline int32_t only_match(const Index &index, Matches matches)
{
    return matches.next < matches.end ? index_row(index, matches.next) : -1;
}
