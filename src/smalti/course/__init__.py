"""The course's B1 to B5 commands. It translates their flags, configs and files to and from the core."""
