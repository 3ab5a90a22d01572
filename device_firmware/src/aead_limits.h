/* Which lengths an AEAD takes. */
#ifndef TC_AEAD_LIMITS_H
#define TC_AEAD_LIMITS_H

#include "transcipher.h"

static int within_limits(const tc_aead *scheme, size_t ad_size, size_t message_size) {
    return ad_size <= scheme->max_ad && message_size <= scheme->max_message &&
           (!scheme->max_total || (uint64_t)ad_size + message_size <= scheme->max_total);
}

static int complete(const tc_aead *scheme, size_t ad_size, size_t message_size) {
    return within_limits(scheme, ad_size, message_size) &&
           (ad_size || message_size || !scheme->needs_input);
}

#endif
