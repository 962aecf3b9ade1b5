/* Starting and ending the runtime. */
#ifndef RANKYARD_RUNTIME_H
#define RANKYARD_RUNTIME_H

#include "options.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Binds this rank to a GPU and makes the services available. `options` may be NULL.
 *
 * After MPI_Init it is collective over `comm`. Before, it is local and makes no MPI call; `comm` is then
 * first used by the first collective call. Blocking, thread-safe.
 */
ry_status runtime_init(MPI_Comm comm, const ry_options *options, ry_runtime **rt);

/**
 * Ends the runtime, before or after MPI_Finalize. Plans that are still alive keep what they need until they
 * are destroyed. NULL is allowed. Collective while MPI is up, so it may wait until every rank has reached it
 * or MPI_Finalize. No other thread may be using `rt`.
 */
ry_status runtime_finalize(ry_runtime *rt);

/** The back end in use: RY_BACKEND_CPU or RY_BACKEND_CUDA; RY_BACKEND_AUTO for NULL. Local, thread-safe. */
ry_backend ry_get_backend(const ry_runtime *rt);

/**
 * For bindings to other languages: fails with RY_ERR_ARGUMENT as if the function `call` had refused an
 * argument because of `cause`, which sets ry_error_message and obeys abort_on_error. `rt` may be NULL. Local,
 * thread-safe.
 */
ry_status ry_refuse(const ry_runtime *rt, const char *call, const char *cause);

#ifdef __cplusplus
}
#endif

#endif
