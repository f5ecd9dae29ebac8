/* Feeds a writer that wants each tensor as one chunk from a state that has it in several. */
#ifndef CAIRN_PIPELINE_WHOLES_H
#define CAIRN_PIPELINE_WHOLES_H

#include "pipeline/pipeline.h"
#include "pipeline/tasks.h"

/* Zeroed, it can be freed. */
struct wholes {
    struct feed feed;
    const struct kernels *kernels;
    struct arena arena;
};

void wholes_begin(struct wholes *wholes, const struct kernels *kernels,
                  const struct options *options);
/* The view that stands for all of a tensor, or NULL if memory runs out. */
const struct view *wholes_view(struct wholes *wholes, const struct state_item *item);
void wholes_free(struct wholes *wholes);

#endif
