/* Status codes and error messages. */
#ifndef RANKYARD_STATUS_H
#define RANKYARD_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

/** Every status, with its meaning. */
#define RY_STATUS_LIST(X)                                                             \
    X(RY_OK, "success")                                                               \
    X(RY_ERR_ARGUMENT, "an argument is not valid")                                    \
    X(RY_ERR_OPTION, "an option has a bad value")                                     \
    X(RY_ERR_LAUNCHER, "the launcher's variables are malformed or disagree with MPI") \
    X(RY_ERR_STATE, "the call is not allowed at this point")                          \
    X(RY_ERR_UNSUPPORTED, "this build or machine cannot do that")                     \
    X(RY_ERR_MEMORY, "out of memory")                                                 \
    X(RY_ERR_LIBRARY, "a library is missing, or one of its calls failed")             \
    X(RY_ERR_DEVICE, "the GPU or its driver failed")                                  \
    X(RY_ERR_MPI, "an MPI call failed")

#define RY_STATUS_MEMBER(name, meaning) name,
typedef enum ry_status { RY_STATUS_LIST(RY_STATUS_MEMBER) } ry_status;
#undef RY_STATUS_MEMBER

/** This thread's last failure: call, rank, cause and remedy. Empty before the first. Local, thread-safe. */
const char *ry_error_message(void);

/** The status's identifier, such as "RY_ERR_MEMORY". Local, thread-safe. */
const char *ry_status_name(ry_status status);

/** The status's meaning in a few words. Local, thread-safe. */
const char *ry_status_meaning(ry_status status);

/** Unless `status` is RY_OK, prints the failure to stderr and ends the job. Use it through RY_CHECK. */
void ry_check(ry_status status, const char *call, const char *file, int line);

/** Ends the job, through MPI_Abort when MPI is up, if `call` fails. */
#define RY_CHECK(call) ry_check((call), #call, __FILE__, __LINE__)

#ifdef __cplusplus
}
#endif

#endif
