/* The command `cairn`. It uses the public header alone. */
#ifndef CAIRN_CLI_CLI_H
#define CAIRN_CLI_CLI_H

#include <cairn.h>

#include <stdbool.h>
#include <stdio.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };
enum { MAX_AXES = 32 };

enum flag {
    FLAG_JSON = 1,
    FLAG_CHUNKS = 2,
    FLAG_RAW = 4,
    FLAG_NPY = 8,
    FLAG_SLICE = 16,
    FLAG_OPTIONS = 32,
    FLAG_ALONE = 64,
    FLAG_GRAPH = 128,
    FLAG_TOLERANCE = 256,
    FLAG_PREFIX = 512
};

struct invocation;

/* The steps of a series, which it owns. Zeroed, it is empty. */
struct step_list {
    cairn_step *steps;
    size_t count;
    size_t capacity;
};

struct command {
    const char *name;
    const char *synopsis;
    const char *help;
    unsigned flags;          /* that it takes */
    const char *operands[2]; /* their names; the second may be NULL */
    bool parallel;
    bool streams; /* it reads standard input as it comes, and the others from a copy */
    int (*run)(const struct invocation *invocation, cairn_checkpoint *checkpoint);
    /* NULL if it takes single checkpoints alone. */
    int (*run_series)(const struct invocation *invocation, const struct step_list *list);
};

struct invocation {
    const struct command *command;
    unsigned flags;
    bool help;
    const char *path;
    const char *second; /* operand */
    const char *slice;
    const char *tolerance;
    const char *prefix;
    char options[4096];
    cairn_context *context;
    int rank;
    int ranks;   /* 1 unless MPI has been started */
    bool speaks; /* false on all ranks but the first */
};

extern const struct command ls_command, cat_command, verify_command, diff_command, convert_command,
    check_command;

/* Reads what follows the command's name. Returns an exit status. */
int arguments_parse(int count, char **words, struct invocation *invocation);

/* Opens a path, or standard input for "-". */
cairn_status input_open(const struct invocation *invocation, const char *path,
                        cairn_checkpoint **checkpoint);
/* A cairn_write_fn for standard output. */
cairn_status output_write(void *unused, const void *data, size_t size);

/* A bar on standard error, if that is a terminal. Zeroed but for the label, it is ready. */
struct progress {
    const char *label;
    int shown; /* one more than the percent; 0 if there is no bar */
};

/* A cairn_progress_fn. */
void progress_show(int64_t done, int64_t total, void *user);
void progress_end(struct progress *progress);

cairn_status step_list_read(const struct invocation *invocation, struct step_list *list);
void step_list_free(struct step_list *list);
/* Of those that are complete and not set aside; or NULL. */
const cairn_step *step_list_newest(const struct step_list *list);
int ls_series(const struct invocation *invocation, const struct step_list *list);
int verify_series(const struct invocation *invocation, const struct step_list *list);
/* Verifies a checkpoint, unless `opened` is the failure to open it, and says what came of it. */
cairn_status verify_and_tell(const struct invocation *invocation, const char *path,
                             cairn_status opened, cairn_checkpoint *checkpoint);

/* The part of a tensor that --slice selects. */
struct slice {
    int64_t offsets[MAX_AXES];
    int64_t sizes[MAX_AXES];
    bool dropped[MAX_AXES]; /* by a single index */
};

/* `text` may be NULL, for all of it. Returns an exit status. */
int slice_parse(const char *text, const cairn_entry *entry, struct slice *slice);
/* Goes through a slice in row-major order, in pieces of at most so many bytes. */
struct pieces {
    int ndim;
    struct slice whole;
    int64_t steps[MAX_AXES];
    struct slice piece;
    int64_t cells; /* of that; 0 after the last */
};

struct pieces pieces_first(const cairn_entry *entry, const struct slice *slice, int64_t bytes);
void pieces_next(struct pieces *pieces);

/* Reads the slice, or all of the entry for NULL, into packed memory. */
cairn_status slice_read(cairn_checkpoint *checkpoint, const cairn_entry *entry,
                        const struct slice *slice, void *data);

/* Says on standard error what went wrong, and returns `status`. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* With control characters and malformed bytes as \xNN. Returns the characters; `out` may be NULL.
 */
int print_text(FILE *out, const char *text, size_t size);
bool is_utf8(const char *text, size_t size);
void print_json_string(const char *text, size_t size);
/* Valid until the end of the statement that asks for it. */
struct size_text {
    char text[32];
};

struct size_text size_text(int64_t bytes);
void print_size(int64_t bytes);
void print_numbers(int count, const int64_t *numbers);
/* The fewest digits that give the number back in that dtype. A finite one never looks an integer.
 */
void print_float(double number, cairn_dtype dtype);
void print_element(cairn_dtype dtype, const void *element);

#endif
