/* The extensions that a context knows, found by their descriptors: "name[@domain][/version]".
 *
 * Name and domain identify an extension, in any letter case. One registered with the very version
 * is preferred; failing that the newest is told the version and decides for itself. */
#ifndef CAIRN_CODEC_REGISTRY_H
#define CAIRN_CODEC_REGISTRY_H

#include "base/buffer.h"
#include "base/text.h"

enum { DESCRIPTOR_SIZE = 128 };

struct descriptor {
    char name[DESCRIPTOR_SIZE];    /* with the domain */
    char version[DESCRIPTOR_SIZE]; /* "" for none */
};

struct extension {
    struct descriptor descriptor;
    cairn_transform_fn *encode;
    cairn_transform_fn *decode;
    void *user;
    bool built_in;
};

/* A zeroed one has only the extensions that are built in. */
struct registry {
    struct buffer extensions;
};

cairn_status descriptor_parse(struct span text, struct descriptor *descriptor);
void descriptor_append(const struct descriptor *descriptor, char *text, size_t capacity);

/* Replaces one with the same descriptor. */
cairn_status registry_add(struct registry *registry, const char *descriptor,
                          cairn_transform_fn *encode, cairn_transform_fn *decode, void *user);
/* Copies out one that can encode, or decode, with the version that it will be told. */
cairn_status registry_find(const struct registry *registry, const struct descriptor *descriptor,
                           bool encoding, struct extension *found);
void registry_free(struct registry *registry);

#endif
