/* Copies and fills. Each side is checked when the copy is issued, and again when it runs. */

#include "tests/stand_in/driver/driver.h"

#include <string.h>

typedef struct {
    char *address;
    /* Whose memory it is. Null for pageable host memory, which is used without checks. */
    const Context *context;
    bool on_host;
} Side;

typedef struct {
    Work work;
    Side target, source; /* a fill has no source address */
    size_t bytes;
    unsigned char byte;
    char staged[];
} Copy;

static const char *side_fault(Side side, size_t bytes, bool writes)
{
    if (!side.context)
        return NULL;
    if (!side.on_host)
        return access_fault(side.context, side.address, bytes, writes);
    const Region *region = region_at(side.address);
    if (!region)
        return "it is no longer pinned";
    if (region->kind != REGION_PINNED && region->kind != REGION_REGISTERED)
        return "it is not host memory";
    if (!region_covers(region, side.address, bytes))
        return "only part of it is pinned";
    return writes && region->read_only ? "it is read-only" : NULL;
}

static CUresult check_side(Side side, size_t bytes, bool writes, CUresult failure)
{
    const char *fault = side_fault(side, bytes, writes);
    if (!fault)
        return CUDA_SUCCESS;
    return complain(failure, "a copy cannot %s %zu bytes at %p: %s", writes ? "write" : "read",
                    bytes, (void *)side.address, fault);
}

static CUresult open_side(Side side, size_t bytes, bool writes)
{
    TRY(check_side(side, bytes, writes, CUDA_ERROR_ILLEGAL_ADDRESS));
    if (side.context)
        region_open(region_at(side.address), side.address, bytes);
    return CUDA_SUCCESS;
}

static CUresult run_copy(Work *work, Context *context)
{
    const Copy *copy = (const Copy *)work;
    TRY(context->fault);
    TRY(open_side(copy->source, copy->bytes, false));
    TRY(open_side(copy->target, copy->bytes, true));
    if (copy->source.address)
        memcpy(copy->target.address, copy->source.address, copy->bytes);
    else
        memset(copy->target.address, copy->byte, copy->bytes);
    return CUDA_SUCCESS;
}

static bool is_pageable(Side side)
{
    return side.on_host && !side.context;
}

static CUresult check_copy(const Copy *copy)
{
    TRY(check_side(copy->source, copy->bytes, false, CUDA_ERROR_INVALID_VALUE));
    TRY(check_side(copy->target, copy->bytes, true, CUDA_ERROR_INVALID_VALUE));
    uintptr_t distance = (uintptr_t)copy->target.address - (uintptr_t)copy->source.address;
    if (distance < copy->bytes || -distance < copy->bytes)
        return complain(CUDA_ERROR_INVALID_VALUE, "the two sides of a copy overlap");
    return CUDA_SUCCESS;
}

/* Pageable memory is done with when the call returns: a source is staged, a target awaited. */
static CUresult issue(Context *context, Stream *stream, const Copy *wanted)
{
    TRY(stream_resolve(&stream, context));
    if (wanted->bytes == 0)
        return CUDA_SUCCESS;
    TRY(check_copy(wanted));
    bool stages = is_pageable(wanted->source);
    Copy *copy = allocate(sizeof *copy + (stages ? wanted->bytes : 0));
    *copy = *wanted;
    copy->work.run = run_copy;
    if (stages)
        copy->source.address = memcpy(copy->staged, wanted->source.address, wanted->bytes);
    stream_add(stream, &copy->work);
    return is_pageable(wanted->target) ? stream_finish(stream) : CUDA_SUCCESS;
}

static CUresult issue_copy(Context *context, Stream *stream, Side target, Side source, size_t bytes)
{
    return issue(context, stream, &(Copy){.target = target, .source = source, .bytes = bytes});
}

static Side on_device(CUdeviceptr address, const Context *context)
{
    return (Side){pointer_to(address), context, false};
}

static Side on_host(const void *address, const Context *context)
{
    return (Side){(char *)address, !address || region_at(address) ? context : NULL, true};
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr target, const void *source, size_t bytes, CUstream stream)
{
    ENTER(context);
    return issue_copy(context, stream, on_device(target, context), on_host(source, context), bytes);
}

CUresult cuMemcpyDtoHAsync_v2(void *target, CUdeviceptr source, size_t bytes, CUstream stream)
{
    ENTER(context);
    return issue_copy(context, stream, on_host(target, context), on_device(source, context), bytes);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream)
{
    ENTER(context);
    return issue_copy(context, stream, on_device(target, context), on_device(source, context),
                      bytes);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr target, CUcontext target_context, CUdeviceptr source,
                           CUcontext source_context, size_t bytes, CUstream stream)
{
    ENTER(context);
    if (!target_context || !source_context)
        return complain(CUDA_ERROR_INVALID_CONTEXT, "a peer copy lacks a context");
    if (target_context != source_context && !(target_context->peers >> source_context->ordinal & 1))
        return complain(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED,
                        "a peer copy would pass through the host");
    return issue_copy(context, stream, on_device(target, target_context),
                      on_device(source, source_context), bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char byte, size_t bytes, CUstream stream)
{
    ENTER(context);
    Copy fill = {.target = on_device(target, context), .bytes = bytes, .byte = byte};
    return issue(context, stream, &fill);
}
