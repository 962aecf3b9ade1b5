/* The fragments on reductions, products and transforms, with operands whose results have closed forms. */
#include "harness.h"

static void one_line_reductions(void)
{
    const int64_t n = 2;
    const double x[] = {3, -4}, y[] = {2, 2};
#include "reduce-1.inc"
    EXPECT(dot == -2 * ranks && largest == 4 && index == 1);
    EXPECT_NEAR(norm, 5 * sqrt(ranks));
}

static void reduction_plan(void)
{
    const int64_t n = 5;
    double *x = filled(n, 1), *p = filled(n, 2), *r = filled(n, 7), *q = filled(n, 8), alpha = 0.5, rr;
#include "reduce-2.inc"
    EXPECT(rr == 9 * n * ranks && value_at(x, n - 1) == 2);
}

static void one_line_product(void)
{
    const int64_t m = 2, n = 3, k = 2;
    double a[] = {1, 2, 3, 4}, b[] = {1, 2, 3, 4, 5, 6}, c[6];
#include "gemm-1.inc"
    EXPECT(c[0] == 1 * 1 + 3 * 4 && c[5] == 2 * 3 + 4 * 6);
}

static void batched_product(void)
{
    enum { ELEMENTS = 4096 * 16 * 16, HALF_PRECISION_TWO = 0x4000 };
    static uint16_t twos[ELEMENTS];
    static float result[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++)
        twos[i] = HALF_PRECISION_TWO;
    const size_t bytes = sizeof result;
    void *a = on_device(twos, sizeof twos), *b = a, *d = on_device(result, bytes);
#include "gemm-2.inc"
    EXPECT(result[0] == 64 && result[ELEMENTS - 1] == 64);
}

/* Too small to gain from emulation on any machine. */
static void asking_which_operation_ran(void)
{
    enum { n = 32 };
    float complex result[n * n], one = 1, zero = 0;
    for (int i = 0; i < n * n; i++)
        result[i] = I;
    const size_t bytes = sizeof result;
    ry_gemm_args args = RY_GEMM_ARGS_INIT;
    args.alpha = &one, args.beta = &zero;
    args.a = args.b = on_device(result, bytes), args.d = on_device(result, bytes);
#include "gemm-emulation-1.inc"
    EXPECT(result[n] == -n && strcmp(operation, "emulated") != 0);
    ry_gemm_destroy(plan);
}

static void distributed_product(void)
{
    const int64_t n = 300;
    double *a = filled(n * n, 2), *b = filled(n * n, 3), *c = filled(n * n, 0);
#include "gemm-distributed-1.inc"
    EXPECT(local[0] * local[1] > 0 && value_at(c, local[0] * local[1] - 1) == 6 * n);
}

/* BLACS's answer for a grid of one column. */
static void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column)
{
    (void)context;
    *rows = ranks, *columns = 1, *row = rank, *column = 0;
}

static void product_from_descriptors(void)
{
    const int context = 0, m = ranks, n = ranks, k = ranks;
    const int desc_a[9] = {1, context, ranks, ranks, 1, 1, 0, 0, 1}, *desc_b = desc_a, *desc_c = desc_a;
    ry_dist_gemm *plan;
#include "gemm-distributed-2.inc"
    double complex row[ranks], product[ranks], one = 1, zero = 0;
    for (int i = 0; i < ranks; i++)
        row[i] = 2 * I;
    ry_dist_gemm_args args = RY_DIST_GEMM_ARGS_INIT;
    args.alpha = &one, args.beta = &zero;
    args.a = args.b = row, args.c = product;
    RY_CHECK(ry_dist_gemm_run(plan, &args));
    EXPECT(product[0] == 4 * ranks);
    ry_dist_gemm_destroy(plan);
}

static void row_stripes(void)
{
    const int64_t bands = 2, my_rows = 1;
    double complex s[4] = {0}, u[4] = {0, 1, 1, 0}, row[2] = {1, 2 * I};
    void *psi = on_device(row, sizeof row);
#include "gemm-stripes-1.inc"
    EXPECT(s[1] == 0 && s[2] == 2 * I * ranks && s[3] == 4 * ranks);
    EXPECT(value_at(psi, 1) == 2 && value_at(psi, 2) == 1);
}

static void one_line_transform(void)
{
    enum { nx = 2, ny = 3, nz = 4 };
    double complex in[nx * ny * nz] = {0, 1}, out[nx * ny * nz];
#include "fft-1.inc"
    EXPECT_NEAR(cimag(out[1]), -1);
}

static void batched_transform(void)
{
    enum { samples = 2, leading_dimension = 1040, CHANNEL_MODES = 16 * 9 };
    float pixels[samples * leading_dimension] = {[leading_dimension] = 3};
    float complex spectra[samples * 4 * CHANNEL_MODES] = {0};
    void *images = on_device(pixels, sizeof pixels), *modes = on_device(spectra, sizeof spectra);
    ry_stream stream = NULL;
#include "fft-2.inc"
    EXPECT_NEAR(crealf(((float complex *)on_host(modes, sizeof spectra))[4 * CHANNEL_MODES + 5]), 3);
    EXPECT_NEAR(((float *)on_host(images, sizeof pixels))[leading_dimension], 3);
}

static void set_velocity(const ry_box *box, void *velocity)
{
    const int64_t count = 3 * ry_box_points(box);
    RY_CHECK(ry_copy(rt, velocity, filled(count, 2), (size_t)count * sizeof(double)));
}

static void distributed_transform(void)
{
    const int64_t n = 8;
#include "fft-distributed-1.inc"
    EXPECT_NEAR(value_at(modes, 0), rank == 0 ? 2 * n * n * n : 0);
    EXPECT_NEAR(value_at(velocity, 1), 2);
}

#include "conv-1.inc"

/* The charge is a wave with k = 2. */
static void poisson_solve(void)
{
    enum { n = 8 };
    double wave[n * n * n];
    for (int i = 0; i < n * n * n; i++)
        wave[i] = (double[]){1, 0, -1, 0}[i % 4];
    double *charge = on_device(wave, sizeof wave), *potential = filled(n * n * n, 0);
    ry_stream stream = NULL;
#include "conv-2.inc"
    EXPECT_NEAR(value_at(potential, 2), -0.25);
}

void run_service_fragments(void)
{
    one_line_reductions();
    reduction_plan();
    one_line_product();
    batched_product();
    asking_which_operation_ran();
    distributed_product();
    product_from_descriptors();
    row_stripes();
    one_line_transform();
    batched_transform();
    distributed_transform();
    poisson_solve();
}
