/* Puts a staged result in the place of the old one.
 *
 * Files are moved one by one, the old manifest first and the new one last, in a way that the next
 * run can finish if this one is killed. So that nobody sees even that, a stand-in holds the
 * folder's name meanwhile: a directory of hard links to the new files and the user's own, exchanged
 * for the folder in one step. The folder then comes back, so a shell that sits in it is not lost.
 * There is no stand-in for a folder with subfolders, or where the system cannot exchange.
 *
 * The new files are synced before any old one goes, so a power cut is no worse than a kill. The
 * exception is a folder that is itself for staging: check that against its manifest. */
#pragma once

#include "run/folder/directory.h"

#define STAGING_PREFIX ".allocsim-partial-"

/* In both, `folder` is open and locked at `path`, which is absolute and has no symbolic link. */

/* `staging`, in the folder, holds the files and their manifest. Sets errno on failure. */
bool install_result(const char *path, Directory folder, const char *staging);
/* Finishes an installation that was killed, and clears away its stand-in. */
void install_recover(const char *path, Directory folder);
