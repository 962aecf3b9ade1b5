/* The exchange moves every byte to its place: by every way, in any parts, and after a failure. */
#include "backend/share.h"
#include "backend/team.h"
#include "exchange/exchange.h"
#include "tests/fft/oracle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_RANKS = 64, MOST_PARTS = 5 };

/* Exchange i goes from layout i to the other. */
typedef struct trial {
    ry_box whole, layouts[2][MOST_RANKS];
    int64_t element_bytes, fields;
    int buffers[2];
    ryi_transport *transport;
    ryi_exchange *exchanges[2];
    uint64_t runs;
} trial;

static bool on_gpu(void)
{
    return ryi_device_is_gpu(test_rt->device);
}

static void choose(ry_transport transport, int ranks_per_node, ry_switch nccl)
{
    test_rt->options.transport = transport;
    test_rt->options.ranks_per_node = ranks_per_node;
    test_rt->options.nccl = nccl;
}

static trial random_trial(uint64_t *seed, int64_t longest)
{
    static const int64_t element_sizes[] = {3, 4, 8, 16, 16};
    trial made = {.element_bytes = element_sizes[test_random_below(seed, COUNT(element_sizes))]};
    made.fields = 1 + test_random_below(seed, 3);
    for (int axis = 0; axis < 3; axis++)
        made.whole.extents[axis] = 1 + test_random_below(seed, longest);
    for (int side = 0; side < 2; side++) {
        random_layout(seed, &made.whole, test_ranks, made.layouts[side]);
        made.buffers[side] = (int)test_random_below(seed, 2);
    }
    return made;
}

/* From slabs of axis 0 to slabs of `axis`. */
static trial slab_trial(ry_box whole, int axis, int64_t element_bytes, int64_t fields)
{
    trial made = {whole, .element_bytes = element_bytes, .fields = fields, .buffers = {0, 1}};
    for (int side = 0; side < 2; side++)
        for (int rank = 0; rank < test_ranks; rank++) {
            made.layouts[side][rank] = whole;
            assert_ok(ry_box_split(&made.layouts[side][rank], side * axis, rank, test_ranks));
        }
    return made;
}

static trial small_slabs(void)
{
    return slab_trial((ry_box){.extents = {24, 24, 32}}, 1, 16, 1);
}

static ry_status plan_trial(trial *made)
{
    RYI_TRY(ryi_transport_create(test_rt, &test_rt->comm, test_rt->device, &made->transport));
    for (int side = 0; side < 2; side++)
        assert_ok(ryi_layout_check(&test_rt->comm, made->whole.extents, "trial", made->layouts[side]));
    for (int side = 0; side < 2; side++)
        assert_ok(ryi_exchange_create(made->transport, made->element_bytes, made->fields, made->layouts[side],
                                      made->layouts[!side], made->buffers[side], &made->exchanges[side]));
    return RY_OK;
}

static ry_status open_trial(trial *made)
{
    RYI_TRY(plan_trial(made));
    return ryi_transport_open(made->transport);
}

/* Each element is a hash of its run, field and place. Rows are `gap` bytes apart, and planes as many more. */
static char *labels_of(const trial *made, const ry_box *box, int64_t gap, ryi_box_part *part)
{
    const int64_t row = box->extents[2] * made->element_bytes + gap, plane = box->extents[1] * row + gap;
    *part = (ryi_box_part){*box, 0, made->fields, box->extents[0] * plane, NULL, {row, plane}};
    char *labels = calloc((size_t)(made->fields * part->field_pitch) + 1, 1);
    assert_non_null(labels);
    for (int64_t field = 0; field < made->fields; field++)
        for (int64_t point = 0; point < ry_box_points(box); point++) {
            uint64_t place =
                made->runs << 48 | (uint64_t)(field << 32 | global_index(&made->whole, box, point));
            const uint64_t hash[] = {test_random(&place), test_random(&place)};
            const int64_t line = point / box->extents[2];
            memcpy(labels + field * part->field_pitch + line / box->extents[1] * plane +
                       line % box->extents[1] * row + point % box->extents[2] * made->element_bytes,
                   hash, (size_t)made->element_bytes);
        }
    return labels;
}

