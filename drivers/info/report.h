/* Placements as rows, and rows as JSON or as a table. */
#ifndef INFO_REPORT_H
#define INFO_REPORT_H

#include <rankyard.h>

#include <jansson.h>
#include <stdbool.h>

/* Ends the program if `allocated` is NULL. */
void *report_checked(void *allocated);

/* `host` may be NULL. */
json_t *report_row(const ry_placement *placement, const char *host);

/* Collective over MPI_COMM_WORLD: on rank 0, appends every rank's row to `rows`. */
void report_gather(const json_t *row, json_t *rows);

void report_json(const json_t *rows);
void report_table(const json_t *rows, bool with_heading);

#endif
