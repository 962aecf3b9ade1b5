/* Prints results as a table or as JSON lines, and failures. */
#include "bench.h"

#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char row_format[] = "  %-*s %10s  %-17s %10s %8s %10s %8s";

typedef struct cell {
    char text[24];
} cell;

static cell number(const char *format, double value)
{
    cell shown = {"-"};
    if (!isnan(value))
        snprintf(shown.text, sizeof shown.text, format, value);
    return shown;
}

static cell duration(double seconds)
{
    if (seconds >= 1)
        return number("%.2f s ", seconds);
    return seconds >= 1e-3 ? number("%.2f ms", seconds * 1e3) : number("%.2f us", seconds * 1e6);
}

const char *bench_backend_name(const bench_run *run)
{
    return run->on_gpu || run->space == RY_HOST ? "cuda" : "cpu";
}

static bool prints_table(const bench_run *run)
{
    return run->rank == 0 && !run->json;
}

static int name_width(const bench_run *run)
{
    return strcmp(run->suite, "sweep") == 0 ? 66 : 40;
}

static const char *exception(const bench_run *run)
{
    return run->ranking != NULL ? run->ranking->exception : NULL;
}

void bench_begin_suite(bench_run *run, const char *suite)
{
    run->suite = suite;
    run->case_seconds = 0;
    if (prints_table(run)) {
        printf("%s on %s, %d rank%s\n", suite, bench_backend_name(run), run->ranks,
               run->ranks == 1 ? "" : "s");
        printf(row_format, name_width(run), "case", "Rankyard", "fastest peer", "its time", "speed-up",
               "floor", "error");
        putchar('\n');
    }
    bench_show_progress(run, "preparing", "the first case");
}

bench_row bench_blank_row(const char *name)
{
    return (bench_row){.name = name, .seconds = NAN, .peer_seconds = NAN, .floor_seconds = NAN, .error = NAN};
}

static json_t *json_bytes(double bytes)
{
    return bytes > 0 ? json_integer((json_int_t)bytes) : NULL;
}

/* json_real gives NULL for what is not finite, which "o?" packs as null. */
static void print_json(const bench_run *run, const bench_row *row)
{
    json_t *object = json_pack(
        "{ss ss ss si so? ss? so? so? so? ss* so* so* ss* ss*}", "suite", run->suite, "case", row->name,
        "backend", bench_backend_name(run), "ranks", run->ranks, "seconds", json_real(row->seconds), "peer",
        row->peer, "peer_seconds", json_real(row->peer_seconds), "floor_seconds",
        json_real(row->floor_seconds), "error", json_real(row->error), "operation", row->operation, "bytes",
        json_bytes(row->bytes), "peer_bytes", json_bytes(row->peer_bytes), "peer_failure",
        row->peer_failure[0] != '\0' ? row->peer_failure : NULL, "exception", exception(run));
    json_dumpf(object, stdout, JSON_REAL_PRECISION(6));
    json_decref(object);
    putchar('\n');
}

static void print_line(const bench_run *run, const bench_row *row)
{
    printf(row_format, name_width(run), row->name, duration(row->seconds).text,
           row->peer != NULL ? row->peer : "-", duration(row->peer_seconds).text,
           number("%.2fx", row->peer_seconds / row->seconds).text, duration(row->floor_seconds).text,
           number("%.0e", row->error).text);
    if (row->peer_failure[0] != '\0')
        printf("  [the peer %s]", row->peer_failure);
    if (exception(run) != NULL)
        printf("  [%s]", exception(run));
    if (row->bytes > 0)
        printf("  %.1f MiB", row->bytes / 0x1p20);
    if (row->peer_bytes > 0)
        printf(", %.2f of the peer's %.1f", row->bytes / row->peer_bytes, row->peer_bytes / 0x1p20);
    if (row->operation != NULL)
        printf("  %s", row->operation);
    putchar('\n');
}

static void include(struct bench_mean *mean, double ratio)
{
    if (!isnan(ratio)) {
        mean->least = mean->count > 0 ? fmin(mean->least, ratio) : ratio;
        mean->logs += log(ratio);
        mean->count++;
    }
}

void bench_report(bench_run *run, const bench_row *row)
{
    if (run->rank != 0 || run->probed_side >= 0)
        return;
    run->last_seconds = row->seconds;
    run->last_peer_seconds = row->peer_seconds;
    if (row->peer_failure[0] == '\0')
        include(&run->speed_up, row->peer_seconds / row->seconds);
    if (run->ranking != NULL)
        bench_rank(run->ranking, row);
    include(&run->of_floor, row->floor_seconds / row->seconds);
    bench_hide_progress();
    if (run->json)
        print_json(run, row);
    else
        print_line(run, row);
    bench_flush();
    bench_show_progress(run, "preparing", "the next case");
}

void bench_flush(void)
{
    if (fflush(stdout) != 0)
        bench_fail("cannot write the results: %m");
}

void bench_end_group(bench_run *run, const char *group)
{
    const struct bench_mean speed_up = run->speed_up, of_floor = run->of_floor;
    run->speed_up = run->of_floor = (struct bench_mean){0};
    if (!prints_table(run) || speed_up.count + of_floor.count == 0)
        return;
    bench_hide_progress();
    printf("  geometric mean for %s:", group);
    if (speed_up.count > 0)
        printf(" speed-up %.2fx (least %.2fx)%s", exp(speed_up.logs / speed_up.count), speed_up.least,
               of_floor.count > 0 ? "," : "");
    if (of_floor.count > 0)
        printf(" %.0f%% of the floor's speed (worst %.2fx its time)",
               100 * exp(of_floor.logs / of_floor.count), 1 / of_floor.least);
    putchar('\n');
}

void bench_end_suite(bench_run *run)
{
    bench_hide_progress();
    bench_end_group(run, run->suite);
    if (prints_table(run))
        putchar('\n');
}

void bench_note(const bench_run *run, const char *format, ...)
{
    if (!prints_table(run))
        return;
    va_list arguments;
    va_start(arguments, format);
    bench_hide_progress();
    fputs("  ", stdout);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

void bench_skip(const bench_run *run, const char *reason)
{
    bench_hide_progress();
    if (run->rank == 0)
        fprintf(stderr, "rankyard-bench: %s: skipped %s\n", run->suite, reason);
}

void bench_exit(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bench_hide_progress();
    fputs("rankyard-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    /* The launcher ends the other ranks. */
    exit(status);
}
