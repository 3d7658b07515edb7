#include "requests/address.h"

static guint hash_address(gconstpointer key) {
    const Address *address = key;
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = ((uint64_t)address->owner << 32 | address->location) * golden;
    hash = ((hash >> 32) + hash + (uint64_t)address->priority) * golden;
    return (guint)(((hash >> 32) + hash + address->id) * golden >> 32);
}

static gboolean addresses_equal(gconstpointer left, gconstpointer right) {
    return address_equal(left, right);
}

GHashTable *address_index_new(void) {
    return g_hash_table_new(hash_address, addresses_equal);
}
