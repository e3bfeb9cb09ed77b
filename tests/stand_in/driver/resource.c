/* The lists of what contexts own, against which handles are checked and leaks are found. */

#include "tests/stand_in/driver/driver.h"

#include <stdlib.h>

static Resource *resources[RESOURCE_KINDS];

void *resource_create(ResourceKind kind, size_t bytes, Resource header)
{
    Resource *resource = allocate(bytes);
    *resource = header;
    resource->next = resources[kind];
    resources[kind] = resource;
    return resource;
}

void resource_delete(ResourceKind kind, void *resource)
{
    Resource **link = &resources[kind];
    while (*link != resource)
        link = &(*link)->next;
    *link = (*link)->next;
    free(resource);
}

void *resource_first(ResourceKind kind)
{
    return resources[kind];
}

CUresult resource_check(ResourceKind kind, const void *handle, const Context *owner)
{
    const Resource *resource = resources[kind];
    while (resource && resource != handle)
        resource = resource->next;
    if (!resource)
        return complain(CUDA_ERROR_INVALID_HANDLE, "%p is not a live handle", handle);
    if (owner && resource->owner != owner)
        return complain(CUDA_ERROR_INVALID_HANDLE, "%s of device %d is used with device %d",
                        resource->noun, resource->owner->ordinal, owner->ordinal);
    return CUDA_SUCCESS;
}

static Resource *first_owned(ResourceKind kind, const Context *owner)
{
    Resource *resource = resources[kind];
    while (resource && resource->owner != owner)
        resource = resource->next;
    return resource;
}

int resource_sweep(const Context *owner, bool report)
{
    /* A module takes its functions and its constants with it. */
    static const ResourceKind order[] = {RESOURCE_STREAM, RESOURCE_EVENT, RESOURCE_MODULE,
                                         RESOURCE_REGION};
    int count = 0;
    for (size_t index = 0; index < sizeof order / sizeof *order; index++)
        for (Resource *resource; (resource = first_owned(order[index], owner)); count++) {
            if (report)
                complain(CUDA_SUCCESS, "%s of device %d is leaked", resource->noun, owner->ordinal);
            resource->destroy(resource);
        }
    return count;
}
