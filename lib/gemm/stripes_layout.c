/* Cuts a product of row stripes into local products, and shares out its workspace limit. */
#include "base/size.h"
#include "gemm/stripes.h"

enum {
    UNIT = 16, /* Panels and blocks are multiples of this, which keeps them aligned. */
    /* Each panel of a triangle reads A again, so narrower ones would be bound by memory. */
    HOST_PANEL = 48,
    GPU_PANEL = 128,
    DIRECT_BYTES = 256 << 10, /* The GPU writes a partial up to this long straight into the message. */
    /* A block that is multiplied in place should stay in the cores' caches, or fill the GPU. */
    THREAD_BLOCK_BYTES = 512 << 10,
    GPU_BLOCK_BYTES = 256 << 20,
    TALL_ENOUGH = 1024 /* Rows in a block, to repay reading B. */
};

ryi_product ryi_stripes_product(const ryi_stripes_piece *piece, size_t workspace_limit)
{
    ryi_product product = ryi_shape_product(&piece->shape, workspace_limit);
    product.hurried = false;
    return product;
}

void ryi_stripes_usage(const ry_stripes *plan, size_t *host_bytes, size_t *device_bytes)
{
    *host_bytes = plan->method_scratch;
    *device_bytes = plan->streaming_bytes;
    for (int i = 0; i < RYI_STRIPES_ROLES; i++)
        *(plan->buffers[i].kind == RYI_MEMORY_DEVICE ? device_bytes : host_bytes) += plan->buffers[i].bytes;
}

static size_t usage(const ry_stripes *plan)
{
    size_t host_bytes, device_bytes;
    ryi_stripes_usage(plan, &host_bytes, &device_bytes);
    return host_bytes + device_bytes;
}

static ry_status check_fit(const ry_stripes *plan, size_t limit)
{
    RYI_REQUIRE(usage(plan) <= limit, "config.workspace_limit is %zu bytes; this product needs at least %zu",
                limit, usage(plan));
    return RY_OK;
}

static ryi_stripes_buffer buffer_on(ryi_device *device, int64_t bytes)
{
    return (ryi_stripes_buffer){device, ryi_device_is_gpu(device) ? RYI_MEMORY_DEVICE : RYI_MEMORY_HOST,
                                .bytes = (size_t)bytes};
}

static ryi_stripes_buffer pinned_buffer(const ry_stripes *plan, int64_t bytes)
{
    return (ryi_stripes_buffer){plan->rt->device, RYI_MEMORY_PINNED, .bytes = (size_t)bytes};
}

/* The local product before it is cut. */
static ryi_gemm_shape whole_shape(const ryi_stripes_request *r)
{
    return (ryi_gemm_shape){.m = r->inner ? r->m : r->rows,
                            .n = r->n,
                            .k = r->inner ? r->rows : r->m,
                            .lda = r->ld[RYI_A],
                            .ldb = r->ld[RYI_B],
                            .ldc = r->ld[RYI_C],
                            .type = r->type,
                            .op_a = r->op};
}

/* Returns the panels' elements. A streamed product is bound by its copies, which panels would repeat. */
static int64_t cut_panels(ry_stripes *plan, bool streams)
{
    const ryi_stripes_request *r = &plan->request;
    const int64_t least = ryi_device_is_gpu(plan->device) ? GPU_PANEL : HOST_PANEL;
    const int64_t count =
        r->triangle == RYI_WHOLE || streams ? 1 : ryi_max(1, ryi_min(r->n / least, RYI_STRIPES_PIECES));
    const int64_t width = ryi_ceil_div(r->n, count * UNIT) * UNIT;
    int64_t offset = 0;
    for (int64_t column = 0; column < r->n; column += width) {
        ryi_stripes_piece *panel = &plan->pieces[plan->piece_count++];
        *panel = (ryi_stripes_piece){whole_shape(r), .row = r->triangle == RYI_LOWER ? column : 0,
                                     .column = column, .offset = offset};
        panel->shape.n = ryi_min(width, r->n - column);
        panel->shape.m = r->triangle == RYI_UPPER ? column + panel->shape.n : r->m - panel->row;
        panel->shape.ldc = panel->shape.m;
        offset += panel->shape.m * panel->shape.n;
    }
    return offset;
}

static void size_inner(ry_stripes *plan, bool works, bool streams)
{
    const ryi_stripes_request *r = &plan->request;
    const int64_t partial = works ? cut_panels(plan, streams) : 0;
    const int64_t message = ryi_max(partial, ryi_stripes_summed(r) + RYI_STRIPES_TRAILER);
    plan->buffers[RYI_STRIPES_MESSAGE] = pinned_buffer(plan, message * r->element);
    if (ryi_device_is_gpu(plan->device) && partial * r->element > DIRECT_BYTES)
        plan->buffers[RYI_STRIPES_PARTIAL] = buffer_on(plan->device, partial * r->element);
    if (r->matrices[RYI_C].on_device)
        plan->buffers[RYI_STRIPES_SMALL] = pinned_buffer(plan, r->m * r->n * r->element);
}

