"""One thin module a command. Each imports its work when it runs, to keep --help quick."""
