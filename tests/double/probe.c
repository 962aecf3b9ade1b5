/*
 * Usage: probe [early] [self] [sum] [context=DEVICE]
 * Starts a runtime on the double: before MPI_Init if `early`, on MPI_COMM_SELF if `self`, and after making a
 * context of its own if asked. Fails unless all of its threads, contexts and memory are on the GPU that the
 * runtime reports. With `sum` it makes a collective call.
 * Prints "RANK UNIT LAUNCHER LOCAL_RANK/LOCAL_RANKS", or "refused: " and why.
 */
#include "backend/cuda/driver.h"
#include "tests/double/double.h"

#include <dlfcn.h>
#include <pthread.h>
#include <rankyard.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect((condition), #condition)

static void expect(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "probe: expected %s; the last error is \"%s\"\n", condition, ry_error_message());
    exit(EXIT_FAILURE);
}

static CUcontext current_context(void)
{
    CUcontext context;
    EXPECT(ryi_driver.cuCtxGetCurrent(&context) == CUDA_SUCCESS);
    return context;
}

static int current_device(void)
{
    CUdevice device;
    return ryi_driver.cuCtxGetDevice(&device) == CUDA_SUCCESS ? device : -1;
}

static void make_context(int device)
{
    CUcontext context;
    EXPECT(ryi_driver_start() == RY_OK);
    EXPECT(ryi_driver.cuDevicePrimaryCtxRetain(&context, device) == CUDA_SUCCESS);
    EXPECT(ryi_driver.cuCtxSetCurrent(context) == CUDA_SUCCESS);
}

static void *allocate_unattached(void *rt)
{
    void *memory;
    EXPECT(current_context() == NULL);
    EXPECT(ry_alloc(rt, 1, &memory) == RY_OK);
    EXPECT(ry_free(rt, memory) == RY_OK);
    return NULL;
}

static void *attach(void *rt)
{
    EXPECT(current_context() == NULL);
    EXPECT(ry_attach_thread(rt) == RY_OK);
    EXPECT(current_device() == ry_get_device(rt));
    return NULL;
}

static void on_new_thread(void *(*work)(void *), ry_runtime *rt)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, work, rt) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
}

static void check_and_print(ry_runtime *rt)
{
    ry_placement place = RY_PLACEMENT_INIT;
    EXPECT(ry_get_placement(rt, &place) == RY_OK);
    EXPECT(place.backend == RY_BACKEND_CUDA);
    EXPECT(current_device() == place.device);
    on_new_thread(allocate_unattached, rt);
    on_new_thread(attach, rt);

    const double_record *record = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuda_double_record");
    const int unit = place.gpu_uuid[1] - '0' + (place.gpu_uuid[0] == 'b' ? 4 : 0);
    EXPECT(record != NULL);
    EXPECT(record->contexts == 1U << unit);
    EXPECT(record->allocations == 1U << unit);
    printf("%d %d %s %d/%d\n", place.rank, unit, place.launcher, place.local_rank, place.local_ranks);
}

int main(int argc, char **argv)
{
    bool is_early = false, sums = false;
    MPI_Comm comm = MPI_COMM_WORLD;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "early") == 0) {
            is_early = true;
        } else if (strcmp(argv[i], "sum") == 0) {
            sums = true;
        } else if (strcmp(argv[i], "self") == 0) {
            comm = MPI_COMM_SELF;
        } else {
            EXPECT(strncmp(argv[i], "context=", strlen("context=")) == 0);
            make_context((int)strtol(argv[i] + strlen("context="), NULL, 10));
        }
    }
    int provided;
    ry_runtime *rt = NULL;
    if (!is_early)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    const ry_status status = runtime_init(comm, NULL, &rt);
    if (is_early)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    if (status == RY_OK && sums)
        EXPECT(ry_sum(rt, RY_F64, 0, NULL, &(double){0}) == RY_OK);
    if (status == RY_OK)
        check_and_print(rt);
    else
        printf("refused: %s\n", ry_error_message());
    EXPECT(runtime_finalize(rt) == RY_OK);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
