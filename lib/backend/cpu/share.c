/* Host memory that a node's processes share. Not an MPI window, which all ranks must free together. */
#include "backend/share.h"

#include "backend/cpu/cpu.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

static ry_status refused(const char *call, int code)
{
    return RYI_FAIL(RY_ERR_MEMORY, "%s failed on shared memory: %s", call, strerror(code));
}

/* A page that cannot be had later raises SIGBUS, and passing the limit on files raises SIGXFSZ. */
static ry_status back_with_memory(int file, size_t bytes)
{
    struct statvfs space;
    struct rlimit limit;
    if (fstatvfs(file, &space) == 0 && space.f_blocks != 0 && space.f_bavail * space.f_frsize < bytes)
        return RYI_FAIL(RY_ERR_MEMORY, "/dev/shm has %zu bytes free, and %zu are needed",
                        (size_t)(space.f_bavail * space.f_frsize), bytes);
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
        return RYI_FAIL(RY_ERR_MEMORY, "ulimit -f allows %zu bytes of shared memory, and %zu are needed",
                        (size_t)limit.rlim_cur, bytes);
    const int code = posix_fallocate(file, 0, (off_t)bytes);
    return code == 0 ? RY_OK : refused("posix_fallocate", code);
}

static ry_status map(int file, size_t bytes, ryi_block *block)
{
    void *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED)
        return refused("mmap", errno);
    *block = (ryi_block){.start = mapped, .bytes = bytes};
    return RY_OK;
}

static void withdraw(const ryi_share_name *name)
{
    shm_unlink(name->file);
}

static ry_status create(size_t bytes, ryi_block *block, ryi_share_name *name)
{
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return refused("getrandom", errno);
    snprintf(name->file, sizeof name->file, "/rankyard-%016" PRIx64, unique);
    const int file = shm_open(name->file, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (file < 0)
        return refused("shm_open", errno);
    ry_status status = back_with_memory(file, bytes);
    if (status == RY_OK)
        status = map(file, bytes, block);
    close(file);
    if (status != RY_OK)
        withdraw(name);
    return status;
}

static ry_status attach(const ryi_share_name *name, size_t bytes, ryi_block *block)
{
    const int file = shm_open(name->file, O_RDWR, 0);
    if (file < 0)
        return refused("shm_open", errno);
    const ry_status status = map(file, bytes, block);
    close(file);
    return status;
}

static void unmap(const ryi_block *block)
{
    munmap(block->start, block->bytes);
}

const ryi_share_ops ryi_cpu_share = {"shared memory", create, withdraw, unmap, attach, unmap};
