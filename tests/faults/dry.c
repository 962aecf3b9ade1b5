/*
 * Lets every GPU path run to its end on the test double of the driver, which lacks most calls. Memory and
 * copies are real. Every other call succeeds and does nothing, so results mean nothing.
 */
#include "backend/cuda/driver.h"
#include "backend/cuda/kernels/reduce_launch.h"
#include "tests/faults/gpu.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__real_calloc(size_t count, size_t bytes);
void __real_free(void *memory);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum {
    MOST_BLOCKS = 256,
    NO_DRIVERS_VERSION = CUDA_VERSION / 1000 * 1000 + 999 /* Keeps the empty kernels apart in the cache. */
};

static struct block {
    char *start;
    size_t bytes;
    CUmemorytype type;
} blocks[MOST_BLOCKS];

static uint64_t *mailbox;

static int succeed(void)
{
    return 0;
}

static int make_handle(word *handle)
{
    static word made = 0x1000;
    *handle = made++;
    return 0;
}

static int make_int_handle(int *handle)
{
    word made;
    make_handle(&made);
    *handle = (int)made;
    return 0;
}

static int give_eight(int *answer)
{
    *answer = 8;
    return 0;
}

static int give_version(int *version)
{
    *version = NO_DRIVERS_VERSION;
    return 0;
}

static int give_nccl_version(int *version)
{
    *version = 22200;
    return 0;
}

static int give_size(const void *program, size_t *bytes)
{
    (void)program;
    *bytes = 8;
    return 0;
}

static int give_attribute(int *value, CUdevice_attribute name)
{
    *value = name == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR            ? 9
             : name == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT              ? 100
             : name == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK             ? 1024
             : name == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN ? 227 << 10
             : name == CU_DEVICE_ATTRIBUTE_WARP_SIZE                         ? 32
                                                                             : 0;
    return 0;
}

static int give_time(float *milliseconds)
{
    *milliseconds = 1;
    return 0;
}

static int allocate(void **memory, size_t bytes, CUmemorytype type)
{
    struct block *block = blocks;
    while (block->start != NULL)
        if (++block == blocks + MOST_BLOCKS)
            abort();
    *block = (struct block){*memory = __real_calloc(1, bytes), bytes, type};
    return 0;
}

static int allocate_device(void **memory, size_t bytes)
{
    return allocate(memory, bytes, CU_MEMORYTYPE_DEVICE);
}

static int allocate_pinned(void **memory, size_t bytes)
{
    return allocate(memory, bytes, CU_MEMORYTYPE_HOST);
}

static struct block *block_at(const char *pointer)
{
    for (struct block *block = blocks; block < blocks + MOST_BLOCKS; block++)
        if (block->start != NULL && (uintptr_t)pointer - (uintptr_t)block->start < block->bytes)
            return block;
    return NULL;
}

static int release(char *memory)
{
    struct block *block = block_at(memory);
    if (memory != NULL && (block == NULL || block->start != memory))
        abort();
    if (block != NULL)
        block->start = NULL;
    __real_free(memory);
    return 0;
}