static void size_copy_of_b(ry_stripes *plan)
{
    const ryi_stripes_request *r = &plan->request;
    const int64_t bytes = r->m * r->n * r->element;
    const bool on_gpu = ryi_device_is_gpu(plan->device);
    if (!plan->mixed && r->matrices[RYI_B].on_device != on_gpu)
        plan->buffers[RYI_STRIPES_SMALL] =
            on_gpu ? buffer_on(plan->device, bytes) : pinned_buffer(plan, bytes);
}

static void cut_blocks(ry_stripes *plan, bool streams, size_t room)
{
    const ryi_stripes_request *r = &plan->request;
    ryi_gemm_shape shape = whole_shape(r);
    if (plan->buffers[RYI_STRIPES_SMALL].bytes != 0)
        shape.ldb = r->m;
    if (r->in_place && r->m != 0) {
        const int64_t row_bytes = r->m * r->element;
        const int64_t wanted = streams || ryi_device_is_gpu(plan->device)
                                   ? GPU_BLOCK_BYTES
                                   : (int64_t)THREAD_BLOCK_BYTES * plan->device->threads;
        const int64_t most =
            ryi_min(ryi_max(wanted / row_bytes, TALL_ENOUGH), (int64_t)(room / 2 / (size_t)row_bytes));
        shape.m = shape.lda = ryi_min(r->rows, most > UNIT ? most - most % UNIT : ryi_max(most, 1));
        plan->buffers[RYI_STRIPES_BLOCK] = buffer_on(plan->device, shape.m * row_bytes);
    }
    plan->pieces[plan->piece_count++].shape = shape;
    shape.m = r->rows % shape.m;
    if (shape.m != 0)
        plan->pieces[plan->piece_count++].shape = shape;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* The pieces run one at a time, so they share their workspace. */
static ry_status size_methods(ry_stripes *plan, bool streams, size_t room)
{
    plan->method_limit = plan->mixed ? 0 : streams ? room / 8 : room;
    plan->streaming_limit = room - plan->method_limit;
    size_t workspace = 0;
    for (int i = 0; i < plan->piece_count; i++) {
        size_t host_bytes, bytes;
        if (streams) {
            const ryi_product product = ryi_stripes_product(&plan->pieces[i], plan->streaming_limit);
            const ry_status status = ryi_streamed_size(&product, &bytes);
            if (status == RY_OK)
                plan->streaming_bytes = larger(plan->streaming_bytes, bytes);
            else if (plan->mixed)
                return RYI_FAIL(RY_ERR_ARGUMENT,
                                "config.workspace_limit is too small to bring the host's stripe to the GPU");
        }
        if (plan->mixed)
            continue;
        const ryi_product product = ryi_stripes_product(&plan->pieces[i], plan->method_limit);
        RYI_TRY(ryi_multiplier_size(plan->device, &product, (ryi_gemm_wishes){0}, &host_bytes, &bytes));
        plan->method_scratch += host_bytes - sizeof(ryi_multiplier);
        workspace = larger(workspace, bytes);
    }
    plan->buffers[RYI_STRIPES_METHOD] = buffer_on(plan->device, (int64_t)workspace);
    return RY_OK;
}

ry_status ryi_stripes_lay_out(ry_stripes *plan)
{
    const ryi_stripes_request *r = &plan->request;
    const ryi_gemm_shape shape = whole_shape(r);
    const ryi_product whole = ryi_shape_product(&shape, 0);
    const bool works = !ryi_product_is_empty(&whole) && (!r->inner || r->rows != 0);
    const bool on_gpu = r->matrices[r->inner ? RYI_B : RYI_C].on_device;
    plan->mixed = works && whole.k != 0 && r->matrices[RYI_A].on_device != on_gpu;
    plan->device = on_gpu && !plan->mixed ? plan->rt->device : plan->rt->host;
    ryi_effort effort = ryi_streaming_effort(&whole);
    effort.gpu_seconds += RYI_SPREAD_STREAMING_SECONDS;
    const bool streams = plan->mixed || (works && !on_gpu && ryi_offload_pays(plan->rt, effort, false));
    if (r->inner)
        size_inner(plan, works, streams);
    else if (works)
        size_copy_of_b(plan);
    const size_t limit =
        r->workspace_limit != 0 ? r->workspace_limit : usage(plan) + RYI_DEFAULT_WORKSPACE_LIMIT;
    RYI_TRY(check_fit(plan, limit));
    if (works && !r->inner)
        cut_blocks(plan, streams, limit - usage(plan));
    RYI_TRY(check_fit(plan, limit));
    /* The methods do signed arithmetic on their limits. */
    const size_t room = limit - usage(plan);
    RYI_TRY(size_methods(plan, streams, room < INT64_MAX ? room : INT64_MAX));
    return check_fit(plan, limit);
}
