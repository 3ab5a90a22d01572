/* Umbreon, Jolteon and Espeon on any forkcipher.
 *
 * A descriptor names one of these operation tables, has a tc_forkcipher as its `params`, that
 * cipher's expanded key as its key storage and TC_EEVEE_STREAM_STORAGE, and sets `needs_input`.
 */
#ifndef TC_EEVEE_H
#define TC_EEVEE_H

#include "forkcipher.h"
#include "scheme.h"

extern const tc_aead_ops tc_umbreon_ops, tc_jolteon_ops, tc_espeon_ops;

#endif
