/* The option table: the caller's ry_options merged with RANKYARD_ variables. */
#include "base/options.h"

#include "base/log.h"
#include "base/size.h"
#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "RANKYARD_"

enum { MOST_THREADS = 4096 };

/* A program need not have cleared the padding, so a later member could never use it. */
_Static_assert(offsetof(ry_options, failure_grace) + sizeof(double) == sizeof(ry_options),
               "ry_options must end with a member, not with padding");

typedef enum kind {
    CHOICE,  /* An enum; `values` lists its members in order. */
    FLAG,    /* An int that is on when nonzero. */
    NUMBER,  /* An int from 0 to `largest`, and one of `values` if that is a list. */
    BYTES,   /* A size_t. */
    SECONDS, /* A double; off is negative. */
    STRING
} kind;

typedef struct option {
    ry_option_help help;
    const char *field;
    size_t offset;
    kind kind;
    int largest;
} option;

#define ROW(NAME, member, how, values, meaning)                                                        \
    .help = {PREFIX #NAME, values, meaning}, .field = #member, .offset = offsetof(ry_options, member), \
    .kind = how

static const option table[] = {
    {ROW(BACKEND, backend, CHOICE, "auto|cpu|cuda", "The back end; auto is cuda when there is a GPU.")},
    {ROW(DEVICE, device, NUMBER, "a device number", "The CUDA device to bind to."), .largest = INT_MAX},
    {ROW(DEVICE_MAP, device_map, STRING, "device numbers, such as 3,2,1,0",
         "The CUDA device of each local rank.")},
    {ROW(LAUNCHER, launcher, STRING, "auto, none or a name such as slurm",
         "The launcher whose variables are read; auto takes the innermost.")},
    {ROW(PIN, pin, CHOICE, "auto|on|off",
         "Pin an unbound rank to its cores; auto pins one that has a GPU and no OpenMP binding.")},
    {ROW(THREADS, threads, NUMBER, "a number up to 4096",
         "Host threads for Rankyard's work; 0 is the rank's share of cores."),
     .largest = MOST_THREADS},
    {ROW(VECTOR_BITS, vector_bits, NUMBER, "0|128|256|512",
         "Cap on the width of the host's own vector kernels; 0 is none."),
     .largest = 512},
    {ROW(THREADS_PER_BLOCK, threads_per_block, NUMBER, "a number that the GPU allows",
         "The block size that the program's own kernels query; 0 is 256."),
     .largest = INT_MAX},
    {ROW(INIT_MPI, init_mpi, FLAG, "off|on",
         "Start MPI if it is not up, and end it in the last runtime_finalize.")},
    {ROW(GPU_AWARE_MPI, gpu_aware_mpi, CHOICE, "auto|on|off",
         "Give MPI device pointers; auto asks MPI whether it can take them.")},
    {ROW(NCCL, nccl, CHOICE, "auto|on|off",
         "Use NCCL; auto does where it is found and no ranks share a GPU.")},
    {ROW(TRANSPORT, transport, CHOICE, "auto|direct|nccl|mpi|staged",
         "How a distributed transform's data travel; auto takes the fastest way that works.")},
    {ROW(RANKS_PER_NODE, ranks_per_node, NUMBER, "a number of ranks",
         "Transports take each group of this many ranks for a separate node; 0 keeps the real nodes."),
     .largest = INT_MAX},
    {ROW(SCALAPACK, scalapack, CHOICE, "auto|on|off",
         "Compute p?gemm in librankyard-scalapack; auto leaves small products to ScaLAPACK.")},
    {ROW(EMULATE, emulate, FLAG, "off|on",
         "Let large products go through 8-bit tensor cores, where that is faster and loses no accuracy.")},
    {ROW(OFFLOAD, offload, CHOICE, "auto|on|off",
         "Send products and transforms of host memory through the GPU; auto does where that is faster.")},
    {ROW(HOLD_BLAS, hold_blas, CHOICE, "auto|on|off",
         "Hold an OpenBLAS built on pthreads to one thread during Rankyard's products; auto is on.")},
    {ROW(FFTW_LOCK, fftw_lock, CHOICE, "auto|on|off",
         "Point FFTW's planner hooks at a lock, so that the program may plan while Rankyard does; auto is "
         "on.")},
    {ROW(PRELOAD, preload, FLAG, "off|on", "Load the GPU's libraries at start-up, not on first use.")},
    {ROW(POOL_LIMIT, pool_limit, BYTES, "bytes, such as 512M or 2GiB",
         "Cap on the scratch pool; 0 is none.")},
    {ROW(CACHE_DIR, cache_dir, STRING, "a directory",
         "Where compiled kernels and plans are kept; the default is rankyard under $XDG_CACHE_HOME or "
         "~/.cache.")},
    {ROW(ABORT_ON_ERROR, abort_on_error, FLAG, "off|on", "End the job instead of returning an error.")},
    {ROW(ABORT_ON_GPU_ERROR, abort_on_gpu_error, FLAG, "off|on",
         "End the job on an error from the GPU, and return the others.")},
    {ROW(REPORT, report, FLAG, "off|on", "Print each rank's place and its GPU's properties at start-up.")},
    {ROW(PROFILE, profile, FLAG, "off|on", "Print each operation's calls, time and rates at finalize.")},
    {ROW(PROFILE_JSON, profile_json, STRING, "a file", "Write the same profile to this file, as JSON.")},
    {ROW(WAIT_WARNING, wait_warning, SECONDS, "seconds, such as 300 or 0.5, or off",
         "Warn when a call has waited this long for other ranks; the default is 60.")},
    {ROW(FAILURE_GRACE, failure_grace, SECONDS, "seconds, such as 300 or 0.5, or off",
         "End the job this long after a failure of MPI or NCCL that may leave ranks waiting; the default is "
         "60.")},
    {ROW(LOG, log, CHOICE, "warning|none|info", "What is printed to stderr.")},
};

const ry_option_help *ry_option_describe(int index)
{
    return index >= 0 && (size_t)index < RYI_COUNT(table) ? &table[index].help : NULL;
}

static void *field_of(ry_options *options, const option *row)
{
    return (char *)options + row->offset;
}

/* The position of `text` among the words of "a|b|c", or -1. */
static int position_in(const char *words, ryi_text text)
{
    ryi_text rest = ryi_text_of(words), word;
    for (int position = 0; ryi_text_split(&rest, '|', &word); position++)
        if (ryi_text_equals(word, text))
            return position;
    return -1;
}

static int word_count(const char *words)
{
    int count = 1;
    for (; *words != '\0'; words++)
        count += *words == '|';
    return count;
}

static bool read_choice(const char *words, ryi_text text, int *value)
{
    if (position_in("1|yes|true", text) >= 0)
        text = ryi_text_of("on");
    else if (position_in("0|no|false", text) >= 0)
        text = ryi_text_of("off");
    const int position = position_in(words, text);
    if (position >= 0)
        *value = position;
    return position >= 0;
}

static bool read_bytes(ryi_text text, size_t *bytes)
{
    static const char *const units[] = {"|b", "k|kb|kib", "m|mb|mib", "g|gb|gib", "t|tb|tib"};
    const ryi_text digits = {text.start, (int)strspn(text.start, "0123456789")};
    const ryi_text unit = ryi_text_of(text.start + digits.length);
    int64_t count;
    for (size_t power = 0; power < RYI_COUNT(units); power++)
        if (position_in(units[power], unit) >= 0 &&
            ryi_text_number(digits, INT64_MAX >> (10 * power), &count)) {
            *bytes = (size_t)count << (10 * power);
            return true;
        }
    return false;
}

/* Not strtod, whose decimal point is the locale's. */
static bool read_seconds(ryi_text text, double *seconds)
{
    ryi_text whole, fraction = text;
    int64_t units = 0, parts = 0;
    if (position_in("on|yes|true", text) >= 0) {
        *seconds = 0;
        return true;
    }
    if (position_in("off|no|false", text) < 0) {
        ryi_text_split(&fraction, '.', &whole);
        if (!ryi_text_number(whole, INT64_MAX, &units) ||
            (fraction.start != NULL && !ryi_text_number(fraction, INT64_MAX, &parts)))
            return false;
    }
    *seconds = units != 0 || parts != 0 ? (double)units + (double)parts / pow(10, fraction.length) : -1;
    return true;
}

static bool is_listed(const option *row, int number)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%d", number);
    return row->kind != NUMBER || word_count(row->help.values) == 1 ||
           position_in(row->help.values, ryi_text_of(digits)) >= 0;
}

