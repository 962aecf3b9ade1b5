/* Rankyard in a program that makes CUDA calls of its own: its memory, its slow streams and its graphs. */
#include "tests/support/own_cuda.h"

#include <string.h>
#include <unistd.h>

static const double ONE = 1, ZERO = 0;

static void the_programs_own_memory_works(void **state)
{
    (void)state;
    need_gpu();
    const double x[4] = {1, 2, 3, 4}, square[4] = {7, 10, 15, 22};
    double found[4];
    CUdeviceptr plain, managed;
    assert_cuda(ryi_driver.cuMemAlloc(&plain, sizeof x));
    assert_cuda(cuda.cuMemAllocManaged(&managed, sizeof x, CU_MEM_ATTACH_GLOBAL));
    void *a = ryi_device_pointer(plain), *c = ryi_device_pointer(managed);
    assert_ok(ry_copy(test_rt, a, x, sizeof x));
    assert_ok(ry_gemm(test_rt, RY_F64, 'N', 'N', 2, 2, 2, &ONE, a, 2, a, 2, &ZERO, c, 2));
    assert_ok(ry_copy(test_rt, found, c, sizeof found));
    assert_memory_equal(found, square, sizeof found);
    ry_sync sync = RY_SYNC_INIT;
    assert_ok(ry_sync_of_device(test_rt, a, &sync));
    assert_fails(ry_free(test_rt, a), RY_ERR_ARGUMENT, "did not come from ry_alloc");
    assert_cuda(ryi_driver.cuMemFree(plain));
    assert_cuda(ryi_driver.cuMemFree(managed));
}

