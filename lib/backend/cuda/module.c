/* Kernels loaded on a GPU. */
#include "backend/cuda/module.h"

#include "base/size.h"

#include <stdlib.h>

typedef struct ryi_module {
    struct ryi_module *next;
    ryi_key key;
    CUmodule handle;
} ryi_module;

static ry_status load(ryi_cuda *cuda, const ryi_source *source, CUmodule *handle)
{
    void *image;
    RYI_TRY(ryi_compile(cuda->common.options, source, cuda->architecture, cuda->driver_version, &image));
    const ry_status status = RYI_CU(cuModuleLoadData, handle, image);
    free(image);
    return status;
}

static ry_status find_or_load(ryi_cuda *cuda, const ryi_source *source, CUmodule *handle)
{
    const ryi_key key = ryi_source_key(source);
    ryi_module **link = &cuda->modules;
    while (*link != NULL && ((*link)->key.low != key.low || (*link)->key.high != key.high))
        link = &(*link)->next;
    ryi_module *module = *link;
    if (module != NULL) {
        *link = module->next;
    } else {
        RYI_NEW(module, 1);
        const ry_status status = load(cuda, source, &module->handle);
        if (status != RY_OK) {
            free(module);
            return status;
        }
        module->key = key;
    }
    /* The latest goes first, as some are looked up at every launch. */
    module->next = cuda->modules;
    cuda->modules = module;
    *handle = module->handle;
    return RY_OK;
}

ry_status ryi_kernel_get(ryi_cuda *cuda, const ryi_source *source, const char *name, CUfunction *kernel)
{
    CUmodule handle = NULL;
    pthread_mutex_lock(&cuda->lock);
    const ry_status status = find_or_load(cuda, source, &handle);
    pthread_mutex_unlock(&cuda->lock);
    return status == RY_OK ? RYI_CU(cuModuleGetFunction, kernel, handle, name) : status;
}

ry_status ryi_kernel_launch(CUfunction kernel, unsigned blocks, unsigned threads, const void *argument,
                            ry_stream stream)
{
    void *arguments[] = {(void *)argument};
    return RYI_CU(cuLaunchKernel, kernel, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, NULL);
}

void ryi_modules_unload(ryi_cuda *cuda)
{
    while (cuda->modules != NULL) {
        ryi_module *module = cuda->modules;
        cuda->modules = module->next;
        ryi_driver.cuModuleUnload(module->handle);
        free(module);
    }
}
