/* Opens the libraries behind the peers on the GPU, and checks their calls. */
#include "bench.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

void bench_check(int status, const char *call)
{
    if (status != 0)
        bench_fail("%s failed with status %d", call, status);
}

bool bench_load(const char *soname, const bench_symbol *symbols)
{
    char in_toolkit[PATH_MAX];
    snprintf(in_toolkit, sizeof in_toolkit, "%s/%s", CUDA_LIBRARY_DIR, soname);
    void *library = dlopen(soname, RTLD_LAZY | RTLD_GLOBAL);
    if (library == NULL && (library = dlopen(in_toolkit, RTLD_LAZY | RTLD_GLOBAL)) == NULL)
        return false;
    for (; symbols->name != NULL; symbols++) {
        const void *address = dlsym(library, symbols->name);
        if (address == NULL)
            bench_fail("%s", dlerror());
        memcpy(symbols->pointer, &address, sizeof address);
    }
    return true;
}
