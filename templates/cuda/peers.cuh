/* Peers are the lanes of a warp whose rows are in the same group. They combine their
 * values first, so that a run or a hot key costs one atomic. */
#pragma once

#include "templates/cuda/map.cuh"
#include "templates/cuda/warp.cuh"

/* The live lanes that have this lane's number, of 32 or 64 bits. */
template <class Number> unsigned find_peers(bool live, Number number)
{
    unsigned peers = __match_any_sync(ALL_LANES, number) & __ballot_sync(ALL_LANES, live);
    return live ? peers : 0;
}

inline int first_of(unsigned lanes)
{
    return __ffs(lanes) - 1;
}

/* Live lanes that have this lane's keys. One whose hash merely collides goes alone. */
template <class... Keys> unsigned find_peers_by_keys(bool live, uint64_t hash, Keys... keys)
{
    unsigned peers = find_peers(live, (uint32_t)hash);
    bool follows = peers & lanes_below();
    if (!any_lane(follows))
        return peers;
    auto differs = [&](auto key) {
        auto leading = from_lane(key, first_of(peers));
        return follows && !equals_key(&leading, key);
    };
    bool is_alone = false;
    ((is_alone |= differs(keys)), ...);
    unsigned loners = __ballot_sync(ALL_LANES, is_alone);
    return is_alone ? 1U << lane() : peers & ~loners;
}

/* Gives the first of the peers their total, and the others the identity. In each
 * round, every other lane that is left takes over the value of the next. */
template <class T> T total_of_peers(Reduction reduction, unsigned peers, T value, bool counts)
{
    value = peers && counts ? value : identity_of<T>(reduction);
    int rank = __popc(peers & lanes_below());
    bool leads = rank == 0;
    for (unsigned above = peers & ~lanes_below() << 1; any_lane(above); rank /= 2) {
        T next = from_lane(value, first_of(above));
        if (above)
            value = combined(reduction, value, next);
        above &= __ballot_sync(ALL_LANES, rank % 2 == 0);
    }
    return leads ? value : identity_of<T>(reduction);
}
