/* The `requests` model: Hadoop YARN, with the applications' side of its protocol. */
#pragma once

#include "policy/model.h"

extern const Model requests_model;
