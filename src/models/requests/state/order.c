#include "models/requests/state/order.h"

#include "base/random.h"

static void copy(DemandSummary *to, const DemandSummary *from, uint32_t length) {
    amounts_copy(to->smallest, from->smallest, length);
    to->classes = from->classes;
    to->requirements = from->requirements;
    to->any_node = from->any_node;
    to->reserves = from->reserves;
}

static void include(DemandSummary *sum, const DemandSummary *part, uint32_t length) {
    amounts_lower(sum->smallest, part->smallest, length);
    sum->classes |= part->classes;
    sum->requirements |= part->requirements;
    sum->any_node |= part->any_node;
    sum->reserves |= part->reserves;
}

/* Whether including `part` would leave `sum` as it is. */
static bool covers(const DemandSummary *sum, const DemandSummary *part, uint32_t length) {
    return (part->classes & ~sum->classes) == 0 && (part->requirements & ~sum->requirements) == 0 &&
           sum->any_node >= part->any_node && sum->reserves >= part->reserves &&
           amounts_fit(sum->smallest, part->smallest, length);
}

/* Its subtree has lost something. Returns whether that narrows `below`. Siblings mostly want the
 * same, and then no other entry is read, which in a long order would be far out of the cache. */
static bool narrow(OrderEntry *entry, uint32_t length) {
    if (covers(&entry->own, &entry->below, length)) return false;
    double smallest[SUMMARY_PARTS * MAX_RESOURCES];
    DemandSummary sum = {.smallest = smallest};
    copy(&sum, &entry->own, length);
    if (entry->left != NULL) include(&sum, &entry->left->below, length);
    if (entry->right != NULL) include(&sum, &entry->right->below, length);
    if (covers(&sum, &entry->below, length)) return false;
    copy(&entry->below, &sum, length);
    return true;
}

/* Both stop at the first entry whose sum stays the same, as those above it then do too. */
static void narrow_upward(OrderEntry *entry, uint32_t length) {
    while (entry != NULL && narrow(entry, length)) entry = entry->parent;
}

static void widen_upward(OrderEntry *entry, const DemandSummary *summary, uint32_t length) {
    for (; entry != NULL && !covers(&entry->below, summary, length); entry = entry->parent)
        include(&entry->below, summary, length);
}

static OrderEntry **link_to(QueueOrder *order, const OrderEntry *entry) {
    if (entry->parent == NULL) return &order->root;
    return entry->parent->left == entry ? &entry->parent->left : &entry->parent->right;
}

static void rotate_above_parent(QueueOrder *order, OrderEntry *entry) {
    OrderEntry *parent = entry->parent;
    OrderEntry **inner = parent->left == entry ? &entry->right : &entry->left;
    *link_to(order, entry) = *inner;
    if (*inner != NULL) (*inner)->parent = parent;
    *link_to(order, parent) = entry;
    entry->parent = parent->parent;
    *inner = parent;
    parent->parent = entry;
    copy(&entry->below, &parent->below, order_length(order));
    narrow(parent, order_length(order));
}

/* A subtree in which the sort key belongs. Most go to the front, or near the back, so
 * the search starts from the ends. */
static OrderEntry *subtree_for(const QueueOrder *order, const SortKey *sort_key) {
    if (order->root == NULL || sort_key_before(sort_key, &order->first->sort_key))
        return order->first;
    OrderEntry *entry = order->last;
    while (entry->parent != NULL && sort_key_before(sort_key, &entry->parent->sort_key))
        entry = entry->parent;
    return entry;
}

static void insert(QueueOrder *order, OrderEntry *entry) {
    OrderEntry **link = &order->root;
    OrderEntry *parent = NULL;
    for (OrderEntry *at = subtree_for(order, &entry->sort_key); at != NULL; at = *link) {
        parent = at;
        link = sort_key_before(&entry->sort_key, &at->sort_key) ? &at->left : &at->right;
    }
    if (parent == NULL || link == &order->first->left) order->first = entry;
    if (parent == NULL || link == &order->last->right) order->last = entry;
    *link = entry;
    entry->parent = parent;
    entry->left = entry->right = NULL;
    entry->height = (uint32_t)random_next(&(Random){entry->sort_key.order});
    entry->is_listed = true;
    copy(&entry->below, &entry->own, order_length(order));
    widen_upward(parent, &entry->own, order_length(order));
    while (entry->parent != NULL && entry->parent->height < entry->height)
        rotate_above_parent(order, entry);
}

/* The entry next to it in the order, on one side; or NULL. */
static OrderEntry *neighbour(const OrderEntry *entry, bool after) {
    OrderEntry *below = after ? entry->right : entry->left;
    if (below != NULL) {
        while ((after ? below->left : below->right) != NULL)
            below = after ? below->left : below->right;
        return below;
    }
    while (entry->parent != NULL && (entry->parent->right == entry) == after) entry = entry->parent;
    return entry->parent;
}

