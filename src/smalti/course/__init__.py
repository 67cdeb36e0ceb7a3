"""The course's B1 to B5 commands. It translates their flags, configs and files to and from the core."""

from smalti._compat.moved import keep_old_paths

keep_old_paths(__name__)
