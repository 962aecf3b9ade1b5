/* Opens NVIDIA's libraries by soname on first use. They stay loaded for the life of the process. */
#include "backend/cuda/loader.h"

#include "base/error.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void *open_installed(const char *soname)
{
    void *handle = dlopen(soname, RTLD_LAZY);
    if (handle != NULL)
        return handle;
    ryi_error_set("%s", dlerror());
    /* Toolkits are often off the search path. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", CUDA_LIBRARY_DIR, soname);
    return dlopen(path, RTLD_LAZY);
}

static void *open_best(const ryi_library *library, int driver_version)
{
    void *handle = dlopen(library->soname_13, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == NULL)
        handle = dlopen(library->soname_12, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == NULL && driver_version >= 13000)
        handle = open_installed(library->soname_13);
    return handle != NULL ? handle : open_installed(library->soname_12);
}

static ry_status load(ryi_library *library, int driver_version)
{
    void *handle = open_best(library, driver_version);
    if (handle == NULL)
        return RYI_FAIL(
            RY_ERR_UNSUPPORTED, "cannot load %s (%s); install it or add its directory to LD_LIBRARY_PATH",
            driver_version >= 13000 ? library->soname_13 : library->soname_12, ry_error_message());
    for (size_t i = 0; library->names[i] != NULL; i++) {
        void *symbol = dlsym(handle, library->names[i]);
        if (symbol == NULL)
            return RYI_FAIL(RY_ERR_LIBRARY, "%s; Rankyard needs CUDA 12 or newer, and NCCL 2.22 or newer",
                            dlerror());
        memcpy((void **)library->pointers + i, &symbol, sizeof symbol);
    }
    atomic_store(&library->loaded, true);
    return RY_OK;
}

ry_status ryi_library_load(ryi_library *library, int driver_version)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (atomic_load(&library->loaded))
        return RY_OK;
    pthread_mutex_lock(&lock);
    const ry_status status = atomic_load(&library->loaded) ? RY_OK : load(library, driver_version);
    pthread_mutex_unlock(&lock);
    return status;
}
