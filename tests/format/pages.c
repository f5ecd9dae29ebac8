/* A manifest with far more pages than travel with its directory. */
#include "base/unit.h"

#include "image.h"
#include "runtime/context.h"

enum { CHUNKS = 24000, PAGE_BYTES = 256 * 6, SENT = 64 * 1024 };

static char directory[] = "pages-XXXXXX";
static cairn_context *context;
static struct image images[FILES];
static struct file_system counting;
static int manifest_descriptor = -1;
static int64_t manifest_bytes;

static int open_and_note(file_system *self, const char *path, enum open_mode mode)
{
    const int descriptor = posix_file_system.open(self, path, mode);
    if (strstr(path, "/manifest"))
        manifest_descriptor = descriptor;
    else if (descriptor == manifest_descriptor)
        manifest_descriptor = -1;
    return descriptor;
}

static int64_t read_and_count(file_system *self, int descriptor, void *data, size_t size,
                              int64_t offset)
{
    manifest_bytes += descriptor == manifest_descriptor ? (int64_t)size : 0;
    return posix_file_system.read(self, descriptor, data, size, offset);
}

static cairn_status add_cells(cairn_state *state, int64_t first, int64_t count, int32_t *cells)
{
    return cairn_add_tensor(state, "u",
                            &(cairn_tensor){CAIRN_I32, 1, NUMBERS(CHUNKS), &first, &count, cells});
}

static void save(void)
{
    static int32_t cells[CHUNKS];
    cairn_state *state = cairn_state_new();
    for (int32_t i = 0; i < CHUNKS; i++) {
        cells[i] = 7 * i;
        assert_ok(add_cells(state, i, 1, &cells[i]));
    }
    assert_ok(cairn_save(context, state, directory, NULL));
    cairn_state_free(state);
    images_read(directory, images);
}

static int set_up(void **unused __attribute__((unused)))
{
    assert_non_null(mkdtemp(directory));
    assert_ok(cairn_init_serial("sync=false,threads=0", &context));
    counting = posix_file_system;
    counting.open = open_and_note;
    counting.read = read_and_count;
    context->pipeline.files = &counting;
    save();
    return 0;
}

static int tear_down(void **unused __attribute__((unused)))
{
    images_remove(directory, images);
    return (int)cairn_finalize(context);
}

static cairn_checkpoint *open_checkpoint(void)
{
    cairn_checkpoint *checkpoint;
    manifest_bytes = 0;
    assert_ok(cairn_open(context, directory, NULL, &checkpoint));
    return checkpoint;
}

static cairn_status read_cells(cairn_checkpoint *checkpoint, int64_t first, int64_t count)
{
    static int32_t cells[CHUNKS];
    cairn_state *state = cairn_state_new();
    assert_ok(add_cells(state, first, count, memset(cells, 0xee, sizeof cells)));
    manifest_bytes = 0;
    const cairn_status status = cairn_read(checkpoint, state);
    for (int64_t i = 0; !status && i < count; i++)
        assert_int_equal(cells[i], 7 * (first + i));
    cairn_state_free(state);
    return status;
}

TEST(a_read_fetches_only_the_pages_that_it_touches_and_those_once)
{
    const uint64_t start = HEADER_SIZE + image_get(&images[MANIFEST], AT_DIRECTORY_SIZE) + SENT;
    cairn_checkpoint *checkpoint = open_checkpoint();
    assert_true(images[MANIFEST].size > start + SENT / 2);
    assert_in_range(manifest_bytes, 1, start + HEADER_SIZE);
    assert_ok(read_cells(checkpoint, 20000, 10));
    assert_in_range(manifest_bytes, PAGE_BYTES, 2 * PAGE_BYTES - 1); /* with the page of parts */
    assert_ok(read_cells(checkpoint, 20100, 10));
    assert_int_equal(manifest_bytes, 0);
    assert_ok(read_cells(checkpoint, 256 * 70 - 1, 2));
    assert_int_equal(manifest_bytes, 2 * PAGE_BYTES);
    assert_ok(read_cells(checkpoint, 0, CHUNKS));
    cairn_close(checkpoint);
}

TEST(a_damaged_page_harms_only_the_reads_that_need_it)
{
    images[MANIFEST].bytes[images[MANIFEST].size - 100] ^= 1; /* in the last page of chunks */
    image_write(&images[MANIFEST], images[MANIFEST].size);
    cairn_checkpoint *checkpoint = open_checkpoint();
    assert_fails(read_cells(checkpoint, CHUNKS - 1, 1), CAIRN_ERR_CORRUPT, "page");
    assert_ok(read_cells(checkpoint, 0, CHUNKS - 256));
    assert_fails(cairn_verify(checkpoint), CAIRN_ERR_CORRUPT, "manifest");
    cairn_close(checkpoint);
}

TEST(no_page_comes_from_a_later_save)
{
    cairn_checkpoint *checkpoint = open_checkpoint();
    save();
    assert_fails(read_cells(checkpoint, 20000, 1), CAIRN_ERR_CHANGED, "replaced");
    cairn_close(checkpoint);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_fetches_only_the_pages_that_it_touches_and_those_once),
        cmocka_unit_test(a_damaged_page_harms_only_the_reads_that_need_it),
        cmocka_unit_test(no_page_comes_from_a_later_save),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
