/* The disk cache. A record is a line holding its checksum, then its bytes; it appears by atomic rename. */
#include "base/cache.h"

#include "base/clock.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { KEY_DIGITS = 32, HEADER_BYTES = KEY_DIGITS + 1, LARGEST_RECORD = 1 << 28, LOCK_PATIENCE_SECONDS = 20 };

void ryi_key_add(ryi_key *key, const void *data, size_t bytes)
{
    const XXH128_hash_t piece = XXH3_128bits(data, bytes);
    const uint64_t both[] = {key->low, key->high, piece.low64, piece.high64};
    const XXH128_hash_t chained = XXH3_128bits(both, sizeof both);
    *key = (ryi_key){chained.low64, chained.high64};
}

void ryi_key_add_string(ryi_key *key, const char *string)
{
    ryi_key_add(key, string, strlen(string));
}

static void make_directories(const char *path)
{
    char partial[PATH_MAX];
    snprintf(partial, sizeof partial, "%s/", path);
    for (char *slash = strchr(partial + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(partial, S_IRWXU);
        *slash = '/';
    }
}

/* Records hold code, so nobody else may be able to write them. */
static bool is_private(int descriptor, struct stat *status)
{
    return fstat(descriptor, status) == 0 && status->st_uid == geteuid() &&
           (status->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

static int open_directory(const ry_options *options)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (options->cache_dir == NULL)
        return -1;
    int directory = open(options->cache_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) {
        make_directories(options->cache_dir);
        directory = open(options->cache_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    struct stat status;
    if (directory < 0 || is_private(directory, &status))
        return directory;
    if (!atomic_flag_test_and_set(&warned))
        ryi_log(options, RY_LOG_WARNING,
                "not using the cache %s, which another user can write; set RANKYARD_CACHE_DIR to a private "
                "directory",
                options->cache_dir);
    close(directory);
    return -1;
}

void ryi_record_open(const ry_options *options, const char *kind, ryi_key key, ryi_record *record)
{
    *record = (ryi_record){.directory = open_directory(options), .lock = -1, .key = key};
    snprintf(record->name, sizeof record->name, "%.24s-%016" PRIx64 "%016" PRIx64, kind, key.high, key.low);
}

/* The checksum covers the key too, so a record under the wrong name is a miss. */
static void format_header(ryi_key key, const void *data, size_t bytes, char header[HEADER_BYTES + 1])
{
    ryi_key_add(&key, data, bytes);
    snprintf(header, HEADER_BYTES + 1, "%016" PRIx64 "%016" PRIx64 "\n", key.high, key.low);
}

static void *read_checked(int file, ryi_key key, size_t *bytes)
{
    struct stat status;
    if (!is_private(file, &status) || status.st_size < HEADER_BYTES || status.st_size > LARGEST_RECORD)
        return NULL;
    const size_t length = (size_t)status.st_size - HEADER_BYTES;
    char found[HEADER_BYTES], expected[HEADER_BYTES + 1];
    char *data = calloc(length + 1, 1);
    if (data != NULL && read(file, found, HEADER_BYTES) == HEADER_BYTES &&
        read(file, data, length) == (ssize_t)length) {
        format_header(key, data, length, expected);
        if (memcmp(found, expected, HEADER_BYTES) == 0) {
            *bytes = length;
            return data;
        }
    }
    free(data);
    return NULL;
}

void *ryi_record_read(const ryi_record *record, size_t *bytes)
{
    const int file = openat(record->directory, record->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return NULL;
    void *data = read_checked(file, record->key, bytes);
    close(file);
    return data;
}

static void lock_name(const ryi_record *record, char name[NAME_MAX])
{
    snprintf(name, NAME_MAX, "%s.lock", record->name);
}

void ryi_record_lock(ryi_record *record)
{
    char name[NAME_MAX];
    lock_name(record, name);
    record->lock =
        openat(record->directory, name, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    /* Polled, so that a stopped holder delays us and no more. */
    const double deadline = ryi_seconds() + LOCK_PATIENCE_SECONDS;
    while (flock(record->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && ryi_seconds() < deadline)
        usleep(1000);
}

void ryi_record_write(const ryi_record *record, const void *data, size_t bytes)
{
    uint64_t unique;
    char temporary[NAME_MAX], header[HEADER_BYTES + 1];
    if (getrandom(&unique, sizeof unique, 0) != sizeof unique)
        return;
    snprintf(temporary, sizeof temporary, "%s.%016" PRIx64, record->name, unique);
    const int file =
        openat(record->directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    format_header(record->key, data, bytes, header);
    const bool whole =
        write(file, header, HEADER_BYTES) == HEADER_BYTES && write(file, data, bytes) == (ssize_t)bytes;
    if (close(file) != 0 || !whole ||
        renameat(record->directory, temporary, record->directory, record->name) != 0)
        unlinkat(record->directory, temporary, 0);
}

void ryi_record_close(ryi_record *record)
{
    if (record->lock >= 0) {
        char name[NAME_MAX];
        lock_name(record, name);
        unlinkat(record->directory, name, 0);
        close(record->lock);
    }
    if (record->directory >= 0)
        close(record->directory);
}
