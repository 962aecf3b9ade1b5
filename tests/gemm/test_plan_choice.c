/* How a plan chooses its operation: by name, by rule and by measurement. */
#include "gemm/plan.h"
#include "runtime/runtime.h"
#include "tests/gemm/cases.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void every_operation_can_be_named(void **state)
{
    (void)state;
    ry_gemm_operation operation = RY_GEMM_OPERATION_INIT;
    ry_gemm_config config = {sizeof config, RY_GEMM_BATCHED, RY_F64, .m = 8, .n = 8, .k = 8, .batch = 9};
    const int count = ry_gemm_manifest_count(test_rt, RY_DEVICE);
    for (int i = 0; i < count; i++) {
        assert_ok(ry_gemm_manifest(test_rt, RY_DEVICE, i, &operation));
        config.operation = operation.name;
        if (ry_gemm_can_implement(test_rt, &config) == RY_OK)
            assert_string_equal(gemm_check(&config, (gemm_case){0}), operation.name);
        else
            assert_fails(ry_gemm_can_implement(test_rt, &config), RY_ERR_UNSUPPORTED,
                         "cannot do this product: ");
    }
    assert_string_equal(operation.name, "general");
    assert_fails(ry_gemm_manifest(test_rt, RY_DEVICE, count, &operation), RY_ERR_ARGUMENT, "index");
    config.operation = " General\n";
    assert_string_equal(gemm_check(&config, (gemm_case){0}), "general");
}

static void a_tuned_plan_is_right(void **state)
{
    (void)state;
    for (ry_gemm_kind kind = RY_GEMM_BATCHED; kind <= RY_GEMM_PLANAR_BATCHED; kind++)
        gemm_check(&(ry_gemm_config){sizeof(ry_gemm_config), kind, RY_CF32, .m = 7, .n = 5, .k = 6,
                                     .batch = kind == RY_GEMM_PLANAR ? 1 : 300,
                                     .device_scalars = kind == RY_GEMM_ARRAY, .tune_seconds = 0.2},
                   (gemm_case){0});
}

/* Stand-in methods, whose state is non-NULL. Variant 2 returns at once, and the others sleep. */
static int variants[3] = {0, 1, 2};

static ry_status decline(ryi_device *device, const ryi_product *product, ryi_offer *offer)
{
    (void)device, (void)product, (void)offer;
    return RY_ERR_UNSUPPORTED;
}

static ry_status take(ryi_device *device, const ryi_product *product, ryi_offer *offer)
{
    (void)device, (void)product;
    *offer = (ryi_offer){.variants = 3};
    return RY_OK;
}

static ry_status prefer_if_tall(ryi_device *device, const ryi_product *product, ryi_offer *offer)
{
    (void)device;
    *offer = (ryi_offer){.preferred = product->m > 1, .variants = 1};
    return RY_OK;
}

static ry_status create(ryi_device *device, const ryi_product *product, int variant,
                        ry_gemm_operation *chosen, void **made)
{
    (void)device, (void)product, (void)chosen;
    *made = &variants[variant];
    return RY_OK;
}

static ry_status run(void *made, const ryi_product_arguments *arguments)
{
    (void)arguments;
    if (made != &variants[2])
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    return RY_OK;
}

static void keep(void *made)
{
    (void)made;
}

static ryi_method stand_in(const char *name,
                           ry_status (*offer)(ryi_device *, const ryi_product *, ryi_offer *))
{
    return (ryi_method){{.name = name,
                         .input_types = RYI_GEMM_TYPES,
                         .output_types = RYI_GEMM_TYPES,
                         .kinds = 1U << RY_GEMM_PLAIN},
                        .offer = offer,
                        .create = create,
                        .run = run,
                        .destroy = keep};
}

static void expect_choice(ryi_device *device, int64_t m, double tune_seconds, const char *name, int variant)
{
    ryi_gemm_description description;
    ryi_multiplier *multiplier;
    assert_ok(ryi_gemm_describe(
        &(ry_gemm_config){sizeof(ry_gemm_config), .type = RY_F32, .m = m, .n = 1, .k = 1}, &description));
    assert_ok(ryi_multiplier_create(device, &description.product,
                                    (ryi_gemm_wishes){.tune_seconds = tune_seconds}, &multiplier));
    assert_string_equal(multiplier->chosen.name, name);
    assert_ptr_equal(multiplier->state, &variants[variant]);
    ryi_multiplier_destroy(multiplier);
}

static void a_search_overrules_the_rule_and_is_remembered(void **state)
{
    (void)state;
    const ryi_method methods[] = {stand_in("unable", decline), stand_in("able", take),
                                  stand_in("keen", prefer_if_tall), stand_in("general", take)};
    ryi_backend backend = *test_rt->host->backend;
    backend.methods = (const ryi_method *[]){&methods[0], &methods[1], &methods[2], &methods[3], NULL};
    ryi_device *device = test_rt->host;
    const ryi_device original = *device;
    device->backend = &backend;
    /* A model that no earlier search has seen. */
    snprintf(device->model, sizeof device->model, "%d %d %lld", ry_get_backend(test_rt), getpid(),
             (long long)time(NULL));
    expect_choice(device, 1, 0, "able", 0);
    expect_choice(device, 2, 0, "keen", 0);
    expect_choice(device, 2, 60, "able", 2);
    expect_choice(device, 2, 0, "able", 2);
    expect_choice(device, 3, 0, "keen", 0);
    *device = original;
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_operation_can_be_named),
                                       cmocka_unit_test(a_tuned_plan_is_right),
                                       cmocka_unit_test(a_search_overrules_the_rule_and_is_remembered)};
    return run_on_backends(tests);
}