static bool read_value(const option *row, ryi_text text, void *field)
{
    int64_t number;
    if (row->kind == BYTES)
        return read_bytes(text, field);
    if (row->kind == SECONDS)
        return read_seconds(text, field);
    if (row->kind != NUMBER)
        return read_choice(row->help.values, text, field);
    if (!ryi_text_number(text, row->largest, &number) || !is_listed(row, (int)number))
        return false;
    *(int *)field = (int)number;
    return true;
}

static ry_status check_given(const option *row, const void *field)
{
    if (row->kind == SECONDS && isnan(*(const double *)field))
        return RYI_FAIL(RY_ERR_OPTION, "options->%s is not a number", row->field);
    if (row->kind != CHOICE && row->kind != NUMBER)
        return RY_OK;
    const int value = *(const int *)field;
    if (value < 0 || value > (row->kind == CHOICE ? word_count(row->help.values) - 1 : row->largest) ||
        !is_listed(row, value))
        return RYI_FAIL(RY_ERR_OPTION, "options->%s is %d; it takes %s", row->field, value, row->help.values);
    return RY_OK;
}

/* An empty variable counts as unset, as job scripts often leave them. */
static ryi_text variable(const char *name)
{
    const char *value = getenv(name);
    return ryi_text_of(value != NULL ? value : "");
}

