/*
 * FFTW's planner, which is global and shared with the program. Its time limit cannot be read back, so it is
 * never set: planning is bounded by measuring only small shapes.
 */
#include "backend/cpu/fft_piece.h"

#include "base/cache.h"
#include "base/size.h"
#include "base/type.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Calls FFTW in the precision of `type`. */
#define FFTW(type, call, ...) ((type) == RY_CF32 ? fftwf_##call(__VA_ARGS__) : fftw_##call(__VA_ARGS__))

static pthread_mutex_t planner_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void lock_planner(void)
{
    pthread_mutex_lock(&planner_lock);
}

static void unlock_planner(void)
{
    pthread_mutex_unlock(&planner_lock);
}

/*
 * What fftw_make_planner_thread_safe is built on; in FFTW's OpenMP library that call does nothing. They are
 * weak because libraries that stand in for FFTW lack them.
 */
__attribute__((weak)) void fftw_set_planner_hooks(void (*before)(void), void (*after)(void));
__attribute__((weak)) void fftwf_set_planner_hooks(void (*before)(void), void (*after)(void));

static void set_hooks(void (*before)(void), void (*after)(void))
{
    if (fftw_set_planner_hooks == NULL || fftwf_set_planner_hooks == NULL)
        return;
    fftw_set_planner_hooks(before, after);
    fftwf_set_planner_hooks(before, after);
}

static atomic_bool is_shared;

void ryi_piece_share_planner_lock(void)
{
    if (is_shared)
        return;
    /* Another runtime that is planning would otherwise meet only the second hook. */
    lock_planner();
    set_hooks(lock_planner, unlock_planner);
    is_shared = true;
    unlock_planner();
}

/* FFTW may outlive this library. */
__attribute__((destructor)) static void withdraw_lock(void)
{
    if (is_shared)
        set_hooks(NULL, NULL);
}

typedef struct request {
    const ryi_piece_shape *shape;
    void *in, *out;
    ryi_piece *piece;
} request;

#define PLAN(library, shape, in, out, flags)                                                                \
    (!(shape)->real ? library##_plan_guru64_dft((shape)->axes, (shape)->dimensions, 1, &(shape)->batch, in, \
                                                out, (shape)->sign, flags)                                  \
     : (shape)->sign < 0 ? library##_plan_guru64_dft_r2c((shape)->axes, (shape)->dimensions, 1,             \
                                                         &(shape)->batch, in, out, flags)                   \
                         : library##_plan_guru64_dft_c2r((shape)->axes, (shape)->dimensions, 1,             \
                                                         &(shape)->batch, in, out, flags))

static bool plan(const request *asked, unsigned flags)
{
    ryi_piece *piece = asked->piece;
    if (asked->shape->type == RY_CF32)
        piece->in_single = PLAN(fftwf, asked->shape, asked->in, asked->out, flags);
    else
        piece->in_double = PLAN(fftw, asked->shape, asked->in, asked->out, flags);
    return piece->in_single != NULL || piece->in_double != NULL;
}

static bool plan_from_record(const request *asked, const ryi_record *record)
{
    size_t bytes;
    char *wisdom = ryi_record_read(record, &bytes);
    if (wisdom != NULL)
        FFTW(asked->shape->type, import_wisdom_from_string, wisdom);
    free(wisdom);
    return plan(asked, FFTW_MEASURE | FFTW_WISDOM_ONLY);
}

static bool measure_into_record(const request *asked, const ryi_record *record)
{
    if (!plan(asked, FFTW_MEASURE))
        return false;
    char *wisdom = FFTW(asked->shape->type, export_wisdom_to_string, );
    if (wisdom != NULL)
        ryi_record_write(record, wisdom, strlen(wisdom));
    free(wisdom);
    return true;
}

