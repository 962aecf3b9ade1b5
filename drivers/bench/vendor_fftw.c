/* The FFT peer on the CPU: FFTW with threads and measured plans. */
#include "data.h"

#include <fftw3.h>

void bench_fftw_start(int threads)
{
    if (fftw_init_threads() == 0 || fftwf_init_threads() == 0)
        bench_fail("FFTW cannot start its threads");
    fftw_plan_with_nthreads(threads);
    fftwf_plan_with_nthreads(threads);
}

/* Measuring overwrites the arrays, so it gets its own. */
static void *plan(const bench_transform *transform)
{
    size_t bytes = (size_t)bench_types[transform->type].bytes;
    for (int axis = 0; axis < transform->ndims; axis++)
        bytes *= (size_t)transform->extents[axis];
    void *in = fftw_malloc(bytes), *out = fftw_malloc(bytes), *made;
    if (in == NULL || out == NULL)
        bench_fail("cannot allocate 2 x %zu bytes for FFTW to plan on", bytes);
    const unsigned flags = transform->hurried ? FFTW_ESTIMATE : FFTW_MEASURE;
    if (transform->type == RY_CF32)
        made = fftwf_plan_dft(transform->ndims, transform->extents, in, out, FFTW_FORWARD, flags);
    else
        made = fftw_plan_dft(transform->ndims, transform->extents, in, out, FFTW_FORWARD, flags);
    fftw_free(in);
    fftw_free(out);
    if (made == NULL)
        bench_fail("FFTW found no plan");
    return made;
}

static void run(void *made, ry_type type, void *in, void *out)
{
    if (type == RY_CF32)
        fftwf_execute_dft(made, in, out);
    else
        fftw_execute_dft(made, in, out);
}

static void destroy(void *made, ry_type type)
{
    if (type == RY_CF32)
        fftwf_destroy_plan(made);
    else
        fftw_destroy_plan(made);
}

const bench_vendor_fft bench_fftw = {"FFTW", plan, run, destroy};
