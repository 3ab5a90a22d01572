#include "transcipher.h"

const char *tc_status_text(tc_status status) {
    switch (status) {
    case TC_OK:
        return "success";
    case TC_ERR_AUTH:
        return "authentication failed";
    case TC_ERR_SIZE:
        return "wrong size of key, nonce, tag or streamed piece";
    case TC_ERR_LENGTH:
        return "input is too long for the scheme, or empty";
    case TC_ERR_BUFFER:
        return "buffer is too small, misaligned or overlapping";
    case TC_ERR_STATE:
        return "key is not set up, or stream is not open";
    case TC_ERR_KEY:
        return "the scheme does not accept this key";
    case TC_ERR_NULL:
        return "a required pointer is null";
    case TC_ERR_UNSUPPORTED:
        return "the scheme has no such operation";
    default:
        return "unknown status";
    }
}

const char *tc_profile(void) {
#ifdef TC_PROFILE_SMALL
    return "small";
#else
    return "fast";
#endif
}
