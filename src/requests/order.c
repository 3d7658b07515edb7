#include "requests/order.h"

#include "base/random.h"

static void include(Appetite *sum, const Seat *subtree, uint32_t length) {
    if (subtree == NULL) return;
    amounts_lower(sum->smallest, subtree->below.smallest, length);
    sum->classes |= subtree->below.classes;
    sum->eager |= subtree->below.eager;
    sum->hopeful |= subtree->below.hopeful;
}

static void sum_up(Seat *seat, uint32_t length) {
    amounts_copy(seat->below.smallest, seat->own.smallest, length);
    seat->below.classes = seat->own.classes;
    seat->below.eager = seat->own.eager;
    seat->below.hopeful = seat->own.hopeful;
    include(&seat->below, seat->left, length);
    include(&seat->below, seat->right, length);
}

/* Stops at the first seat whose sum stays the same, as those above it then do too. */
static void sum_up_to_root(Seat *seat, uint32_t length) {
    for (; seat != NULL; seat = seat->parent) {
        double smallest[2 * MAX_RESOURCES];
        Appetite before = seat->below;
        amounts_copy(smallest, before.smallest, length);
        sum_up(seat, length);
        bool same = before.classes == seat->below.classes && before.eager == seat->below.eager &&
                    before.hopeful == seat->below.hopeful;
        for (uint32_t r = 0; r < length; r++) same &= smallest[r] == seat->below.smallest[r];
        if (same) return;
    }
}

static Seat **link_to(Order *order, const Seat *seat) {
    if (seat->parent == NULL) return &order->root;
    return seat->parent->left == seat ? &seat->parent->left : &seat->parent->right;
}

static void rotate_above_parent(Order *order, Seat *seat) {
    Seat *parent = seat->parent;
    Seat **inner = parent->left == seat ? &seat->right : &seat->left;
    *link_to(order, seat) = *inner;
    if (*inner != NULL) (*inner)->parent = parent;
    *link_to(order, parent) = seat;
    seat->parent = parent->parent;
    *inner = parent;
    parent->parent = seat;
    sum_up(parent, order_length(order));
    sum_up(seat, order_length(order));
}

static void insert(Order *order, Seat *seat) {
    Seat **link = &order->root;
    Seat *parent = NULL;
    while (*link != NULL) {
        parent = *link;
        link = standing_before(&seat->standing, &parent->standing) ? &parent->left : &parent->right;
    }
    *link = seat;
    seat->parent = parent;
    seat->left = seat->right = NULL;
    seat->height = (uint32_t)random_next(&(Random){seat->standing.order});
    seat->seated = true;
    sum_up(seat, order_length(order));
    sum_up_to_root(parent, order_length(order));
    while (seat->parent != NULL && seat->parent->height < seat->height)
        rotate_above_parent(order, seat);
}

void order_remove(Order *order, Seat *seat) {
    while (seat->left != NULL && seat->right != NULL)
        rotate_above_parent(order,
                            seat->left->height > seat->right->height ? seat->left : seat->right);
    Seat *child = seat->left != NULL ? seat->left : seat->right;
    *link_to(order, seat) = child;
    if (child != NULL) child->parent = seat->parent;
    sum_up_to_root(seat->parent, order_length(order));
    seat->seated = false;
}

/* The seat next to it in the order, on one side; or NULL. */
static const Seat *neighbour(const Seat *seat, bool after) {
    const Seat *below = after ? seat->right : seat->left;
    if (below != NULL) {
        while ((after ? below->left : below->right) != NULL)
            below = after ? below->left : below->right;
        return below;
    }
    while (seat->parent != NULL && (seat->parent->right == seat) == after) seat = seat->parent;
    return seat->parent;
}

static bool keeps_its_place(const Seat *seat, const Standing *standing) {
    bool falls_back = standing_before(&seat->standing, standing);
    if (!falls_back && !standing_before(standing, &seat->standing)) return true;
    const Seat *other = neighbour(seat, falls_back);
    return other == NULL || standing_before(&other->standing, standing) != falls_back;
}

void order_place(Order *order, Seat *seat, Standing standing, const Appetite *appetite) {
    if (seat->seated && !keeps_its_place(seat, &standing)) order_remove(order, seat);
    seat->standing = standing;
    amounts_copy(seat->own.smallest, appetite->smallest, order_length(order));
    seat->own.classes = appetite->classes;
    seat->own.eager = appetite->eager;
    seat->own.hopeful = appetite->hopeful;
    if (seat->seated)
        sum_up_to_root(seat, order_length(order));
    else
        insert(order, seat);
}

static bool passes(const Appetite *appetite, Sieve *sieve, uint32_t width) {
    if ((appetite->classes & ~sieve->barred) == 0) return false;
    if (sieve->room != NULL && !amounts_fit(appetite->smallest, sieve->room, width)) {
        sieve->lacked_room = true;
        return false;
    }
    if (sieve->free == NULL) return true;
    const double *smallest = appetite->smallest + (sieve->reservers_only ? width : 0);
    if (amounts_fit(smallest, sieve->free, width)) return true;
    if (!sieve->reservers_only &&
        (appetite->eager ||
         (appetite->hopeful && amounts_fit(smallest + width, sieve->spare, width))))
        return true;
    sieve->lacked_room |= appetite->eager || appetite->hopeful;
    sieve->lacked_free = true;
    return false;
}

static Seat *first_within(Seat *subtree, Sieve *sieve, uint32_t width) {
    for (; subtree != NULL && passes(&subtree->below, sieve, width); subtree = subtree->right) {
        Seat *found = first_within(subtree->left, sieve, width);
        if (found != NULL) return found;
        if (passes(&subtree->own, sieve, width)) return subtree;
    }
    return NULL;
}

Seat *order_first(const Order *order, Sieve *sieve) {
    return first_within(order->root, sieve, order->width);
}

Seat *order_next(const Order *order, const Seat *seat, Sieve *sieve) {
    Seat *found = first_within(seat->right, sieve, order->width);
    for (; found == NULL && seat->parent != NULL; seat = seat->parent) {
        Seat *parent = seat->parent;
        if (parent->left != seat) continue;
        if (passes(&parent->own, sieve, order->width)) return parent;
        found = first_within(parent->right, sieve, order->width);
    }
    return found;
}
