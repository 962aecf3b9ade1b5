/* Every instruction set that this processor has gives the same bits, on any number of threads. */
#include "backend/cpu/tile/steps.h"
#include "reduce/engine.h"
#include "runtime/runtime.h"
#include "tests/reduce/oracle.h"

#include <stdio.h>
#include <stdlib.h>

enum { SITE = 6, N = 9001 * SITE, RESULTS = 8 };

static const char PROGRAM[] = "s = sum(x); n = norm(x); m = max(abs(x)); i = argmax(abs(x))\n"
                              "y = y*x + 1; z = z/3 + re(y); t = sum(conj(y)*z); h = mean(site(abs2(z)))";

static void run_with(const ryi_step_table *table, int threads, spread kind, double *results)
{
    static const ry_type types[] = {RY_F64, RY_CF32, RY_CFIX16};
    uint64_t seed = kind;
    test_vector x = vector_random(&seed, kind, RY_F64, N, 1, SITE);
    test_vector y = vector_random(&seed, UNIFORM, RY_CF32, N, 1, SITE);
    test_vector z = vector_random(&seed, UNIFORM, RY_CFIX16, N, 1, SITE);
    ryi_device device = *test_rt->host;
    device.threads = threads;
    ryi_engine *engine;
    assert_ok(ryi_engine_create(
        &device, &(ry_reduce_config){.program = PROGRAM, "x y z", .types = types, .site = SITE}, NULL,
        &engine));
    assert_ok(ryi_engine_compile(engine, (ryi_pass_options){.delivery = RYI_RESULTS_ON_DEVICE}));
    ryi_pass_use_steps(engine->pass, table);
    assert_ok(engine->ops->start(engine->pass, &(ryi_pass_arguments){N, (void *[]){x.host, y.host, z.host},
                                                                     (float *[]){NULL, NULL, z.host_scales},
                                                                     .results = results}));
    assert_same(results[0], oracle_sum((const double *)x.host, N));
    assert_same(results[1], oracle_norm((const double *)x.host, N));
    ryi_engine_destroy(engine);
    vector_free(&x);
    vector_free(&y);
    vector_free(&z);
}

static void all_agree(void **state)
{
    (void)state;
    enum { WIDER = 2 };
    const ryi_step_table *const wider[WIDER] = {ryi_steps_avx2(), ryi_steps_avx512()};
    for (spread kind = 0; kind < SPREADS; kind++) {
        double first[RESULTS] = {0}, other[RESULTS] = {0};
        run_with(ryi_steps_baseline(), 1, kind, first);
        for (int i = 0; i < WIDER; i++) {
            run_with(wider[i] != NULL ? wider[i] : ryi_steps_baseline(), 2 + i, kind, other);
            assert_memory_equal(other, first, sizeof first);
        }
    }
    for (int i = 0; i < WIDER; i++)
        if (wider[i] != NULL)
            printf("compared %s\n", wider[i]->name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_agree)};
    return run_on_backends(tests);
}
