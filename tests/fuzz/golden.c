#include "golden.h"

#include "format/native/manifest.h"
#include "format/native/names.h"
#include "memory_files.h"

const struct golden *golden_at(int index)
{
    static const char *const names[GOLDEN_COUNT] = {"chain", "plain", "planes", "stream"};
    static struct golden goldens[GOLDEN_COUNT] = {
        {.count = 3}, {.count = 3}, {.count = 1}, {.count = 3}};
    struct golden *golden = &goldens[index];
    if (golden->id)
        return golden;
    const struct path directory = path_join(GOLDEN, names[index]);
    golden->manifest = read_real_file(name_manifest(directory.text).text);
    memcpy(&golden->id, golden->manifest.text + offsetof(struct manifest_header, id),
           sizeof golden->id);
    for (int i = 0; i < golden->count; i++)
        golden->data[i] = read_real_file(name_data(directory.text, golden->id, i).text);
    return golden;
}
