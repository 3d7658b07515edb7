/* A small XML file, such as Hadoop's configuration, as a tree of its elements. */
#pragma once

#include "input/traces/import.h"

typedef struct XmlElement XmlElement;
struct XmlElement {
    const char *tag;
    const char *name; /* Its attribute `name`, or NULL. */
    const char *type; /* Its attribute `type`, or NULL. */
    const char *text; /* What stands directly in it, without the spaces around that. */
    Place place;
    XmlElement *first_child, *next;
};

/* The root, which lives in the scenario's arena; NULL on an error. */
const XmlElement *xml_tree_read(Import *import, GError **error);

/* The last child with this tag, which is the one that Hadoop goes by; or NULL. */
const XmlElement *xml_child(const XmlElement *parent, const char *tag);