static int locate(unsigned count, const CUpointer_attribute *asked, void **answers, const char *pointer)
{
    const struct block *block = block_at(pointer);
    for (unsigned i = 0; i < count; i++)
        if (asked[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && block != NULL)
            *(unsigned *)answers[i] = block->type;
    return 0;
}

static int export_block(CUipcMemHandle *handle, const char *memory)
{
    memcpy(handle, &block_at(memory)->bytes, sizeof(size_t));
    return 0;
}

static int import_block(void **memory, CUipcMemHandle handle)
{
    size_t bytes;
    memcpy(&bytes, &handle, sizeof bytes);
    return allocate_device(memory, bytes);
}

static int copy(void *to, const void *from, size_t bytes)
{
    memmove(to, from, bytes);
    return 0;
}

static int copy_rows(const CUDA_MEMCPY2D *rows)
{
    for (size_t row = 0; row < rows->Height; row++)
        copy(ryi_device_pointer(rows->dstDevice + row * rows->dstPitch),
             ryi_device_pointer(rows->srcDevice + row * rows->srcPitch), rows->WidthInBytes);
    return 0;
}

static int find_kernel(const char **kernel, const void *module, const char *name)
{
    (void)module;
    *kernel = strcmp(name, "reduce") == 0 ? "reduce" : "";
    return 0;
}

static int launch(const char *kernel, word x, word y, word z, word i, word j, word k, word shared,
                  word stream, const ryi_reduce_launch **arguments)
{
    (void)x, (void)y, (void)z, (void)i, (void)j, (void)k, (void)shared, (void)stream;
    if (strcmp(kernel, "reduce") == 0)
        mailbox = (uint64_t *)arguments[0]->out;
    return 0;
}

/* A reduction's mail, which is empty, comes only when its stream is asked after. */
static int query(void)
{
    *mailbox = 1;
    return 0;
}

static int never_capturing(const void *stream, CUstreamCaptureStatus *status)
{
    (void)stream;
    *status = CU_STREAM_CAPTURE_STATUS_NONE;
    return 0;
}

static int exchange_mode(CUstreamCaptureMode *mode)
{
    static _Thread_local CUstreamCaptureMode current;
    const CUstreamCaptureMode former = current;
    current = *mode;
    *mode = former;
    return 0;
}

static int add_node(word node, word graph, word after, word edges, word count, CUgraphNodeParams *params)
{
    (void)node, (void)graph, (void)after, (void)edges, (void)count;
#if CUDA_VERSION >= 12040
    static CUgraph body;
    params->conditional.phGraph_out = &body;
#endif
    return params == NULL;
}

static int plan_transform(word plan, word rank, word n, word in, word in_step, word in_gap, word out,
                          word out_step, word out_gap, word type, word batch, size_t *work_bytes)
{
    (void)plan, (void)rank, (void)n, (void)in, (void)in_step, (void)in_gap;
    (void)out, (void)out_step, (void)out_gap, (void)type, (void)batch;
    *work_bytes = 256;
    return 0;
}

static const char *give_words(void)
{
    return "no words";
}

#define ANSWER(prefix, function)           \
    {                                      \
        prefix, (void (*)(void))(function) \
    }

/* The first whose prefix fits. NULL leaves the call to its own library. */
static const struct {
    const char *prefix;
    void (*function)(void);
} ANSWERS[] = {
    ANSWER("cuDeviceGetAttribute", give_attribute),
    ANSWER("cuDriverGetVersion", give_version),
    ANSWER("cuDevice", NULL),
    ANSWER("cuInit", NULL),
    ANSWER("cuCtx", NULL),
    ANSWER("cuGetError", NULL),
    ANSWER("cublasGetStatus", give_words),
    ANSWER("ncclGetVersion", give_nccl_version),
    ANSWER("ncclGetErrorString", give_words),
    ANSWER("ncclGetLastError", give_words),
    ANSWER("nvrtcCompileProgram", succeed),
    ANSWER("nvrtcGetCUBINSize", give_size),
    ANSWER("nvrtcGetCUBIN", succeed),
    ANSWER("nvrtc", NULL),
    ANSWER("cuMemAlloc", allocate_device),
    ANSWER("cuMemHostAlloc", allocate_pinned),
    ANSWER("cuMemFree", release),
    ANSWER("cuPointerGetAttributes", locate),
    ANSWER("cuIpcGetMemHandle", export_block),
    ANSWER("cuIpcOpenMemHandle", import_block),
    ANSWER("cuIpcCloseMemHandle", release),
    ANSWER("cuMemcpyAsync", copy),
    ANSWER("cuMemcpy2DAsync", copy_rows),
    ANSWER("cuModuleGetFunction", find_kernel),
    ANSWER("cuLaunchKernelEx", succeed),
    ANSWER("cuLaunchKernel", launch),
    ANSWER("cuStreamQuery", query),
    ANSWER("cuStreamIsCapturing", never_capturing),
    ANSWER("cuThreadExchangeStreamCaptureMode", exchange_mode),
    ANSWER("cuEventElapsedTime", give_time),
    ANSWER("cuOccupancy", give_eight),
    ANSWER("cuGraphAddNode", add_node),
    ANSWER("cufftMakePlan", plan_transform),
    ANSWER("cufftCreate", make_int_handle),
};

gpu_function *dry_function(const char *name, gpu_function *own, bool acquires)
{
    void (*function)(void) = acquires ? (void (*)(void))make_handle : (void (*)(void))succeed;
    for (size_t i = sizeof ANSWERS / sizeof *ANSWERS; i-- > 0;)
        if (strncmp(name, ANSWERS[i].prefix, strlen(ANSWERS[i].prefix)) == 0)
            function = ANSWERS[i].function;
    return function != NULL ? (gpu_function *)function : own;
}
