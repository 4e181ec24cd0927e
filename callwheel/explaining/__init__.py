"""Why a call went where it did, worked out on demand from reasons, states and the file as it was."""
