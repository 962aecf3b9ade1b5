/* Finds the methods that take a product. */
#include "gemm/choice.h"

#include "base/size.h"
#include "base/text.h"
#include "base/type.h"

#include <stdio.h>
#include <string.h>

/* A batch of one is also a single product. */
static unsigned kinds_of(const ryi_product *p)
{
    if (p->pointers)
        return 1U << RY_GEMM_ARRAY;
    const bool planar = p->d.imaginary_stride != 0;
    const unsigned single = 1U << (planar ? RY_GEMM_PLANAR : RY_GEMM_PLAIN);
    return 1U << (planar ? RY_GEMM_PLANAR_BATCHED : RY_GEMM_BATCHED) | (p->batch == 1 ? single : 0);
}

static ry_status ask(ryi_device *device, const ryi_product *p, const ryi_method *method, ryi_offer *offer)
{
    const ry_gemm_operation *about = &method->about;
    const ry_type types[RYI_OPERANDS] = {p->a.type, p->b.type, p->c.type, p->d.type};
    *offer = (ryi_offer){.variants = 1};
    if (ryi_product_is_empty(p))
        return RY_OK;
    for (int i = 0; i < RYI_OPERANDS; i++)
        if (((i <= RYI_B ? about->input_types : about->output_types) >> types[i] & 1) == 0)
            return RYI_FAIL(RY_ERR_UNSUPPORTED, "it does not take %s as config.%c.type",
                            ryi_type(types[i])->name, 'a' + i);
    if ((about->kinds & kinds_of(p)) == 0)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it does not take this config.kind");
    if (p->xor_form && !method->takes_xor_form)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it does not take config.xor_form");
    return method->offer(device, p, offer);
}

static ry_status find_named(ryi_device *device, const ryi_product *product, const char *operation,
                            ryi_candidate *found)
{
    char names[RYI_MESSAGE_BYTES / 2] = "";
    for (const ryi_method *const *method = device->backend->methods; *method != NULL; method++) {
        const char *name = (*method)->about.name;
        if (ryi_text_equals(ryi_text_of(operation), ryi_text_of(name))) {
            found->method = *method;
            const ry_status status = ask(device, product, *method, &found->offer);
            return status == RY_OK
                       ? RY_OK
                       : RYI_FAIL(status, "config.operation is %s, which cannot do this product: %s", name,
                                  ry_error_message());
        }
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used != 0 ? ", " : "", name);
    }
    return RYI_FAIL(RY_ERR_ARGUMENT, "config.operation is \"%.64s\"; the manifest has %s", operation, names);
}

ry_status ryi_candidates_find(ryi_device *device, const ryi_product *product, const char *operation,
                              ryi_candidates *candidates)
{
    ryi_candidate *list = candidates->list;
    candidates->count = 1;
    if (operation != NULL || ryi_product_is_empty(product))
        return find_named(device, product, operation != NULL ? operation : "general", list);
    int count = 0;
    for (const ryi_method *const *method = device->backend->methods;
         *method != NULL && count < RYI_MOST_METHODS; method++) {
        /* On a product that a fast method wants, one run of the general one could outlast a whole search. */
        if (method[1] == NULL && count != 0 && list[0].offer.preferred)
            break;
        ryi_candidate candidate = {.method = *method};
        const ry_status status = ask(device, product, *method, &candidate.offer);
        if (status == RY_ERR_UNSUPPORTED)
            continue;
        RYI_TRY(status);
        const int at = count != 0 && candidate.offer.preferred && !list[0].offer.preferred ? 0 : count;
        memmove(list + at + 1, list + at, (size_t)(count++ - at) * sizeof *list);
        list[at] = candidate;
    }
    candidates->count = count;
    return count != 0
               ? RY_OK
               : RYI_FAIL(RY_ERR_UNSUPPORTED, "no operation can do this product: %s", ry_error_message());
}

size_t ryi_candidates_workspace(const ryi_candidates *candidates)
{
    size_t most = 0;
    for (int i = 0; i < candidates->count; i++)
        if (candidates->list[i].offer.workspace_bytes > most)
            most = candidates->list[i].offer.workspace_bytes;
    return most;
}
