/* Chooses among variants that differ only in speed. A record is text, whose first line names the winner. */
#include "tune/tune.h"

#include "base/cache.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/size.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WINNER "variant "
#define TRIED "; %d of %d variants tried"

/* A batch outlasts the clock's jitter, and a rival must beat the leader by more than the noise. */
static const double BATCH_SECONDS = 1e-3, CLEARLY_FASTER = 0.98;
enum { BATCHES = 5, MOST_ITERATIONS = 1000, FILLER = 0x3c, SEED_BYTES = 4096 };

typedef struct timing {
    int variant, iterations;
    double seconds;
    char name[RYI_TUNE_TEXT_BYTES];
} timing;

static void open_record(const ryi_device *device, const ryi_tune_key *key, ryi_record *record)
{
    ryi_key hash = {0};
    const char *const texts[] = {PACKAGE_VERSION, device->model, key->service, key->problem};
    for (size_t i = 0; i < RYI_COUNT(texts); i++)
        ryi_key_add_string(&hash, texts[i]);
    ryi_key_add(&hash, &key->variants, sizeof key->variants);
    ryi_record_open(device->options, "tuning", hash, record);
}

/* NULL, or text to be freed. */
static char *read_record(const ryi_device *device, const ryi_tune_key *key)
{
    ryi_record record;
    size_t bytes;
    open_record(device, key, &record);
    char *text = ryi_record_read(&record, &bytes);
    ryi_record_close(&record);
    return text;
}

int ryi_tune_recall(const ryi_device *device, const ryi_tune_key *key)
{
    int64_t variant = 0;
    char *text = read_record(device, key);
    if (text != NULL && strncmp(text, WINNER, strlen(WINNER)) == 0) {
        const char *digits = text + strlen(WINNER);
        if (!ryi_text_number((ryi_text){digits, (int)strcspn(digits, ":")}, key->variants - 1, &variant))
            variant = 0;
    }
    free(text);
    return (int)variant;
}

bool ryi_tune_is_complete(const ryi_device *device, const ryi_tune_key *key)
{
    char all[RYI_TUNE_TEXT_BYTES], *text = read_record(device, key);
    snprintf(all, sizeof all, TRIED, key->variants, key->variants);
    const bool complete = text != NULL && strstr(text, all) != NULL;
    free(text);
    return complete;
}

ry_status ryi_tune_fill(ryi_device *device, void *block, size_t bytes, ry_stream stream)
{
    const ryi_memory_ops *memory = device->backend->memory;
    unsigned char seed[SEED_BYTES];
    memset(seed, FILLER, sizeof seed);
    RYI_TRY(memory->copy(device, block, seed, bytes < sizeof seed ? bytes : sizeof seed, stream));
    RYI_TRY(device->backend->stream->finish(device, stream));
    for (size_t done = sizeof seed; done < bytes; done *= 2)
        RYI_TRY(memory->copy(device, (char *)block + done, block, done < bytes - done ? done : bytes - done,
                             stream));
    return RY_OK;
}

static void remember(const ryi_device *device, const ryi_tune_key *key, const ryi_tunable *tunable,
                     const timing *best, int tried)
{
    char text[5 * RYI_TUNE_TEXT_BYTES];
    snprintf(text, sizeof text,
             WINNER "%d: %s\nproblem: %s %s\ndevice: %s\nseconds: %.3e (%d iterations" TRIED ")\n"
                    "GB/s: %.1f\nGFLOP/s: %.1f\n",
             best->variant, best->name, key->service, key->problem, device->model, best->seconds,
             best->iterations, tried, key->variants, 1e-9 * tunable->bytes / best->seconds,
             1e-9 * tunable->flops / best->seconds);
    ryi_log(device->options, RY_LOG_INFO, "tuned %s %s: %s", key->service, key->problem, best->name);
    ryi_record record;
    open_record(device, key, &record);
    ryi_record_write(&record, text, strlen(text));
    ryi_record_close(&record);
}

/* Every batch starts from the caller's data, since repeated updates would drift to zeros or infinities. */
static ry_status time_batch(const ryi_tunable *tunable, int iterations, double *seconds)
{
    const double start = ryi_seconds();
    const ry_status status = tunable->run(tunable->state, iterations);
    *seconds = (ryi_seconds() - start) / iterations;
    const ry_status restored = tunable->restore != NULL ? tunable->restore(tunable->state) : RY_OK;
    return status != RY_OK ? status : restored;
}

static ry_status time_variant(const ryi_tunable *tunable, double deadline, timing *t)
{
    double seconds;
    RYI_TRY(tunable->apply(tunable->state, t->variant, t->name));
    RYI_TRY(time_batch(tunable, 1, &seconds));
    t->iterations = (int)fmin(ceil(BATCH_SECONDS / seconds), MOST_ITERATIONS);
    t->seconds = INFINITY;
    for (int batch = 0; batch < BATCHES && (batch == 0 || ryi_seconds() < deadline); batch++) {
        RYI_TRY(time_batch(tunable, t->iterations, &seconds));
        t->seconds = fmin(t->seconds, seconds);
    }
    return RY_OK;
}

ry_status ryi_tune_search(const ryi_device *device, const ryi_tune_key *key, const ryi_tunable *tunable,
                          double seconds, int *winner)
{
    const double deadline = ryi_seconds() + seconds;
    if (tunable->save != NULL)
        RYI_TRY(tunable->save(tunable->state));
    timing best = {0};
    RYI_TRY(time_variant(tunable, deadline, &best));
    int tried = 1;
    for (; tried < key->variants && ryi_seconds() < deadline; tried++) {
        timing rival = {.variant = tried};
        RYI_TRY(time_variant(tunable, deadline, &rival));
        if (rival.seconds < CLEARLY_FASTER * best.seconds)
            best = rival;
    }
    /* A search that was cut short does not replace one that found a variant beyond its reach. */
    *winner = ryi_tune_recall(device, key);
    if (*winner < tried) {
        remember(device, key, tunable, &best, tried);
        *winner = best.variant;
    }
    return RY_OK;
}
