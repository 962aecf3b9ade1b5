/* Pruned transforms and convolutions on kernels that are written for each plan. */
#include "backend/cuda/module.h"
#include "backend/cuda/spectral_schedule.h"
#include "base/size.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct cuda_plan {
    ryi_spectral_plan common;
    ryi_gpu_schedule schedule;
    CUfunction sweeps[RYI_MOST_SWEEPS], arrange;
    void *twiddles;
} cuda_plan;

typedef struct launches {
    const cuda_plan *plan;
    bool arranges;
    ry_stream stream;
} launches;

enum { LEAST_CHUNK = 6 << 20 };

/* clang-format off */
static const ryi_spectral_style styles[] = {
    {27, 32 << 10, 0,   128 << 10, 40, LEAST_CHUNK},
    {32, 16 << 10, 64,  128 << 10, 56, LEAST_CHUNK},
    {27, 32 << 10, 128, 64 << 10,  56, LEAST_CHUNK},
    {32, 32 << 10, 128, 200 << 10, 56, LEAST_CHUNK},
    {12, 32 << 10, 128, 64 << 10,  40, LEAST_CHUNK},
    {32, 32 << 10, 256, 64 << 10,  40, LEAST_CHUNK},
};
/* clang-format on */

ryi_spectral_style ryi_spectral_style_of(int variant)
{
    return styles[variant];
}

static bool make_schedule(const ryi_device *device, const ryi_spectral_spec *spec, int variant,
                          ryi_gpu_schedule *schedule)
{
    const ryi_cuda *cuda = (const ryi_cuda *)device;
    *schedule = (ryi_gpu_schedule){*spec, styles[variant], .shared_bytes = cuda->shared_bytes};
    return ryi_gpu_schedule_make(schedule);
}

static bool takes(const ryi_device *device, const ryi_spectral_spec *spec)
{
    ryi_gpu_schedule schedule;
    return make_schedule(device, spec, 0, &schedule);
}

static bool is_power_of_two(int64_t n)
{
    return (n & (n - 1)) == 0;
}

/* Down columns of doubles, cuFFT is several times slower on most of these lengths. */
static bool wins_on_columns(const ryi_spectral_spec *spec, int64_t length, int64_t total)
{
    int64_t columns = 1;
    for (const ryi_spectral_dim *dim = &spec->dims[RYI_FFT_DIMS - 1]; dim->length == 0; dim--)
        columns *= dim->points;
    return spec->type == RY_CF64 && length > 512 && length < 8192 && !is_power_of_two(length) &&
           columns >= 64 && total >= 1 << 16;
}

/* On powers of two cuFFT is as fast, but for complex volumes, and for real results, whose input it needs a
 * copy of. */
static bool wins_on_grids(const ryi_spectral_spec *spec, int axes, int64_t points, int64_t total)
{
    if (spec->dims[RYI_FFT_DIMS - 1].length < 64)
        return false;
    if (is_power_of_two(points) && !(spec->real ? spec->kind == RYI_TO_GRID : axes == 3))
        return false;
    if (axes == 3)
        return points >= 1 << 18;
    return points >= 1 << 21 || (!is_power_of_two(points) && points >= 100000 && total >= 1 << 21);
}

/* As measured on Hopper, for arrays that repay compiling. */
static bool outruns_fft(const ryi_device *device, const ryi_spectral_spec *spec)
{
    const ryi_spectral_dim *last = &spec->dims[RYI_FFT_DIMS - 1];
    int axes = 0;
    int64_t points = 1, total = 1;
    for (const ryi_spectral_dim *dim = spec->dims; dim <= last; dim++) {
        axes += dim->length > 1;
        points *= ryi_max(dim->length, 1);
        total *= dim->points;
    }
    const bool wins = axes > 1 ? wins_on_grids(spec, axes, points, total)
                               : axes == 1 && wins_on_columns(spec, points, total);
    ryi_gpu_schedule schedule;
    return wins && last->in_stride == 1 && last->out_stride == 1 &&
           ((const ryi_cuda *)device)->architecture == 90 && make_schedule(device, spec, 0, &schedule) &&
           (schedule.is_roomy || axes == 1);
}

/* Fills the disk cache with all the sweeps at once. A failure will be met again when its sweep is loaded. */
static void compile_together(const ryi_cuda *cuda, const ryi_gpu_schedule *schedule)
{
    const int threads = (int)ryi_min(cuda->common.threads, schedule->sweep_count);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int sweep = 0; sweep < (threads > 1 ? schedule->sweep_count : 0); sweep++) {
        char *prelude;
        void *image = NULL;
        if (ryi_gpu_sweep_prelude(schedule, &schedule->sweeps[sweep], &prelude) != RY_OK)
            continue;
        ryi_compile(cuda->common.options, &(ryi_source){"spectral.cu", prelude}, cuda->architecture,
                    cuda->driver_version, &image);
        free(image);
        free(prelude);
    }
}

