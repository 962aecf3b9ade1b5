/*
 * The library's calls to NVIDIA's libraries, which it looks up by name. None has a floating-point parameter,
 * so one trampoline that passes on a row of words serves them all.
 */
#include "tests/faults/gpu.h"

#include "runtime/runtime.h"
#include "tests/faults/injector.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The first whose prefix fits gives a failed call's result. */
static const struct {
    const char *prefix;
    word failure;
} LIBRARIES[] = {{"cufft", 5 /* CUFFT_INTERNAL_ERROR */}, {"cublas", 13 /* EXECUTION_FAILED */},
                 {"cuMemAlloc", 2 /* OUT_OF_MEMORY */},   {"cuMemHostAlloc", 2},
                 {"cu", 999 /* CUDA_ERROR_UNKNOWN */},    {"nvrtc", 1 /* NVRTC_ERROR_OUT_OF_MEMORY */},
                 {"nccl", 2 /* ncclSystemError */}};

/* Parts of the names of calls that cannot fail, and of those that a failure does not keep from acting. */
static const char *const INFALLIBLE[] = {"GetError", "GetStatus", "GetLastError", "Destroy", "CaptureMode"};
static const char *const DONE_ANYWAY[] = {"Synchronize", "EndCapture", "ncclGroupEnd", "ncclCommInitRank"};

/* The same of calls that may spoil a capture, unless their thread's mode is relaxed. */
static const char *const UNSAFE[] = {"Synchronize", "cuMemAlloc", "cuMemFree", "cufft", "cublas"};
enum { RELAXED = 2 };
static _Thread_local int capture_mode;
const char *unsafe_call;

/* The first argument points to the handle that is acquired, and is the handle that is released. */
static const gpu_pair PAIRS[] = {
    {"device memory", "cuMemAlloc_v2", "cuMemFree_v2", PLAIN},
    {"pinned memory", "cuMemHostAlloc", "cuMemFreeHost", PLAIN},
    {"pool memory", "cuMemAllocFromPoolAsync", "cuMemFreeAsync", PLAIN},
    {"peer's memory", "cuIpcOpenMemHandle_v2", "cuIpcCloseMemHandle", PLAIN},
    {"pool", "cuMemPoolCreate", "cuMemPoolDestroy", PLAIN},
    {"stream", "cuStreamCreate", "cuStreamDestroy_v2", PLAIN},
    {"event", "cuEventCreate", "cuEventDestroy_v2", PLAIN},
    {"module", "cuModuleLoadData", "cuModuleUnload", PLAIN},
    {"graph", "cuGraphInstantiateWithFlags", "cuGraphExecDestroy", PLAIN},
    {"cuBLAS handle", "cublasCreate_v2", "cublasDestroy_v2", PLAIN},
    {"cuFFT plan", "cufftCreate", "cufftDestroy", INT_HANDLE},
    {"NVRTC program", "nvrtcCreateProgram", "nvrtcDestroyProgram", RELEASED_BY_ADDRESS},
    {"NCCL communicator", "ncclCommInitRank", "ncclCommDestroy", PLAIN},
    {"NCCL communicator", "", "ncclCommAbort", PLAIN},
};

typedef struct entry {
    const char *name;
    gpu_function *real;
    word failure;
    bool infallible, done_anyway, is_unsafe, sets_mode;
    const gpu_pair *acquires, *releases;
} entry;

enum { MOST_ENTRIES = 256 };
static entry entries[MOST_ENTRIES];
static int entry_count;

bool gpu_is_dry;

static word handle_at(const gpu_pair *pair, word address)
{
    const void *pointer = (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
    return pair->form == INT_HANDLE ? *(const unsigned *)pointer : *(const word *)pointer;
}

static word pass_on(const entry *call, GPU_PARAMETERS)
{
    const gpu_pair *pair = call->releases;
    if (pair != NULL)
        resource_released(pair->kind, pair->form == RELEASED_BY_ADDRESS ? handle_at(pair, a)
                                      : pair->form == INT_HANDLE        ? (unsigned)a
                                                                        : a);
    if (call->sets_mode)
        capture_mode = *(const int *)a; /* NOLINT(performance-no-int-to-ptr) */
    if (call->is_unsafe && capture_mode != RELAXED)
        unsafe_call = call->name;
    const bool fails = !call->infallible && pair == NULL && injector_fails(call->name);
    if (fails && !call->done_anyway)
        return call->failure;
    const word result = call->real(GPU_ARGUMENTS);
    if (call->acquires != NULL && (int)result == 0 && !fails)
        resource_acquired(call->acquires->kind, handle_at(call->acquires, a));
    return fails ? call->failure : result;
}

/* clang-format off */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define ROW(X, n) EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EVERY_OCTAL(X) ROW(X, 00) ROW(X, 01) ROW(X, 02) ROW(X, 03)
#define DEFINE(n) static word trampoline_##n(GPU_PARAMETERS) { return pass_on(&entries[n], GPU_ARGUMENTS); }
#define NAME(n) trampoline_##n,
EVERY_OCTAL(DEFINE)
static gpu_function *const TRAMPOLINES[MOST_ENTRIES] = {EVERY_OCTAL(NAME)};
/* clang-format on */

static bool has_any(const char *name, const char *const *parts, size_t count)
{
    while (count > 0 && strstr(name, parts[count - 1]) == NULL)
        count--;
    return count > 0;
}

static gpu_function *interpose(const char *name, gpu_function *real, word failure)
{
    if (entry_count == MOST_ENTRIES)
        abort();
    entry *made = &entries[entry_count];
    *made = (entry){name,
                    real,
                    failure,
                    has_any(name, INFALLIBLE, COUNT(INFALLIBLE)),
                    .done_anyway = has_any(name, DONE_ANYWAY, COUNT(DONE_ANYWAY)),
                    .is_unsafe = has_any(name, UNSAFE, COUNT(UNSAFE)),
                    .sets_mode = strstr(name, "CaptureMode") != NULL};
    for (const gpu_pair *pair = PAIRS; pair < PAIRS + COUNT(PAIRS); pair++) {
        made->acquires = strcmp(name, pair->acquire) == 0 ? pair : made->acquires;
        made->releases = strcmp(name, pair->release) == 0 ? pair : made->releases;
    }
#ifdef HAVE_CUDA
    if (gpu_is_dry)
        made->real = dry_function(name, real, made->acquires != NULL);
#endif
    return made->real != NULL ? TRAMPOLINES[entry_count++] : NULL;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
WRAP(void *, dlsym, void *library, const char *name)
{
    if (strcmp(name, "cuInit") == 0)
        gpu_is_dry = __real_dlsym(library, "cuda_double_record") != NULL;
    void *symbol = __real_dlsym(library, name);
    for (size_t i = 0; i < COUNT(LIBRARIES); i++)
        if (strncmp(name, LIBRARIES[i].prefix, strlen(LIBRARIES[i].prefix)) == 0)
            return (void *)interpose(name, (gpu_function *)symbol, LIBRARIES[i].failure);
    return symbol;
}

bool is_team_alarmed(const ry_runtime *runtime)
{
    return runtime->team != NULL && runtime->team->alarm->is_raised;
}
