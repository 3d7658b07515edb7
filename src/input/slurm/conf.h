/* What the lines of a slurm.conf mean. Errors have a place. */
#pragma once

#include "input/slurm/conf_lines.h"
#include "scenario/scenario.h"

/* Fails at a key that bears on scheduling, but for one slip or for the line that it is on. */
bool conf_check_spelling(const ConfLines *conf, GError **error);
void conf_list_node_keys(GPtrArray *keys); /* Appends those that are read, which are static. */

/* Adds its nodes as agents, in Slurm's order. Those that are down are left out, with a warning. */
bool conf_add_nodes(const ConfLines *conf, Scenario *scenario, WarningSink *warnings,
                    GError **error);

/* The parameters that hold, in the order of the file: of two with one name, the later. The array
 * has pointers to ConfPair, and is the caller's. */
GPtrArray *conf_parameters(const ConfLines *conf);
bool conf_set_parameters(const ConfLines *conf, Scenario *scenario, WarningSink *warnings,
                         GError **error);

/* Its partitions, if it has any, take the place of the scenario's. Each gets the agents that it
 * names, alone or as one of `agent_groups`, which may be NULL. A node that is no agent is
 * passed over, unless the file has NodeName lines and lacks that one. */
bool conf_add_partitions(const ConfLines *conf, Scenario *scenario, GHashTable *agent_groups,
                         GError **error);

/* Slurm's order of nodes: by name, with n9 before n10. */
int slurm_compare_node_names(const char *a, const char *b);
bool agents_are_alike(const AgentSpec *a, const AgentSpec *b); /* In resources and attributes. */

/* Gives a job the partitions of a list between commas, which need not be declared. */
void sbatch_set_partitions(Scenario *scenario, Sbatch *sbatch, const char *list);