static void *send_part(const trial *made, int side, const ry_box *box, uint64_t *seed)
{
    static const int64_t gaps[] = {0, 0, 1, 8, 32};
    const int64_t gap = gaps[test_random_below(seed, COUNT(gaps))];
    ryi_box_part part;
    char *labels = labels_of(made, box, gap, &part);
    char *data = test_upload(labels, (size_t)(made->fields * part.field_pitch) + 1);
    free(labels);
    if (gap == 0)
        part.pitches = (ryi_pitches){0};
    part.fields = test_random_below(seed, 2) ? made->fields : 1;
    for (part.field = made->fields - part.fields; part.field >= 0; part.field -= part.fields) {
        part.data = data + part.field * part.field_pitch;
        ryi_exchange_send(made->exchanges[side], &part);
    }
    return data;
}

/* The last rank dawdles before it reads, so that a peer that ran ahead would be caught overwriting. */
static void check_buffer(const trial *made, int side)
{
    ryi_box_part packed;
    char *expected = labels_of(made, &made->layouts[!side][test_rank], 0, &packed);
    const size_t bytes = (size_t)(made->fields * packed.field_pitch);
    char *found = malloc(bytes + 1);
    ryi_device *device = test_rt->device;
    if (test_rank == test_ranks - 1)
        usleep(1000);
    if (bytes != 0)
        assert_ok(device->backend->memory->copy(
            device, found, ryi_transport_buffer(made->transport, made->buffers[side]), bytes, NULL));
    assert_ok(device->backend->stream->finish(device, NULL));
    assert_int_equal(memcmp(found, expected, bytes), 0);
    free(found);
    free(expected);
}

static void check_runs(trial *made, int runs)
{
    for (int run = 0; run < runs; run++) {
        const int side = run % 2;
        uint64_t seed = ++made->runs * MOST_RANKS + (uint64_t)(test_rank + ry_box_points(&made->whole));
        const ry_box *mine = &made->layouts[side][test_rank];
        const int parts = ry_box_points(mine) != 0 ? 1 + (int)test_random_below(&seed, MOST_PARTS) : 0;
        const int axis = (int)test_random_below(&seed, 3), first = (int)test_random_below(&seed, MOST_PARTS);
        void *sources[MOST_PARTS];
        ryi_exchange_begin(made->exchanges[side], NULL);
        for (int i = 0; i < parts; i++) {
            ry_box box = *mine;
            assert_ok(ry_box_split(&box, axis, (first + i) % parts, parts));
            sources[i] = send_part(made, side, &box, &seed);
        }
        assert_ok(ryi_exchange_finish(made->exchanges[side], RY_OK));
        for (int i = 0; i < parts; i++)
            assert_ok(ry_free(test_rt, sources[i]));
        check_buffer(made, side);
    }
}