static CUresult say_gpu_3(unsigned count, CUpointer_attribute *asked, void **answers, CUdeviceptr pointer)
{
    (void)pointer;
    for (unsigned i = 0; i < count; i++)
        if (asked[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)answers[i] = CU_MEMORYTYPE_DEVICE;
        else if (asked[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            *(int *)answers[i] = 3;
    return CUDA_SUCCESS;
}

/* The driver's answer is faked, so this needs no second GPU, nor a first. */
static void another_gpus_memory_is_refused(void **state)
{
    const ryi_driver_api real = ryi_driver;
    ryi_cuda first = {.number = 1}, third = {.number = 3};
    ryi_memory_kind kind = RYI_MEMORY_HOST;
    ryi_driver.cuPointerGetAttributes = say_gpu_3;
    const ry_status own = ryi_cuda_memory.locate(&third.common, state, "x", &kind);
    const ry_status other = ryi_cuda_memory.locate(&first.common, state, "x", &kind);
    ryi_driver = real;
    assert_int_equal(own, RY_OK);
    assert_int_equal(kind, RYI_MEMORY_DEVICE);
    assert_fails(other, RY_ERR_ARGUMENT, "x is on GPU 3, but this rank is bound to GPU 1");
}

/* Holds a stream up until it is opened, or until its patience ends; then it stores 7. */
typedef struct gate {
    atomic_bool open, passed;
    int milliseconds;
    double *value;
} gate;

static void CUDA_CB hold(void *argument)
{
    gate *self = argument;
    for (int waited = 0; !self->open && waited < self->milliseconds; waited++)
        usleep(1000);
    *self->value = 7;
    self->passed = true;
}

/* A value passes from the second stream through the first to the third, only if both waits hold. */
static void a_scope_orders_streams_without_the_host(void **state)
{
    (void)state;
    need_gpu();
    ry_sync syncs[3] = {RY_SYNC_INIT, RY_SYNC_INIT, RY_SYNC_INIT}, host = RY_SYNC_INIT;
    void *pinned;
    assert_ok(ry_alloc_pinned(test_rt, 3 * sizeof ONE, &pinned));
    double *values = memset(pinned, 0, 3 * sizeof ONE), *device = test_upload(&ZERO, sizeof ZERO);
    for (size_t i = 0; i < COUNT(syncs); i++) {
        assert_ok(ry_sync_create(test_rt, &syncs[i]));
        /* A stream's first copy may wait for the driver to set things up. */
        assert_ok(ry_copy_async(test_rt, device, values, sizeof ONE, syncs[i].stream));
        assert_ok(ry_copy_async(test_rt, values, device, sizeof ONE, syncs[i].stream));
        assert_ok(ry_sync_wait(test_rt, &host, &syncs[i]));
    }
    static gate slow = {.milliseconds = 5000};
    slow.value = values;
    assert_cuda(cuda.cuLaunchHostFunc(syncs[1].stream, hold, &slow));
    assert_ok(ry_sync_begin(test_rt, 3, syncs));
    assert_ok(ry_copy_async(test_rt, device, &values[0], sizeof ONE, syncs[0].stream));
    assert_ok(ry_sync_end(test_rt, 3, syncs));
    assert_ok(ry_copy_async(test_rt, &values[1], device, sizeof ONE, syncs[2].stream));
    usleep(20000);
    assert_false(slow.passed);
    slow.open = true;
    assert_ok(ry_sync_wait(test_rt, &host, &syncs[2]));
    assert_true(values[1] == 7);
    for (size_t i = 0; i < COUNT(syncs); i++)
        assert_ok(ry_sync_destroy(test_rt, &syncs[i]));
    assert_ok(ry_free(test_rt, device));
    assert_ok(ry_free_pinned(test_rt, pinned));
}

static void a_product_follows_the_threads_stream(void **state)
{
    (void)state;
    need_gpu();
    ry_sync own = RY_SYNC_INIT;
    void *pinned, *device = test_upload(&ZERO, sizeof ZERO);
    assert_ok(ry_alloc_pinned(test_rt, sizeof ONE, &pinned));
    assert_ok(ry_sync_create(test_rt, &own));
    assert_ok(ry_set_stream(test_rt, own.stream));
    /* Twice each, for cuBLAS's start-up would hide a race. */
    for (int round = 0; round < 4; round++) {
        static gate slow = {.milliseconds = 30};
        double found = 0;
        slow.value = memset(pinned, 0, sizeof ONE);
        assert_ok(ry_copy(test_rt, device, &ZERO, sizeof ZERO));
        assert_cuda(cuda.cuLaunchHostFunc(own.stream, hold, &slow));
        assert_ok(ry_copy_async(test_rt, device, pinned, sizeof ONE, own.stream));
        const void *x = round % 2 ? pinned : device;
        assert_ok(ry_gemm(test_rt, RY_F64, 'N', 'N', 1, 1, 1, &ONE, x, 1, x, 1, &ZERO, &found, 1));
        assert_true(found == 49);
    }
    assert_ok(ry_sync_destroy(test_rt, &own));
    assert_ok(ry_free(test_rt, device));
    assert_ok(ry_free_pinned(test_rt, pinned));
}

static void calls_that_wait_leave_a_capture_whole(void **state)
{
    (void)state;
    need_gpu();
    ry_sync own = RY_SYNC_INIT, host = RY_SYNC_INIT;
    void *a = test_upload(&ONE, sizeof ONE), *c = test_upload(&ONE, sizeof ONE), *scratch;
    CUgraph graph;
    assert_ok(ry_sync_create(test_rt, &own));
    assert_ok(ry_set_stream(test_rt, own.stream));
    assert_cuda(cuda.cuStreamBeginCapture(own.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_fails(ry_copy(test_rt, c, a, sizeof ONE), RY_ERR_STATE, "cannot be captured");
    assert_fails(ry_gemm(test_rt, RY_F64, 'N', 'N', 1, 1, 1, &ONE, a, 1, a, 1, &ZERO, c, 1), RY_ERR_STATE,
                 "cannot be captured");
    assert_fails(ry_pool_alloc(test_rt, 8, own.stream, &scratch), RY_ERR_STATE, "cannot be captured");
    assert_fails(ry_sync_wait(test_rt, &host, &own), RY_ERR_STATE, "cannot be captured");
    assert_ok(ry_copy_async(test_rt, c, a, sizeof ONE, own.stream));
    assert_cuda(cuda.cuStreamEndCapture(own.stream, &graph));
    assert_cuda(cuda.cuGraphDestroy(graph));
    assert_ok(ry_sync_destroy(test_rt, &own));
    assert_ok(ry_free(test_rt, a));
    assert_ok(ry_free(test_rt, c));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_gpus_memory_is_refused),
        cmocka_unit_test(the_programs_own_memory_works),
        cmocka_unit_test(a_scope_orders_streams_without_the_host),
        cmocka_unit_test(a_product_follows_the_threads_stream),
        cmocka_unit_test(calls_that_wait_leave_a_capture_whole),
    };
    return run_on_backends(tests);
}
