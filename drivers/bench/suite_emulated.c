/* The suite gemm-emulated: plans with emulation switched on, guard included, against native cuBLAS. */
#include "product.h"

#include <fnmatch.h>
#include <stdio.h>

typedef struct emulated_case {
    ry_type type;
    const char *ops; /* Of A and B, as in BLAS. */
    int m, n, k;
    int cap_gib; /* 0 is the default. */
    bench_cost cost;
} emulated_case;

static const ry_type types[] = {RY_CF32, RY_F32, RY_CF64, RY_F64};

static const emulated_case others[] = {
    {RY_CF32, "CN", 8192, 8192, 8192, 0, FULL},  {RY_F32, "NT", 8192, 8192, 8192, 0, FULL},
    {RY_CF64, "TC", 8192, 8192, 8192, 0, FULL},  {RY_CF32, "NN", 8192, 8192, 8192, 1, FULL},
    {RY_F32, "NN", 12000, 5000, 7001, 0, QUICK},
};

static void name_case(const emulated_case *c, bench_data data, char name[BENCH_NAME_BYTES])
{
    char sizes[24] = "", cap[20] = "";
    if (c->n != c->m || c->k != c->m)
        snprintf(sizes, sizeof sizes, "x%dx%d", c->n, c->k);
    if (c->cap_gib != 0)
        snprintf(cap, sizeof cap, " in %d GiB", c->cap_gib);
    if (snprintf(name, BENCH_NAME_BYTES, "%s %s %s %d%s%s", data == BENCH_SPIKED ? "declined" : "gaussian",
                 bench_types[c->type].name, c->ops, c->m, sizes, cap) >= BENCH_NAME_BYTES)
        bench_fail("the name of the case %s is too long", name);
}

static ry_matrix input(ry_type type, char op)
{
    return (ry_matrix){.type = type, .transpose = op != 'N', .conjugate = op == 'C'};
}

static void run_case(bench_run *run, const emulated_case *c, bench_data data)
{
    char name[BENCH_NAME_BYTES];
    name_case(c, data, name);
    if (run->cases != NULL ? fnmatch(run->cases, name, FNM_CASEFOLD) != 0 : !bench_takes(run, c->cost))
        return;
    bench_problem problem = {.config = {sizeof problem.config, .a = input(c->type, c->ops[0]),
                                        .b = input(c->type, c->ops[1]), .c.type = c->type, .m = c->m,
                                        .n = c->n, .k = c->k, .workspace_limit = (size_t)c->cap_gib << 30,
                                        .emulate = 1},
                             .data = data};
    size_t workspace;
    RY_CHECK(bench_problem_complete(&problem, "1", "0"));
    RY_CHECK(ry_gemm_workspace(run->rt, &problem.config, NULL, &workspace));
    bench_row row = bench_measure_product(run, &problem, name);
    row.bytes = (double)workspace;
    bench_report(run, &row);
    if (data == BENCH_SPIKED)
        bench_note(run, "cost over native: %.1f%%", 100 * (row.seconds / row.peer_seconds - 1));
}

static void run_squares(bench_run *run, int n, bench_data data, bench_cost cost)
{
    for (size_t t = 0; t < COUNT(types); t++)
        run_case(run, &(emulated_case){types[t], "NN", n, n, n, 0, cost}, data);
}

void bench_gemm_emulated(bench_run *run)
{
    if (!run->on_gpu) {
        bench_skip(run, "every case: emulation needs a GPU's tensor cores");
        return;
    }
    run->case_seconds = 0.2;
    for (int n = 4096; n <= 16384; n *= 2) {
        char group[BENCH_NAME_BYTES];
        snprintf(group, sizeof group, "order %d", n);
        run_squares(run, n, BENCH_GAUSSIAN, n == 4096 ? QUICK : FULL);
        bench_end_group(run, group);
    }
    for (size_t i = 0; i < COUNT(others); i++)
        run_case(run, &others[i], BENCH_GAUSSIAN);
    bench_end_group(run, "other forms");
    run_squares(run, 8192, BENCH_SPIKED, FULL);
    bench_end_group(run, "declined operands");
    bench_operands_release(run);
}