static ry_status load_sweep(cuda_plan *plan, int index)
{
    ryi_cuda *cuda = ryi_cuda_of(plan->common.device);
    const ryi_gpu_sweep *sweep = &plan->schedule.sweeps[index];
    char *prelude;
    RYI_TRY(ryi_gpu_sweep_prelude(&plan->schedule, sweep, &prelude));
    const ryi_source source = {"spectral.cu", prelude};
    ry_status status = ryi_kernel_get(cuda, &source, "sweep", &plan->sweeps[index]);
    if (status == RY_OK && sweep->kind == RYI_CONVOLVE)
        status = ryi_kernel_get(cuda, &source, "arrange", &plan->arrange);
    free(prelude);
    RYI_TRY(status);
    return RYI_CU(cuFuncSetAttribute, plan->sweeps[index], CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                  sweep->shared_bytes);
}

static ry_status upload_twiddles(cuda_plan *plan)
{
    ryi_device *device = plan->common.device;
    const size_t bytes = (size_t)(plan->schedule.twiddle_count * plan->schedule.element_bytes);
    RYI_TRY(ryi_cuda_memory.alloc(device, RYI_MEMORY_DEVICE, bytes, &plan->twiddles));
    char *table;
    RYI_NEW(table, bytes);
    ryi_twiddles_fill(&plan->schedule, table);
    ry_status status = ryi_cuda_memory.copy(device, plan->twiddles, table, bytes, NULL);
    if (status == RY_OK)
        status = ryi_cuda_stream.finish(device, NULL);
    free(table);
    return status;
}

/* Such as "own kernels: 16x16 by 8, 16x16 by 8 there and back". */
static void describe(cuda_plan *plan)
{
    const ryi_gpu_schedule *schedule = &plan->schedule;
    FILE *out = fmemopen(plan->common.text, sizeof plan->common.text - 1, "w");
    if (out == NULL)
        return;
    fputs("own kernels, radices", out);
    for (const ryi_gpu_sweep *sweep = schedule->sweeps; sweep < schedule->sweeps + schedule->sweep_count;
         sweep++) {
        for (int step = 0; step < sweep->step_count; step++)
            fprintf(out, "%s%d", step == 0 ? " " : "x", (int)sweep->digits[sweep->steps[step].digit].extent);
        if (sweep->kind == RYI_CONVOLVE) {
            fputs(" and back", out);
            break;
        }
    }
    if (schedule->chunks > 1)
        fprintf(out, ", in %d chunks", (int)schedule->chunks);
    fclose(out);
}

static ry_status create(const ryi_spectral_plan *common, ryi_spectral_plan **created)
{
    cuda_plan *plan;
    RYI_NEW(plan, 1);
    plan->common = *common;
    *created = &plan->common;
    const ryi_gpu_schedule *schedule = &plan->schedule;
    /* The spec was taken in variant 0. */
    if (!make_schedule(common->device, &common->spec, common->variant, &plan->schedule))
        make_schedule(common->device, &common->spec, 0, &plan->schedule);
    plan->common.scratch_bytes = schedule->scratch_bytes;
    plan->common.multiplier_bytes = schedule->chunk_multiplier_bytes * (size_t)schedule->chunks;
    describe(plan);
    compile_together(ryi_cuda_of(common->device), schedule);
    for (int sweep = 0; sweep < schedule->sweep_count; sweep++)
        RYI_TRY(load_sweep(plan, sweep));
    return upload_twiddles(plan);
}

static ry_status launch_sweep(void *state, int index, const ryi_spectral_launch *launch)
{
    const launches *l = state;
    const ryi_cuda *cuda = ryi_cuda_of(l->plan->common.device);
    const ryi_gpu_sweep *sweep = &l->plan->schedule.sweeps[index];
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    /* Older drivers cannot capture an early launch. */
    const bool is_early =
        !l->arranges && index > 0 && cuda->architecture >= 90 && cuda->driver_version >= 12030;
    const CUlaunchConfig config = {(unsigned)sweep->blocks,
                                   1,
                                   1,
                                   (unsigned)sweep->threads,
                                   1,
                                   1,
                                   l->arranges ? 0 : (unsigned)sweep->shared_bytes,
                                   l->stream,
                                   &early,
                                   is_early};
    void *arguments[] = {(void *)launch};
    return RYI_CU(cuLaunchKernelEx, &config, l->arranges ? l->plan->arrange : l->plan->sweeps[index],
                  arguments, NULL);
}

static ry_status arrange(ryi_spectral_plan *common, const void *from, const int64_t strides[RYI_FFT_DIMS],
                         void *multiplier, ry_stream stream)
{
    launches l = {(const cuda_plan *)common, true, stream};
    return ryi_gpu_schedule_arrange(&l.plan->schedule, from, strides, multiplier, launch_sweep, &l);
}

static ry_status run(ryi_spectral_plan *common, const ryi_spectral_arrays *arrays, ry_stream stream)
{
    launches l = {(const cuda_plan *)common, false, stream};
    return ryi_gpu_schedule_run(&l.plan->schedule, arrays, l.plan->twiddles, launch_sweep, &l);
}

static void destroy(ryi_spectral_plan *common)
{
    cuda_plan *plan = (cuda_plan *)common;
    if (plan->twiddles != NULL)
        ryi_cuda_memory.free(common->device, RYI_MEMORY_DEVICE, plan->twiddles);
    free(plan);
}

const ryi_spectral_ops ryi_cuda_spectral = {RYI_COUNT(styles),         takes, create, arrange, run, destroy,
                                            .outruns_fft = outruns_fft};