static ry_status resolve_string(ryi_text text, const char *given, const char **field)
{
    if (text.length == 0 && given != NULL)
        text = ryi_text_of(given);
    if (text.length == 0)
        return RY_OK;
    char *copy;
    RYI_NEW(copy, text.length + 1);
    *field = memcpy(copy, text.start, (size_t)text.length);
    return RY_OK;
}

static ry_status resolve_row(const option *row, ry_options *given, ry_options *options)
{
    const ryi_text text = variable(row->help.variable);
    void *field = field_of(options, row);
    if (row->kind == STRING)
        return resolve_string(text, *(const char **)field_of(given, row), field);
    if (text.length == 0)
        return check_given(row, field);
    if (!read_value(row, text, field))
        return RYI_FAIL(RY_ERR_OPTION, "%s is \"%.*s\"; it takes %s", row->help.variable,
                        (int)ryi_min(text.length, 80), text.start, row->help.values);
    return RY_OK;
}

static ry_status default_cache_dir(ry_options *options)
{
    const ryi_text cache_home = variable("XDG_CACHE_HOME"), home = variable("HOME");
    const ryi_text root = cache_home.length != 0 ? cache_home : home;
    if (options->cache_dir != NULL || root.length == 0)
        return RY_OK;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s/rankyard", root.length, root.start,
             cache_home.length != 0 ? "" : "/.cache");
    return resolve_string(ryi_text_of(path), NULL, &options->cache_dir);
}

ry_status ryi_options_resolve(const ry_options *given, ry_options *options)
{
    ry_options copy = RY_OPTIONS_INIT;
    *options = copy;
    if (given != NULL)
        RYI_TRY(ryi_struct_read(&copy, sizeof copy, given, "options"));
    /* A device chosen in the environment overrides either way of choosing one in code. */
    if (variable(PREFIX "DEVICE").length != 0)
        copy.use_device = 1;
    else if (variable(PREFIX "DEVICE_MAP").length != 0)
        copy.use_device = 0;
    *options = copy;
    for (size_t i = 0; i < RYI_COUNT(table); i++)
        if (table[i].kind == STRING)
            *(const char **)field_of(options, &table[i]) = NULL;
    /* The good rows still count after a bad one: they say how to fail, and whether to start MPI first. */
    ry_status status = RY_OK;
    for (size_t i = 0; i < RYI_COUNT(table); i++) {
        const ry_status found = resolve_row(&table[i], &copy, options);
        status = found != RY_OK ? found : status;
    }
    return status != RY_OK ? status : default_cache_dir(options);
}

void ryi_options_warn_unknown(const ry_options *options)
{
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        const size_t length = strcspn(*entry, "=");
        bool known = strncmp(*entry, PREFIX, strlen(PREFIX)) != 0;
        for (size_t i = 0; i < RYI_COUNT(table) && !known; i++)
            known = strlen(table[i].help.variable) == length &&
                    strncmp(*entry, table[i].help.variable, length) == 0;
        if (!known)
            ryi_log(options, RY_LOG_WARNING, "%.*s is not an option; rankyard-info --help lists them",
                    (int)length, *entry);
    }
}

bool ryi_options_openmp_is_sized(void)
{
    return variable("OMP_NUM_THREADS").length != 0;
}

ryi_text ryi_options_foreign(const char *name)
{
    return variable(name);
}

void ryi_options_release(ry_options *options)
{
    for (size_t i = 0; i < RYI_COUNT(table); i++)
        if (table[i].kind == STRING) {
            char **field = field_of(options, &table[i]);
            free(*field);
            *field = NULL;
        }
}
