/* Local plans follow the stream of each run, and can be captured in a CUDA graph. */
#include "tests/fft/conv_check.h"
#include "tests/fft/plan_check.h"
#include "tests/support/own_cuda.h"

/* Backward, it copies the spectrum to the scratch. */
static const ry_fft_config REAL = {sizeof REAL, RY_F64, .ndims = 3, .extents = {16, 32, 32},
                                   .scaling = RY_FFT_SCALE_BACKWARD};

static CUstream new_stream(void)
{
    need_gpu();
    CUstream stream;
    assert_cuda(ryi_driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

static void finish_stream(CUstream stream)
{
    assert_cuda(ryi_driver.cuStreamSynchronize(stream));
    assert_cuda(ryi_driver.cuStreamDestroy(stream));
}

static ry_status run(ry_fft_plan *plan, const trial *t, CUstream stream)
{
    return ry_fft_run(plan, t->sign, t->in.array.data, t->out.array.data, stream);
}

/* Ends the capture, wipes out any work that escaped it, and launches the graph. */
static void replay(CUstream stream, const guarded *out, const void *other_contents)
{
    CUgraph graph;
    CUgraphExec ready;
    assert_cuda(cuda.cuStreamEndCapture(stream, &graph));
    assert_cuda(cuda.cuGraphInstantiateWithFlags(&ready, graph, 0));
    guarded_write(out, other_contents, out->bytes);
    assert_cuda(cuda.cuGraphLaunch(ready, stream));
    finish_stream(stream);
    assert_cuda(cuda.cuGraphExecDestroy(ready));
    assert_cuda(cuda.cuGraphDestroy(graph));
}

static void a_graph_holds_the_whole_run(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 16; i++) {
        CUstream stream = new_stream();
        ry_fft_config config = REAL;
        config.type = i & 1 ? RY_CF32 : RY_F64;
        config.misaligned = i & 2;
        config.modes[1] = config.modes[2] = i & 8 ? 21 : 0;
        ry_fft_plan *plan;
        assert_ok(ry_fft_create(test_rt, &config, &plan));
        trial t = trial_begin(&config, i & 4 ? 1 : -1, config.misaligned ? 4 : 0, &seed);
        assert_cuda(cuda.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        assert_ok(run(plan, &t, stream));
        if (!config.misaligned && t.sign < 0 && config.modes[1] == 0)
            assert_fails(ry_fft_run(plan, -1, t.in.array.data + 4, t.out.array.data, stream), RY_ERR_STATE,
                         "misaligned");
        replay(stream, &t.out.array, t.out.image);
        trial_finish(&t);
        ry_fft_destroy(plan);
    }
}

/* Keeps both streams busy, so that runs pile up and then start together. Returns memory to be freed. */
static void *delay(const CUstream streams[2])
{
    enum { SLOW_BYTES = 1 << 28 };
    void *slow;
    assert_ok(ry_alloc(test_rt, (size_t)2 * SLOW_BYTES, &slow));
    for (int copy = 0; copy < 100; copy++)
        assert_ok(ry_copy_async(test_rt, (char *)slow + SLOW_BYTES, slow, SLOW_BYTES, streams[copy % 2]));
    return slow;
}

/* Each input arrives late, on its own stream. */
static void two_streams_wait_for_their_inputs_and_take_turns(void **state)
{
    (void)state;
    const CUstream streams[] = {new_stream(), new_stream()};
    uint64_t seed = 2;
    ry_fft_plan *plan;
    trial trials[2];
    void *late[2];
    assert_ok(ry_fft_create(test_rt, &REAL, &plan));
    for (int i = 0; i < 2; i++) {
        trials[i] = trial_begin(&REAL, RY_FFT_BACKWARD, 0, &seed);
        late[i] = test_upload(trials[i].in.image, trials[i].in.bytes);
        guarded_write(&trials[i].in.array, trials[i].out.image, trials[i].out.bytes);
    }
    void *slow = delay(streams);
    for (int i = 0; i < 2; i++)
        assert_ok(ry_copy_async(test_rt, trials[i].in.array.data, late[i], trials[i].in.bytes, streams[i]));
    for (int turn = 0; turn < 100; turn++)
        assert_ok(run(plan, &trials[turn % 2], streams[turn % 2]));
    for (int i = 0; i < 2; i++) {
        finish_stream(streams[i]);
        trial_finish(&trials[i]);
        assert_ok(ry_free(test_rt, late[i]));
    }
    assert_ok(ry_free(test_rt, slow));
    ry_fft_destroy(plan);
}

/* The first has lengths for the own kernels, and the others leave them to cuFFT. */
static const ry_conv_config CONVOLUTIONS[] = {
    {sizeof(ry_conv_config), RY_F64, 3, {16, 16, 32}, .boundaries = {RY_OPEN, RY_OPEN, RY_OPEN}},
    {sizeof(ry_conv_config), RY_F32, 2, {37, 101}, .boundaries = {RY_OPEN, RY_PERIODIC}},
    {sizeof(ry_conv_config), RY_CF64, 2, .extents = {37, 101}},
};

static void a_graph_holds_a_whole_convolution(void **state)
{
    (void)state;
    need_gpu();
    uint64_t seed = 3;
    for (size_t i = 0; i < COUNT(CONVOLUTIONS); i++) {
        conv_case c = conv_case_create(&CONVOLUTIONS[i]);
        conv_case_multiply(&c, FROM_HOST, &seed);
        for (size_t offset = 0; offset < 2; offset++) {
            CUstream stream = new_stream();
            const conv_trial t = conv_trial_begin(
                &c, false, offset * (c.config.type == RY_F32 || c.config.type == RY_CF32 ? 4 : 8), &seed);
            assert_cuda(cuda.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
            assert_ok(ry_conv_run(c.plan, t.in.data, t.out.data, stream));
            replay(stream, &t.out, t.image);
            conv_trial_finish(&t);
        }
        ry_conv_destroy(c.plan);
    }
}

/* The multiplier changes while they are still queued. */
static void convolutions_on_two_streams_take_turns(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (size_t i = 0; i < COUNT(CONVOLUTIONS); i++) {
        const CUstream streams[] = {new_stream(), new_stream()};
        conv_case c = conv_case_create(&CONVOLUTIONS[i]);
        conv_case_multiply(&c, FROM_DEVICE, &seed);
        const conv_trial trials[] = {conv_trial_begin(&c, false, 0, &seed),
                                     conv_trial_begin(&c, false, 0, &seed)};
        void *slow = delay(streams);
        for (int turn = 0; turn < 40; turn++)
            assert_ok(
                ry_conv_run(c.plan, trials[turn % 2].in.data, trials[turn % 2].out.data, streams[turn % 2]));
        conv_case_multiply(&c, FROM_HOST, &seed);
        for (int turn = 0; turn < 2; turn++) {
            finish_stream(streams[turn]);
            conv_trial_finish(&trials[turn]);
        }
        assert_ok(ry_free(test_rt, slow));
        ry_conv_destroy(c.plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_graph_holds_the_whole_run),
                                       cmocka_unit_test(two_streams_wait_for_their_inputs_and_take_turns),
                                       cmocka_unit_test(a_graph_holds_a_whole_convolution),
                                       cmocka_unit_test(convolutions_on_two_streams_take_turns)};
    return run_on_backends(tests);
}
