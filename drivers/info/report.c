/* Placements as rows, and rows as JSON or as a table. */
#include "drivers/info/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *key;
    int least_width; /* So that rows which ranks print for themselves line up. */
} columns[] = {{"rank", 0},    {"size", 0},   {"local_rank", 0}, {"local_size", 0}, {"launcher", 0},
               {"backend", 0}, {"device", 0}, {"gpu", 12},       {"numa", 0},       {"nic", 7},
               {"threads", 0}, {"pinned", 0}, {"host", 0},       {"cpus", 0}};

enum { COLUMNS = sizeof columns / sizeof *columns, NUMBER_BYTES = 24 };

void *report_checked(void *allocated)
{
    if (allocated != NULL)
        return allocated;
    fputs("rankyard-info: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static json_t *number(int value)
{
    return value >= 0 ? json_integer(value) : NULL;
}

/* Names that are not UTF-8 become null. */
json_t *report_row(const ry_placement *placement, const char *host)
{
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {{"rank", number(placement->rank)},
                  {"size", number(placement->ranks)},
                  {"local_rank", number(placement->local_rank)},
                  {"local_size", number(placement->local_ranks)},
                  {"launcher", json_string(placement->launcher)},
                  {"backend", json_string(placement->backend == RY_BACKEND_CUDA ? "cuda" : "cpu")},
                  {"gpu", json_string(placement->gpu)},
                  {"cpus", json_string(placement->cpus)},
                  {"numa", number(placement->numa)},
                  {"nic", json_string(placement->nic)},
                  {"device", number(placement->device)},
                  {"gpu_name", json_string(placement->gpu_name)},
                  {"gpu_uuid", json_string(placement->gpu_uuid)},
                  {"threads", number(placement->threads)},
                  {"pinned", json_boolean(placement->pinned)},
                  {"host", json_string(host)}};
    json_t *row = report_checked(json_object());
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        json_object_set_new(row, fields[i].key, fields[i].value != NULL ? fields[i].value : json_null());
    return row;
}

void report_gather(const json_t *row, json_t *rows)
{
    int rank, size, longest;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int bytes = (int)json_dumpb(row, NULL, 0, 0) + 1;
    MPI_Allreduce(&bytes, &longest, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    char *texts = report_checked(calloc(rank == 0 ? (size_t)size : 1, (size_t)longest));
    json_dumpb(row, texts, (size_t)longest, 0);
    MPI_Gather(rank == 0 ? MPI_IN_PLACE : texts, longest, MPI_CHAR, texts, longest, MPI_CHAR, 0,
               MPI_COMM_WORLD);
    for (size_t i = 0; rank == 0 && i < (size_t)size; i++)
        json_array_append_new(rows, report_checked(json_loads(texts + i * (size_t)longest, 0, NULL)));
    free(texts);
}

void report_json(const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_dumpf(json_array_get(rows, i), stdout, 0);
        putchar('\n');
    }
}

/* A NULL row is the heading. */
static const char *cell(const json_t *row, int column, char digits[NUMBER_BYTES])
{
    if (row == NULL)
        return columns[column].key;
    const json_t *value = json_object_get(row, columns[column].key);
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_boolean(value))
        return json_is_true(value) ? "yes" : "no";
    snprintf(digits, NUMBER_BYTES, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return json_is_integer(value) ? digits : "-";
}

static void print_row(const json_t *row, const int *widths)
{
    char digits[NUMBER_BYTES];
    for (int column = 0; column < COLUMNS - 1; column++)
        printf("%-*s  ", widths[column], cell(row, column, digits));
    puts(cell(row, COLUMNS - 1, digits));
}

void report_table(const json_t *rows, bool with_heading)
{
    char digits[NUMBER_BYTES];
    int widths[COLUMNS];
    for (int column = 0; column < COLUMNS; column++) {
        widths[column] = columns[column].least_width;
        /* One past the last row is NULL, so the heading is measured too. */
        for (size_t i = 0; i <= json_array_size(rows); i++) {
            const int width = (int)strlen(cell(json_array_get(rows, i), column, digits));
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    if (with_heading)
        print_row(NULL, widths);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(json_array_get(rows, i), widths);
}