void order_remove(QueueOrder *order, OrderEntry *entry) {
    g_assert(entry->is_listed);
    if (entry == order->first) order->first = neighbour(entry, true);
    if (entry == order->last) order->last = neighbour(entry, false);
    while (entry->left != NULL && entry->right != NULL)
        rotate_above_parent(order, entry->left->height > entry->right->height ? entry->left
                                                                              : entry->right);
    OrderEntry *child = entry->left != NULL ? entry->left : entry->right;
    *link_to(order, entry) = child;
    if (child != NULL) child->parent = entry->parent;
    narrow_upward(entry->parent, order_length(order));
    entry->is_listed = false;
}

static bool keeps_its_place(const OrderEntry *entry, const SortKey *sort_key) {
    bool falls_back = sort_key_before(&entry->sort_key, sort_key);
    if (!falls_back && !sort_key_before(sort_key, &entry->sort_key)) return true;
    const OrderEntry *other = neighbour(entry, falls_back);
    return other == NULL || sort_key_before(&other->sort_key, sort_key) != falls_back;
}

void order_place(QueueOrder *order, OrderEntry *entry, SortKey sort_key,
                 const DemandSummary *summary) {
    if (entry->is_listed && !keeps_its_place(entry, &sort_key)) order_remove(order, entry);
    entry->sort_key = sort_key;
    copy(&entry->own, summary, order_length(order));
    if (!entry->is_listed) {
        insert(order, entry);
    } else if (order->first == order->last) {
        copy(&entry->below, summary, order_length(order));
    } else {
        widen_upward(entry, summary, order_length(order));
        narrow_upward(entry, order_length(order));
    }
}

static bool may_exceed(const DemandSummary *summary, const double *headroom, uint32_t width) {
    const double *slack = summary->smallest + (size_t)PART_SLACK * width;
    for (uint32_t r = 0; r < width; r++)
        if (headroom[r] + slack[r] < 0) return true;
    return false;
}

static bool passes(const DemandSummary *summary, NodeFilter *filter, uint32_t width) {
    if ((summary->classes & ~filter->barred) == 0) return false;
    if (filter->unmet != 0 && (summary->requirements & ~filter->unmet) == 0) {
        filter->lacked_node = true;
        return false;
    }
    if (filter->room != NULL && !amounts_fit(summary->smallest, filter->room, width)) {
        filter->lacked_room = true;
        return false;
    }
    const double *smallest = summary->smallest;
    if (summary->any_node && filter->only_reservers_count) /* It is infinite if none reserves. */
        return smallest[(size_t)PART_RESERVERS * width] <= G_MAXDOUBLE;
    if (filter->free == NULL || summary->any_node) return true;
    if (filter->reservers_only) {
        if (amounts_fit(smallest + (size_t)PART_RESERVERS * width, filter->free, width))
            return true;
    } else {
        bool reserves = summary->reserves && !filter->none_reserves;
        if (amounts_fit(smallest, filter->free, width)) return true;
        if (filter->headroom == NULL ? reserves : may_exceed(summary, filter->headroom, width))
            return true;
        if (reserves && amounts_fit(smallest, filter->headroom, width)) return true;
    }
    filter->lacked_room |= summary->reserves;
    filter->lacked_node = true;
    return false;
}

static OrderEntry *first_within(OrderEntry *subtree, NodeFilter *filter, uint32_t width) {
    for (; subtree != NULL && passes(&subtree->below, filter, width); subtree = subtree->right) {
        OrderEntry *found = first_within(subtree->left, filter, width);
        if (found != NULL) return found;
        if (passes(&subtree->own, filter, width)) return subtree;
    }
    return NULL;
}

OrderEntry *order_first(const QueueOrder *order, NodeFilter *filter) {
    if (order->root == NULL || !passes(&order->root->below, filter, order->width)) return NULL;
    if (order->first == order->last) return order->first;
    /* If the very first passes, so does every subtree on the way down to it. */
    NodeFilter trial = *filter;
    if (passes(&order->first->own, &trial, order->width)) return order->first;
    return first_within(order->root, filter, order->width);
}

OrderEntry *order_next(const QueueOrder *order, const OrderEntry *entry, NodeFilter *filter) {
    OrderEntry *found = first_within(entry->right, filter, order->width);
    for (; found == NULL && entry->parent != NULL; entry = entry->parent) {
        OrderEntry *parent = entry->parent;
        if (parent->left != entry) continue;
        if (passes(&parent->own, filter, order->width)) return parent;
        found = first_within(parent->right, filter, order->width);
    }
    return found;
}