static void assert_described(const trial *made, const char *words)
{
    const char *description = ryi_transport_describe(made->transport);
    if (test_ranks > 1 && strstr(description, words) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", description, words);
}

static void check_random_trials(uint64_t seed, int count, const char *words)
{
    for (int i = 0; i < count; i++) {
        trial made = random_trial(&seed, i % 4 == 1 ? 48 : 8);
        assert_ok(open_trial(&made));
        assert_described(&made, words);
        check_runs(&made, 3);
        ryi_transport_destroy(made.transport);
    }
}

/* Rank 0 fails before any part, then after all, and then leaves out its parts without saying so. */
static void check_failures(void)
{
    trial made = small_slabs();
    uint64_t seed = 1;
    assert_ok(open_trial(&made));
    for (int kind = 0; kind < 3; kind++) {
        ryi_exchange_begin(made.exchanges[0], NULL);
        void *source =
            test_rank != 0 || kind == 1 ? send_part(&made, 0, &made.layouts[0][test_rank], &seed) : NULL;
        const ry_status status = test_rank == 0 && kind < 2 ? RYI_FAIL(RY_ERR_DEVICE, "it broke") : RY_OK;
        assert_fails(ryi_exchange_finish(made.exchanges[0], status), kind < 2 ? RY_ERR_DEVICE : RY_ERR_STATE,
                     kind < 2 ? "it broke" : "was given 0 of");
        assert_ok(ry_free(test_rt, source));
    }
    /* No message of a failed run is left to cross with the next. */
    check_runs(&made, 2);
    ryi_transport_destroy(made.transport);
}

static void every_way_moves_random_parts_and_survives_failure(void **state)
{
    (void)state;
    const char *direct = on_gpu() ? "CUDA IPC" : "shared memory";
    const struct {
        ry_transport transport;
        int ranks_per_node;
        const char *words;
    } ways[] = {
        {RY_TRANSPORT_DIRECT, 0, direct},
        {RY_TRANSPORT_AUTO, 1, "between nodes"},
        {RY_TRANSPORT_AUTO, 2, test_ranks > 2 ? " within nodes, " : direct},
        {RY_TRANSPORT_STAGED, 0, on_gpu() ? "pinned memory, as RANKYARD_TRANSPORT" : "MPI messages, as"},
    };
    for (size_t i = 0; i < COUNT(ways); i++) {
        choose(ways[i].transport, ways[i].ranks_per_node, RY_OFF);
        check_random_trials(i, on_gpu() ? 6 : 24, ways[i].words);
        check_failures();
    }
}

static void a_forced_way_works_or_is_refused(void **state)
{
    (void)state;
    for (ry_transport way = RY_TRANSPORT_NCCL; way <= RY_TRANSPORT_MPI; way++) {
        choose(way, 0, RY_OFF);
        trial made = small_slabs();
        const ry_status status = open_trial(&made);
        if (on_gpu() && test_ranks > 1 && (way == RY_TRANSPORT_NCCL || status != RY_OK))
            assert_fails(status, RY_ERR_UNSUPPORTED, "RANKYARD_TRANSPORT is");
        else
            check_runs(&made, 2);
        ryi_transport_destroy(made.transport);
    }
    choose(test_rank == 1 ? RY_TRANSPORT_STAGED : RY_TRANSPORT_AUTO, 0, RY_OFF);
    trial made = small_slabs();
    if (test_ranks > 1)
        assert_fails(open_trial(&made), RY_ERR_ARGUMENT, "ranks 0 and 1 disagree on RANKYARD_TRANSPORT");
    ryi_transport_destroy(made.transport);
}

/* Past the cache with odd rows; rows longer than a message; more copies than one launch takes. */
static void large_and_awkward_shapes_arrive(void **state)
{
    (void)state;
    trial shapes[] = {slab_trial((ry_box){.extents = {64, 256, 257}}, 1, 8, 1),
                      slab_trial((ry_box){.extents = {4, 2, 9001}}, 2, 16, 1),
                      slab_trial((ry_box){.extents = {9, 7, 5}}, 1, 16, 70)};
    for (size_t i = 0; i < 2 * COUNT(shapes); i++) {
        choose(i % 2 ? RY_TRANSPORT_STAGED : RY_TRANSPORT_AUTO, 0, RY_OFF);
        assert_ok(open_trial(&shapes[i / 2]));
        check_runs(&shapes[i / 2], 2);
        ryi_transport_destroy(shapes[i / 2].transport);
    }
}

/* Rank 0 sends it all to the last rank. The source's planes overlap, each one element on, to stay small. */
static void a_piece_past_two_gibibytes_arrives(void **state)
{
    (void)state;
    enum { PLANES = 2050, SIDE = 256, PLANE_BYTES = SIDE * SIDE * 16, WORDS = PLANE_BYTES / 8 + 2 * PLANES };
    if (!on_gpu() && getenv("TEST_LARGE") == NULL)
        skip();
    static uint64_t words[WORDS], found[WORDS];
    uint64_t seed = 3;
    for (int i = 0; i < WORDS; i++)
        words[i] = test_random(&seed);
    void *source = test_upload(words, sizeof words);
    ryi_device *device = test_rt->device;
    for (int staged = 0; staged < 2; staged++) {
        choose(staged ? RY_TRANSPORT_STAGED : RY_TRANSPORT_AUTO, 0, RY_OFF);
        trial made = {.whole.extents = {PLANES, SIDE, SIDE}};
        made.layouts[0][0] = made.layouts[1][test_ranks - 1] = made.whole;
        assert_ok(ryi_transport_create(test_rt, &test_rt->comm, device, &made.transport));
        assert_ok(
            ryi_exchange_create(made.transport, 16, 1, made.layouts[0], made.layouts[1], 0, made.exchanges));
        assert_ok(ryi_transport_open(made.transport));
        ryi_exchange_begin(made.exchanges[0], NULL);
        ryi_exchange_send(made.exchanges[0], &(ryi_box_part){made.layouts[0][test_rank], .data = source,
                                                             .pitches = {PLANE_BYTES / SIDE, 16}});
        assert_ok(ryi_exchange_finish(made.exchanges[0], RY_OK));
        const char *buffer = ryi_transport_buffer(made.transport, 0);
        for (int64_t plane = PLANES - 1; plane >= 0 && test_rank == test_ranks - 1; plane -= 683) {
            assert_ok(device->backend->memory->copy(device, found, buffer + plane * PLANE_BYTES, PLANE_BYTES,
                                                    NULL));
            assert_ok(device->backend->stream->finish(device, NULL));
            assert_int_equal(memcmp(found, words + 2 * plane, PLANE_BYTES), 0);
        }
        ryi_transport_destroy(made.transport);
    }
    assert_ok(ry_free(test_rt, source));
}

static void the_bytes_are_known_before_opening(void **state)
{
    (void)state;
    const ry_box whole = {.extents = {(int64_t)2048 * test_ranks, (int64_t)1024 * test_ranks, 1024}};
    for (int ranks_per_node = 0; ranks_per_node < 2; ranks_per_node++) {
        choose(RY_TRANSPORT_AUTO, ranks_per_node, RY_OFF);
        trial made = slab_trial(whole, 1, 16, 1);
        const size_t buffers = 2 * box_bytes(RY_CF64, &made.layouts[0][test_rank]);
        const bool messages = ranks_per_node == 1 && test_ranks > 1;
        assert_ok(plan_trial(&made));
        assert_int_equal(ryi_transport_bytes(made.transport), buffers + (messages ? 64 << 20 : 0));
        ryi_transport_destroy(made.transport);
    }
}

static void check_fall_back(const char *cause)
{
    trial made = small_slabs();
    choose(RY_TRANSPORT_AUTO, 0, RY_OFF);
    assert_ok(open_trial(&made));
    assert_described(&made, "where that failed (rank 1: ");
    assert_described(&made, cause);
    check_runs(&made, 3);
    ryi_transport_destroy(made.transport);
    choose(RY_TRANSPORT_DIRECT, 0, RY_OFF);
    assert_fails(open_trial(&made), RY_ERR_UNSUPPORTED, cause);
    ryi_transport_destroy(made.transport);
}

static ry_status refuse_to_attach(const ryi_share_name *name, size_t bytes, ryi_shared_block *block)
{
    (void)name, (void)bytes, (void)block;
    return RYI_FAIL(RY_ERR_DEVICE, "the peer is hidden");
}

static void messages_take_over_from_a_rank_that_cannot_attach(void **state)
{
    (void)state;
    if (test_ranks == 1)
        skip();
    const ryi_backend *real = test_rt->device->backend;
    static ryi_backend isolated;
    static ryi_share_ops share;
    isolated = *real;
    share = *real->share;
    isolated.share = &share;
    if (test_rank == 1)
        share.attach = refuse_to_attach;
    test_rt->device->backend = &isolated;
    check_fall_back("the peer is hidden");
    test_rt->device->backend = real;
}

static void messages_take_over_when_shared_memory_is_short(void **state)
{
    (void)state;
    if (test_ranks == 1 || on_gpu())
        skip();
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    if (test_rank == 1)
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max}), 0);
    check_fall_back("ulimit -f allows 4096 bytes");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
}

