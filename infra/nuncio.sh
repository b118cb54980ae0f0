#!/bin/sh
# The image holds all that the launcher would look for, so this goes straight to the command line.
exec node --disable-warning=ExperimentalWarning /app/dist/cli.js "$@"
