/* GPU memory that a node's processes share, through CUDA IPC. */
#include "backend/share.h"

#include "backend/cuda/gpu.h"
#include "base/size.h"

#include <string.h>

/* The driver exports whole pages, which a smaller block would share with the program's own data. */
enum { PAGE_BYTES = 2 << 20 };

static void destroy(ryi_device *device, void *block, size_t bytes)
{
    (void)device, (void)bytes;
    ryi_driver.cuMemFree(ryi_device_address(block));
}

static ry_status create(ryi_device *device, size_t bytes, void **block, ryi_share_name *name)
{
    void *made;
    CUipcMemHandle handle;
    _Static_assert(sizeof handle == sizeof *name, "a block's name is the driver's handle");
    const size_t rounded = (size_t)ryi_ceil_div((int64_t)bytes, PAGE_BYTES) * PAGE_BYTES;
    RYI_TRY(ryi_cuda_memory.alloc(device, RYI_MEMORY_DEVICE, rounded, &made));
    const ry_status status = RYI_CU(cuIpcGetMemHandle, &handle, ryi_device_address(made));
    if (status != RY_OK) {
        destroy(device, made, bytes);
        return status;
    }
    memcpy(name, &handle, sizeof handle);
    *block = made;
    return RY_OK;
}

static void withdraw(const ryi_share_name *name)
{
    (void)name;
}

static ry_status attach(ryi_device *device, const ryi_share_name *name, size_t bytes, void **block)
{
    (void)device, (void)bytes;
    CUipcMemHandle handle;
    CUdeviceptr address;
    memcpy(&handle, name, sizeof handle);
    RYI_TRY(RYI_CU(cuIpcOpenMemHandle, &address, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    *block = ryi_device_pointer(address);
    return RY_OK;
}

static void detach(void *block, size_t bytes)
{
    (void)bytes;
    ryi_driver.cuIpcCloseMemHandle(ryi_device_address(block));
}

const ryi_share_ops ryi_cuda_share = {.title = "CUDA IPC",
                                      .create = create,
                                      .withdraw = withdraw,
                                      .destroy = destroy,
                                      .attach = attach,
                                      .detach = detach};
