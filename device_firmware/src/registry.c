/* Look-up of schemes by name or position. */
#include "transcipher.h"

#define ENTRY(descriptor) &descriptor,
static const tc_aead *const aeads[] = {TC_AEADS(ENTRY) NULL};
static const tc_mac *const macs[] = {TC_MACS(ENTRY) NULL};

static int same_name(const char *known, const char *name) {
    if (!name)
        return 0;
    while (*known && *known == *name)
        known++, name++;
    return *known == *name;
}

const tc_aead *tc_aead_at(size_t index) {
    return index < sizeof aeads / sizeof *aeads ? aeads[index] : NULL;
}

const tc_aead *tc_aead_find(const char *name) {
    const tc_aead *const *entry = aeads;
    while (*entry && !same_name((*entry)->name, name))
        entry++;
    return *entry;
}

const tc_mac *tc_mac_at(size_t index) {
    return index < sizeof macs / sizeof *macs ? macs[index] : NULL;
}

const tc_mac *tc_mac_find(const char *name) {
    const tc_mac *const *entry = macs;
    while (*entry && !same_name((*entry)->name, name))
        entry++;
    return *entry;
}
