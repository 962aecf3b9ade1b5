/* For toolkits whose graphs have no conditional nodes. Nothing gets past the check. */
#include "backend/cuda/branch.h"

ry_status ryi_branch_check(const ryi_cuda *cuda)
{
    (void)cuda;
    return RYI_FAIL(RY_ERR_UNSUPPORTED, "it needs a build against CUDA 12.3 or later");
}

ry_status ryi_branch_create(ryi_cuda *cuda, ryi_branch **branch)
{
    (void)branch;
    return ryi_branch_check(cuda);
}

ry_status ryi_branch_run(ryi_branch *branch, const ryi_fork *fork, ry_stream stream)
{
    (void)branch, (void)fork, (void)stream;
    return ryi_branch_check(NULL);
}

int ryi_branch_taken(const ryi_branch *branch)
{
    (void)branch;
    return 0;
}

void ryi_branch_destroy(ryi_branch *branch)
{
    (void)branch;
}