/* FFTW takes only wisdom whose first line is as its own, which depends on the processor and on threads. */
static ryi_key wisdom_key(ry_type type)
{
    ryi_key key = {0};
    ryi_key_add_string(&key, ryi_type(type)->name);
    char *wisdom = FFTW(type, export_wisdom_to_string, );
    if (wisdom != NULL)
        ryi_key_add(&key, wisdom, strcspn(wisdom, "\n"));
    free(wisdom);
    return key;
}

/* One record holds all the wisdom of a kind. */
static bool plan_measured(const ry_options *options, const request *asked)
{
    if (plan(asked, FFTW_MEASURE | FFTW_WISDOM_ONLY))
        return true;
    ryi_record record;
    ryi_record_open(options, "fftw", wisdom_key(asked->shape->type), &record);
    bool planned = plan_from_record(asked, &record);
    if (!planned) {
        ryi_record_lock(&record);
        planned = plan_from_record(asked, &record) || measure_into_record(asked, &record);
    }
    ryi_record_close(&record);
    return planned;
}

static bool plan_for_one_thread(const ry_options *options, const request *asked, bool measure)
{
    const ry_type type = asked->shape->type;
    lock_planner();
    /* Setting the count where the program never has would reset FFTW, and with it the program's plans. */
    const int threads = FFTW(type, planner_nthreads, );
    if (threads != 1)
        FFTW(type, plan_with_nthreads, 1);
    const bool planned = measure ? plan_measured(options, asked) : plan(asked, FFTW_ESTIMATE);
    if (threads != 1)
        FFTW(type, plan_with_nthreads, threads);
    unlock_planner();
    return planned;
}

ry_status ryi_piece_create(const ry_options *options, const ryi_piece_shape *shape, ryi_piece *piece)
{
    ptrdiff_t points = shape->batch.n;
    bool measure = true;
    for (int axis = 0; axis < shape->axes; axis++) {
        points *= shape->dimensions[axis].n;
        measure &= shape->dimensions[axis].n <= RYI_MEASURED_LENGTH && points <= RYI_MEASURED_POINTS;
    }
    measure |= shape->patient && points <= ryi_patient_points(shape->dimensions[shape->axes - 1].n);
    piece->real_sign = shape->real ? shape->sign : 0;
    /* A real piece is packed, and its batch strides are the sizes of one transform. */
    const ptrdiff_t elements = shape->real
                                   ? shape->batch.n * (shape->sign < 0 ? shape->batch.os : shape->batch.is)
                                   : ryi_max(points, shape->dimensions[0].n * shape->dimensions[0].is);
    piece->bytes = (size_t)(elements * ryi_type(shape->type)->bytes);
    const request asked = {shape, fftw_malloc(piece->bytes), fftw_malloc(piece->bytes), piece};
    ry_status status = RY_OK;
    if (asked.in == NULL || asked.out == NULL)
        status =
            RYI_FAIL(RY_ERR_MEMORY, "cannot allocate 2 x %zu bytes of host memory to plan on", piece->bytes);
    else if (!plan_for_one_thread(options, &asked, measure))
        status = RYI_FAIL(RY_ERR_LIBRARY, "FFTW found no plan for %td points", points);
    fftw_free(asked.in);
    fftw_free(asked.out);
    return status;
}

#define EXECUTE(piece, call, in, out)                                       \
    ((piece)->in_single != NULL ? fftwf_##call((piece)->in_single, in, out) \
                                : fftw_##call((piece)->in_double, in, out))

void ryi_piece_run(const ryi_piece *piece, const void *in, void *out)
{
    void *from = (void *)in;
    if (piece->real_sign < 0)
        EXECUTE(piece, execute_dft_r2c, from, out);
    else if (piece->real_sign > 0)
        EXECUTE(piece, execute_dft_c2r, from, out);
    else
        EXECUTE(piece, execute_dft, from, out);
}

void ryi_piece_destroy(ryi_piece *piece)
{
    lock_planner();
    if (piece->in_single != NULL)
        fftwf_destroy_plan(piece->in_single);
    if (piece->in_double != NULL)
        fftw_destroy_plan(piece->in_double);
    unlock_planner();
}