static void ranks_destroy_one_after_another(void **state)
{
    (void)state;
    choose(RY_TRANSPORT_AUTO, 0, RY_OFF);
    for (int round = 0; round < 2; round++) {
        trial made = small_slabs();
        assert_ok(open_trial(&made));
        check_runs(&made, 2);
        for (int turn = 0; turn < test_ranks; turn++) {
            if (turn == (round == 0 ? test_rank : test_ranks - 1 - test_rank))
                ryi_transport_destroy(made.transport);
            MPI_Barrier(MPI_COMM_WORLD);
        }
    }
}

static void nccl_moves_random_parts_and_survives_failure(void **state)
{
    (void)state;
    test_seem_separate_to_nccl(test_rank);
    if (!on_gpu() || test_rt->device->backend->team->load(test_rt->device) != RY_OK)
        skip();
    choose(RY_TRANSPORT_NCCL, 0, RY_ON);
    check_random_trials(7, 4, "NCCL");
    check_failures();
    choose(RY_TRANSPORT_AUTO, 2, RY_ON);
    check_random_trials(8, 3, test_ranks > 2 ? "CUDA IPC within nodes, NCCL" : "CUDA IPC");
}

/* Stands in for NCCL, so that the gathering and the turns are tested without a GPU too. */
static ry_status send_receive_by_mpi(ryi_team *team, ryi_team_message out, ryi_team_message in,
                                     ry_stream stream)
{
    (void)team, (void)stream;
    return RYI_MPI(MPI_Sendrecv, out.data, (int)out.bytes, MPI_BYTE,
                   out.bytes != 0 ? out.peer : MPI_PROC_NULL, 0, in.data, (int)in.bytes, MPI_BYTE,
                   in.bytes != 0 ? in.peer : MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static ry_status find_nothing_wrong(ryi_team *team)
{
    (void)team;
    return RY_OK;
}

static void *enter_nothing(ryi_device *device)
{
    return device;
}

static void leave_nothing(void *entered)
{
    (void)entered;
}

static void a_team_s_turns_match_up(void **state)
{
    (void)state;
    if (on_gpu())
        skip();
    static const ryi_team_ops ops = {.check = find_nothing_wrong, .send_receive = send_receive_by_mpi};
    static const ryi_device_ops device_ops = {.enter = enter_nothing, .leave = leave_nothing};
    static ryi_backend pretend;
    static ryi_alarm quiet;
    ryi_team team = {.device = test_rt->device, .alarm = &quiet};
    const ryi_backend *real = test_rt->device->backend;
    pretend = *real;
    pretend.id = RY_BACKEND_CUDA;
    pretend.team = &ops;
    pretend.device = &device_ops;
    test_rt->device->backend = &pretend;
    test_rt->team = &team;
    test_rt->team_sought = true;
    for (int ranks_per_node = 1; ranks_per_node <= 2; ranks_per_node++) {
        choose(RY_TRANSPORT_AUTO, ranks_per_node, RY_ON);
        check_random_trials(9, 16, test_ranks > ranks_per_node ? "NCCL between nodes" : "shared memory");
        check_failures();
    }
    test_rt->team = NULL;
    test_rt->device->backend = real;
}

static ry_runtime *survivor_s_runtime;
static ryi_transport *survivor;
static bool saw_gpu;

static bool shared_memory_is_mapped(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    bool found = false;
    for (char line[512]; maps != NULL && fgets(line, sizeof line, maps) != NULL;)
        found |= strstr(line, "/memfd:rankyard") != NULL;
    if (maps != NULL)
        fclose(maps);
    return found;
}

/* main destroys it. */
static void a_transport_outlives_mpi(void **state)
{
    (void)state;
    saw_gpu = on_gpu();
    if (saw_gpu)
        skip();
    assert_false(shared_memory_is_mapped());
    choose(RY_TRANSPORT_AUTO, 2, RY_OFF);
    trial made = small_slabs();
    assert_ok(open_trial(&made));
    check_runs(&made, 2);
    assert_true(test_rank != 0 || test_ranks == 1 || shared_memory_is_mapped());
    survivor = made.transport;
    survivor_s_runtime = test_rt;
    ryi_runtime_retain(test_rt);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_moves_random_parts_and_survives_failure),
        cmocka_unit_test(a_forced_way_works_or_is_refused),
        cmocka_unit_test(large_and_awkward_shapes_arrive),
        cmocka_unit_test(a_piece_past_two_gibibytes_arrives),
        cmocka_unit_test(the_bytes_are_known_before_opening),
        cmocka_unit_test(messages_take_over_from_a_rank_that_cannot_attach),
        cmocka_unit_test(messages_take_over_when_shared_memory_is_short),
        cmocka_unit_test(ranks_destroy_one_after_another),
        cmocka_unit_test(nccl_moves_random_parts_and_survives_failure),
        cmocka_unit_test(a_team_s_turns_match_up),
        cmocka_unit_test(a_transport_outlives_mpi),
    };
    const int outcome = run_on_backends_with_mpi(tests);
    if (survivor == NULL)
        return outcome;
    ryi_transport_destroy(survivor);
    ryi_runtime_release(survivor_s_runtime);
    /* Only a GPU's buffers may linger, where a peer was slow to detach. */
    return saw_gpu || !shared_memory_is_mapped() ? outcome : EXIT_FAILURE;
}
