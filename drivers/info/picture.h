/* A node and its ranks as a picture. */
#ifndef INFO_PICTURE_H
#define INFO_PICTURE_H

#include <jansson.h>
#include <stdbool.h>

/*
 * Draws the machine saved in `topology`, or this one for NULL, with those of `rows` that share the first
 * row's host, as SVG in the file `path`. Says why on stderr if it fails.
 */
bool picture_write(const char *path, const char *topology, const json_t *rows);

#endif
