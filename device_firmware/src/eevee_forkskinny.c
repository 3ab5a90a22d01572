/* The Eevee modes on ForkSkinny. The limits follow from the widths of the counters. */
#include "eevee.h"
#include "skinny.h"

#define DESCRIPTOR(text, mode, cipher, n, storage, nonce, message_limit, ad_limit)                 \
    {                                                                                              \
        .name = text, .key_bytes = TC_SKINNY_KEY_BYTES, .nonce_bytes = nonce, .tag_bytes = n,      \
        .block_bytes = n, .key_storage = storage, .stream_storage = TC_EEVEE_STREAM_STORAGE,       \
        .max_message = message_limit, .max_ad = ad_limit, .needs_input = 1, .ops = &mode.ops,      \
        .params = &cipher                                                                          \
    }

/* The name is an array of its own, so that the linker drops it with the descriptor. */
#define SCHEME(mode, size, form, text, n, nonce, message_limit, ad_limit)                          \
    static const char mode##_##size##_name[] = text;                                               \
    const tc_aead tc_##mode##_forkskinny_##size =                                                  \
        DESCRIPTOR(mode##_##size##_name, tc_##mode, tc_forkskinny_##form, n,                       \
                   TC_FORKSKINNY_##size##_STORAGE, nonce, message_limit, ad_limit);                \
    const tc_aead tc_##mode##_forkskinny_##size##_encrypt_only =                                   \
        DESCRIPTOR(mode##_##size##_name, tc_##mode##_encrypt_only, tc_forkskinny_##form##_forward, \
                   n, TC_FORKSKINNY_##size##_STORAGE, nonce, message_limit, ad_limit)

SCHEME(umbreon, 64_192, 64_192_runs, "umbreon-forkskinny-64-192", 8, 6, 262136, 262120);
SCHEME(umbreon, 128_256, 128_256_runs, "umbreon-forkskinny-128-256", 16, 14, 524272, 524240);
SCHEME(jolteon, 64_192, 64_192_runs, "jolteon-forkskinny-64-192", 8, 6, 131064, 131048);
SCHEME(jolteon, 128_256, 128_256_runs, "jolteon-forkskinny-128-256", 16, 14, 262128, 262096);
SCHEME(espeon, 128_256, 128_256, "espeon-forkskinny-128-256", 16, 13, UINT32_MAX, 1048512);
SCHEME(espeon, 128_384, 128_384, "espeon-forkskinny-128-384", 16, 16, UINT32_MAX, 1048512);
