#include "app/life_cycle/network.h"

#include <openthread/dataset.h>
#include <string.h>

#include "app/try.h"
#include "console/records.h"

/* It leaves a part of a dataset, which dataset_set_first completes. */
otError network_set(otInstance *instance, const void *body, size_t size) {
    const set_network_t *command = body;
    if (size <= sizeof *command || size > sizeof *command + OT_NETWORK_NAME_MAX_SIZE) {
        return OT_ERROR_PARSE;
    }
    if (otDatasetIsCommissioned(instance)) {
        return OT_ERROR_NONE;
    }
    otOperationalDataset dataset = {.mComponents = {.mIsNetworkNamePresent = true,
                                                    .mIsExtendedPanIdPresent = true,
                                                    .mIsMeshLocalPrefixPresent = true}};
    memcpy(dataset.mNetworkName.m8, command + 1, size - sizeof *command);
    memcpy(dataset.mExtendedPanId.m8, command->extended_pan_id, sizeof dataset.mExtendedPanId);
    memcpy(dataset.mMeshLocalPrefix.m8, command->mesh_local_prefix, sizeof dataset.mMeshLocalPrefix);
    otOperationalDatasetTlvs tlvs;
    otDatasetConvertToTlvs(&dataset, &tlvs);
    if (otDatasetGetActive(instance, &dataset) == OT_ERROR_NONE) {
        TRY(otDatasetUpdateTlvs(&dataset, &tlvs));
    }
    return otDatasetSetActiveTlvs(instance, &tlvs);
}
