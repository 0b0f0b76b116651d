/* Python allocates the library's structures, and never looks inside these. */
#include "jedi/sensor.h"

#define EXPORT_SIZE(type) const size_t sizeof_##type = sizeof(type)

EXPORT_SIZE(jedi_params);
EXPORT_SIZE(jedi_key);
EXPORT_SIZE(jedi_pattern);
EXPORT_SIZE(jedi_prepared);
EXPORT_SIZE(jedi_random);
EXPORT_SIZE(jedi_revocations);
EXPORT_SIZE(jedi_rotation);
EXPORT_SIZE(jedi_sensor);
EXPORT_SIZE(jedi_session);

const size_t jedi_max_params_bytes = JEDI_PARAMS_BYTES(JEDI_MAX_TREE_DEPTH);
const size_t jedi_max_key_bytes = JEDI_KEY_BYTES(JEDI_MAX_SLOTS);
const size_t jedi_max_wrapped_key_bytes =
    JEDI_WRAPPED_KEY_BYTES(JEDI_MAX_URI_BYTES, JEDI_MAX_CIPHERTEXTS, true);
