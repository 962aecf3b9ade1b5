/* In a build without NCCL's header no team is ever formed. */
#include "backend/cuda/gpu.h"
#include "backend/cuda/team.h"

static ry_status absent(void)
{
    return RYI_FAIL(RY_ERR_UNSUPPORTED, "this build has no NCCL; configure again where nccl.h is found");
}

static ry_status load(ryi_device *device)
{
    (void)device;
    return absent();
}

const ryi_team_ops ryi_cuda_team = {.load = load};

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is team.c's. */
ry_status ryi_team_merge(ryi_team *team, ryi_layout layout, ry_status status, int64_t *partial,
                         ry_stream stream)
{
    (void)team, (void)layout, (void)status, (void)partial, (void)stream;
    return absent();
}
