/* Device memory, pinned memory and the stream-ordered pool. */
#include "backend/cuda/gpu.h"
#include "base/size.h"

static ry_status allocate(ryi_device *device, ryi_memory_kind kind, size_t bytes, void **pointer)
{
    (void)device;
    CUdeviceptr address = 0;
    const ry_status status =
        kind == RYI_MEMORY_PINNED
            ? RYI_CU(cuMemHostAlloc, pointer, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)
            : RYI_CU(cuMemAlloc, &address, bytes);
    if (status != RY_OK)
        return RYI_FAIL(status, "cannot allocate %zu bytes: %s", bytes, ry_error_message());
    if (kind != RYI_MEMORY_PINNED)
        *pointer = ryi_device_pointer(address);
    return RY_OK;
}

static ry_status release(ryi_device *device, ryi_memory_kind kind, void *pointer)
{
    (void)device;
    return kind == RYI_MEMORY_PINNED ? RYI_CU(cuMemFreeHost, pointer)
                                     : RYI_CU(cuMemFree, ryi_device_address(pointer));
}

static ry_status locate(ryi_device *device, const void *pointer, const char *argument, ryi_memory_kind *kind)
{
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0, managed = 0;
    int number = 0;
    void *answers[] = {&type, &managed, &number};
    RYI_TRY(RYI_CU(cuPointerGetAttributes, RYI_COUNT(asked), asked, answers, ryi_device_address(pointer)));
    const int ours = ryi_cuda_of(device)->number;
    RYI_REQUIRE(type != CU_MEMORYTYPE_DEVICE || managed || number == ours,
                "%s is on GPU %d, but this rank is bound to GPU %d; allocate it after runtime_init", argument,
                number, ours);
    *kind = type == CU_MEMORYTYPE_DEVICE || managed ? RYI_MEMORY_DEVICE
            : type == CU_MEMORYTYPE_HOST            ? RYI_MEMORY_PINNED
                                                    : RYI_MEMORY_HOST;
    return RY_OK;
}

static ry_status copy(ryi_device *device, void *to, const void *from, size_t bytes, ry_stream stream)
{
    (void)device;
    return RYI_CU(cuMemcpyAsync, ryi_device_address(to), ryi_device_address(from), bytes, stream);
}

static ry_status create_pool(ryi_cuda *cuda)
{
    const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = cuda->number}};
    cuuint64_t keep = UINT64_MAX;
    RYI_TRY(RYI_CU(cuMemPoolCreate, &cuda->pool, &properties));
    return RYI_CU(cuMemPoolSetAttribute, cuda->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep);
}

static ry_status pool_alloc(ryi_device *device, size_t bytes, ry_stream stream, void **pointer)
{
    ryi_cuda *cuda = ryi_cuda_of(device);
    pthread_mutex_lock(&cuda->lock);
    const ry_status status = cuda->pool == NULL ? create_pool(cuda) : RY_OK;
    pthread_mutex_unlock(&cuda->lock);
    RYI_TRY(status);
    CUdeviceptr address;
    RYI_TRY(RYI_CU(cuMemAllocFromPoolAsync, &address, bytes, cuda->pool, stream));
    *pointer = ryi_device_pointer(address);
    return RY_OK;
}

static ry_status pool_free(ryi_device *device, void *pointer, size_t bytes, ry_stream stream)
{
    (void)device, (void)bytes;
    return RYI_CU(cuMemFreeAsync, ryi_device_address(pointer), stream);
}

const ryi_memory_ops ryi_cuda_memory = {
    .alloc = allocate,
    .free = release,
    .locate = locate,
    .copy = copy,
    .pool_alloc = pool_alloc,
    .pool_free = pool_free,
};
